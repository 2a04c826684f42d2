/** An argument. The shell fills in a variable, and the reader fills in a placeholder. */
export type Word = string | { flag: string; variable: string } | { placeholder: string };

/** One run of one program. */
export interface Invocation {
  program: string;
  /** The name of a kubectl plugin, which no flag may come before. */
  plugin?: readonly string[];
  args: readonly Word[];
  /** Text that the program reads from a here-document. */
  input?: string;
  /** The file that its output is saved in. */
  outputFile?: string;
}

const SEPARATORS = { pipe: ' | ', 'on-success': ' && ', lines: '\n' };

/** Something for a person to run. It stays data until `printCommand`, which alone writes shell syntax. */
export type Command = Invocation | { joinedBy: keyof typeof SEPARATORS; commands: readonly Command[] };

export const pipe = (...commands: Invocation[]): Command => ({ joinedBy: 'pipe', commands });

/** Runs `next` only if `first` succeeds. */
export const andThen = (first: Command, next: Command | undefined): Command =>
  next ? { joinedBy: 'on-success', commands: [first, next] } : first;

/** Puts each command on a line of its own. Without any commands there is nothing to run. */
export const script = (commands: readonly Command[]): Command | undefined =>
  commands.length > 0 ? { joinedBy: 'lines', commands } : undefined;

/** The values that the reader must fill in. */
export const placeholdersIn = ({ args }: Invocation): string[] =>
  args.flatMap((word) => (typeof word === 'object' && 'placeholder' in word ? word.placeholder : []));

/** Whatever the cluster's text holds, a POSIX shell reads it as one literal word. */
export const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

function printWord(word: Word): string {
  if (typeof word === 'string') return shellWord(word);
  return 'variable' in word ? `${word.flag}="$${word.variable}"` : word.placeholder;
}

/** The flag that aims a program at one cluster. Other programs, such as a cloud's, take no context. */
const CONTEXT_FLAGS = new Map([
  ['kubectl', '--context'],
  ['helm', '--kube-context'],
]);

/** Writes the command for a POSIX shell. With `context`, every part of it is aimed at that cluster. */
export function printCommand(command: Command, context: string | undefined): string {
  if ('joinedBy' in command)
    return command.commands.map((part) => printCommand(part, context)).join(SEPARATORS[command.joinedBy]);
  const { program, plugin = [], args, input, outputFile } = command;
  const flag = CONTEXT_FLAGS.get(program);
  const words = [program, ...plugin, ...(flag && context ? [flag, context] : []), ...args].map(printWord);
  if (outputFile !== undefined) words.push('>', shellWord(outputFile));
  if (input !== undefined) words.push(`<<'EOF'\n${input}\nEOF`);
  return words.join(' ');
}
