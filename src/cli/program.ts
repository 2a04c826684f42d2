import { createRequire } from 'node:module';
import { pipeline } from 'node:stream/promises';
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { parsePeriod } from '../common/duration.js';
import { redact, secretsIn } from '../config/secrets.js';
import { LANGUAGE_CHOICES, languageNamed, type Language } from '../i18n/language.js';
import { printable } from '../i18n/text.js';
import type { CapacityOptions, CheckOptions, PageOptions } from './check/check.js';
import type { ExplainOptions } from './explain/explain.js';
import type { IncidentsOptions } from './incidents.js';
import type { McpOptions } from './mcp/mcp.js';
import { UsageError } from './terminal.js';

const { env, stdout } = process;
const { version } = createRequire(import.meta.url)('#package.json') as { version: string };
const isKubectlPlugin = process.argv[1]?.endsWith('kubectl-unpend');

function parseLanguage(name: string): Language {
  const language = languageNamed(name);
  if (!language) throw new InvalidArgumentError(`Choose ${LANGUAGE_CHOICES}.`);
  return language;
}

// Each command loads its own code, so that `explain` does not wait for Slack's and Redis's clients.
const program = new Command(isKubectlPlugin ? 'kubectl unpend' : 'unpend')
  .description('Explains why Kubernetes pods are Pending, and fixes it on approval in Slack.')
  .version(version)
  .exitOverride();

program
  .command('serve')
  .description('run the Slack bot, with settings from the environment')
  .action(async () => (await import('../app/serve.js')).serve(env));

program
  .command('render')
  .description('run Helm and kustomize for a bot whose UNPEND_RENDERER_URL names this server; needs no secret')
  .action(async () => (await import('./render.js')).serveRenders(env));

program
  .command('doctor')
  .description('check Slack, Kubernetes and Redis, and say what to change')
  .option('--post <channel>', 'also post, edit and delete a sample of each message there, in each language')
  .action(async ({ post }: { post?: string }) => {
    const { report, isHealthy } = await (await import('./doctor/doctor.js')).doctor(env, post);
    console.log(report);
    process.exitCode = isHealthy ? 0 : 1;
  });

program
  .command('keys')
  .description('print new keys for a receiver, which keep Redis from being trusted with approvals')
  .option('--agent <file>', "print an agent's keys instead, given the receiver's")
  .action(async ({ agent }: { agent?: string }) => console.log(await (await import('./keys.js')).keys(agent)));

program
  .command('forget')
  .description('take a retired cluster out of the fleet')
  .argument('<cluster>', 'its UNPEND_CLUSTER_NAME')
  .action(async (name: string) => console.log(printable(await (await import('./forget.js')).forget(name, env))));

const inLanguage = (name: string): Command =>
  program
    .command(name, { isDefault: isKubectlPlugin && name === 'explain' })
    .addOption(
      new Option('--lang <language>', LANGUAGE_CHOICES)
        .argParser(parseLanguage)
        .default(languageNamed(env['UNPEND_LANGUAGE']) ?? 'en'),
    );

const printing = (name: string, formats: string[]): Command =>
  inLanguage(name).addOption(new Option('-o, --output <format>', 'the output format').choices(formats).default('text'));

const inCluster = (command: Command): Command =>
  command.option('--kubeconfig <file>', 'as for kubectl').option('--context <name>', 'as for kubectl');

const question = (name: string, formats: string[]): Command => inCluster(printing(name, formats));

const DUMP = new Option('--dump <file...>', 'read the cluster from kubectl output, a folder or a .tar.gz');

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

question('explain', ['text', 'json'])
  .description('explain Pending pods in the terminal; changes nothing')
  .argument('[target...]', 'a pod, a workload, KIND/NAME, NAMESPACE/NAME or the beginning of a name')
  .option('-n, --namespace <namespace>', 'look only in this namespace')
  .addOption(new Option('-A, --all-namespaces', 'look in every namespace').conflicts('namespace'))
  .option(
    '-f, --filename <file>',
    'read kubectl output from a file, a folder, a .tar.gz, or - for standard input; may be repeated',
    collect,
  )
  .option('--repo <dir>', "prove each change against this checkout of the workload's source, and print the patch")
  .action(async (words: string[], given: ExplainOptions) => {
    // The shell turns `-f pods/*.json` into one option and many arguments.
    const files = given.filename ? words.filter((word) => /\.(json|ya?ml|txt|gz|tgz)$/.test(word)) : [];
    const [target, extra] = words.filter((word) => !files.includes(word));
    if (extra !== undefined) throw new UsageError(`too many arguments: give one target, not ${target} and ${extra}`);
    const options = { ...given, filename: given.filename && [...given.filename, ...files] };
    await pipeline(await (await import('./explain/explain.js')).explain(target, options, env), stdout, { end: false });
  });

question('check', ['text', 'json', 'markdown'])
  .description('say whether a deploy would fit, or a drain would go through; changes nothing, and exits 3 if not')
  .option('-f, --filename <file...>', 'manifests to apply, a folder of them, or - for standard input')
  .option('--drain <name...>', 'nodes, pools or zones to drain; may be repeated')
  .addOption(new Option('--one-at-a-time', 'return each node to use before the next is drained').conflicts('filename'))
  .option('-n, --namespace <namespace>', 'for objects that name none')
  .addOption(DUMP)
  .option('--strict', 'also exit 3 if unsure')
  .action(async (options: CheckOptions) => {
    const { output, exitCode } = await (await import('./check/check.js')).check(options, env);
    console.log(output);
    process.exitCode = exitCode;
  });

function parseCount(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Give a whole number above zero.');
  return Number(text);
}

question('capacity', ['text', 'json', 'markdown'])
  .description('show the room in each pool, whether a pod would fit, or how many more replicas would; changes nothing')
  .argument('[name...]', 'only these nodes, pools or zones; or a workload, as for --workload')
  .option('--cpu <amount>', 'ask whether a pod fits that requests this much CPU, such as 4 or 500m')
  .option('--memory <amount>', 'the same for memory, such as 8Gi')
  .option('--gpu <count>', 'the same for GPUs')
  .option('--pods <count>', 'how many such pods', parseCount)
  .option('--workload <name>', 'ask how many more replicas of it fit')
  .option('-n, --namespace <namespace>', "the workload's")
  .addOption(DUMP)
  .action(async (names: string[], options: PageOptions & CapacityOptions) =>
    console.log(await (await import('./check/check.js')).checkCapacity({ ...options, names }, env)),
  );

inCluster(inLanguage('mcp'))
  .description('answer an assistant over the Model Context Protocol, on standard input and output; changes nothing')
  .addOption(DUMP)
  .action(async (options: McpOptions) => (await import('./mcp/mcp.js')).serveMcp(options, env, version));

function parseSince(text: string): number {
  const periodMs = parsePeriod(text);
  if (!periodMs) throw new InvalidArgumentError('Give hours, days or weeks, such as 30d.');
  return periodMs;
}

printing('incidents', ['text', 'json'])
  .description("list past alerts from the bot's Redis")
  .option('--cluster <name>', 'its UNPEND_CLUSTER_NAME; may be repeated', collect)
  .option('-n, --namespace <namespace>', 'only this namespace')
  .addOption(new Option('--since <period>', 'how far back').argParser(parseSince).default(parsePeriod('7d'), '7d'))
  .action(async (options: IncidentsOptions) =>
    console.log(await (await import('./incidents.js')).incidents(options, env)),
  );

function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  // The reader, such as `head`, has seen enough.
  if ((error as NodeJS.ErrnoException).code === 'EPIPE') return 0;
  console.error(`unpend: ${printable(redact((error as Error).message, secretsIn(env))).replaceAll('\n', ' ')}`);
  return error instanceof UsageError ? 2 : 1;
}

const code = await program.parseAsync().then(() => Number(process.exitCode ?? 0), exitCodeFor);
// Open watches and sockets would keep the process alive, so it exits as soon as its output is written.
stdout.on('error', () => {}).write('', () => process.exit(code));
