import { CORE_SCHEMA, DEFAULT_SCHEMA, dump, FAILSAFE_SCHEMA, loadAll, Type, type EventType, type State } from 'js-yaml';
import type { ScalarTag, Tags } from 'yaml';
import { aliasGuard, aliasListener } from './yaml-aliases.js';

// js-yaml reads values, because it is ten times as fast. `yaml` is for edits, because it knows where each node is.

interface Scalar extends ScalarTag {
  test: RegExp;
  resolve: (text: string) => unknown;
}

const scalar = (name: string, test: RegExp, resolve: Scalar['resolve']): Scalar => ({
  tag: `tag:yaml.org,2002:${name}`,
  default: true,
  test,
  resolve,
});

function integerIn(text: string): number {
  const digits = text.replace(/[-+_]/g, '').replace(/^0(?=[0-7]+$)/, '0o');
  return text.startsWith('-') ? 0 - Number(digits) : Number(digits);
}

/**
 * The unquoted values that kubectl, Helm and kustomize do not take for text. This is YAML 1.1 as sigs.k8s.io/yaml reads
 * it: `no` is false and `0755` is octal, but a date and `1:30` stay text.
 */
const SCALARS = [
  scalar('null', /^(~|[Nn]ull|NULL|)$/, () => null),
  scalar('bool', /^([YyNn]|[Yy]es|YES|[Nn]o|NO|[Tt]rue|TRUE|[Ff]alse|FALSE|[Oo]n|ON|[Oo]ff|OFF)$/, (text) =>
    /^(y|t|on)/i.test(text),
  ),
  scalar('int', /^([-+]_*)?(\d[\d_]*|0x_*[\da-f][\da-f_]*|0o_*[0-7][0-7_]*|0b_*[01][01_]*)$/i, integerIn),
  // Go leaves an exponent that is too large for it as text.
  scalar('float', /^[-+]?(\d[\d_]*(\.[\d_]*)?|\.\d[\d_]*)(e(-\d+|\+?0*([12]?\d?\d|30[0-7])))?$/i, (text) =>
    Number(text.replaceAll('_', '')),
  ),
];

const SCHEMAS = {
  kubernetes: FAILSAFE_SCHEMA.extend({
    implicit: [...SCALARS, scalar('merge', /^<<$/, String)].map(
      ({ tag, test, resolve }) =>
        new Type(tag, {
          kind: 'scalar',
          resolve: (text: string | null) => test.test(text ?? ''),
          construct: (text: string | null) => resolve(text ?? ''),
        }),
    ),
    // Kubernetes ignores a tag that it does not know.
    explicit: (['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true })),
  }),
  /** Unpend's own settings are YAML 1.2, in which a namespace called `no` needs no quotes. */
  settings: CORE_SCHEMA,
  /** Every value stays text, so that the version `1.10` is not the number 1.1. */
  text: FAILSAFE_SCHEMA,
};

/** With these options the `yaml` package reads the same dialect. Its warnings are off, since they quote the file. */
export const READ_OPTIONS = {
  schema: 'failsafe',
  customTags: SCALARS as Tags,
  merge: true,
  uniqueKeys: false,
  logLevel: 'error',
} as const;

/** With these it quotes any text that Kubernetes, or another reader of YAML 1.1, would take for something else. */
export const WRITE_OPTIONS = {
  version: '1.1',
  compat: SCALARS as Tags,
  lineWidth: 0,
  aliasDuplicateObjects: false,
} as const;

/**
 * Says where a YAML text is wrong, and how. js-yaml's message quotes the lines around the place, and its reason may go on
 * to quote an alias or a tag, which is what it takes a password for that begins with `*` or `!`.
 */
export function yamlMistake(error: unknown, linesBefore = 0): string | undefined {
  const { reason = '', mark } = error as { reason?: string; mark?: { line: number } };
  const [words] = reason.split(/ ?[!"]|: /, 1);
  return mark ? `line ${linesBefore + mark.line + 1}: ${words}` : words || undefined;
}

/** kubectl refuses a key that is a map, which is what `{{ .Values.name }}` is. js-yaml would turn it into text. */
function refuseMapAsKey(event: EventType, { kind, result, line }: State): void {
  if (event === 'close' && kind === 'mapping' && Object.hasOwn(result as object, '[object Object]'))
    throw Object.assign(new Error(), { reason: 'a key is itself a map, as in an unrendered template', mark: { line } });
}

/**
 * Returns a function that reads the documents in any part of `whole`. The parts share one allowance for aliases. An
 * error names the line, and never quotes the text, which may hold secrets.
 */
export function yamlReader(
  whole: string,
  dialect: keyof typeof SCHEMAS = 'kubernetes',
): (part: string, linesBefore?: number) => unknown[] {
  const [checked, countAliases] = [aliasGuard(whole), aliasListener(whole)];
  const options = {
    schema: SCHEMAS[dialect],
    // Of two keys with one name, kubectl takes the later.
    json: dialect !== 'settings',
    listener(event: EventType, state: State): void {
      countAliases(event, state);
      refuseMapAsKey(event, state);
    },
  };
  return (part, linesBefore) => {
    try {
      // yq writes a merge key with its tag, which js-yaml cannot read straight after an anchor.
      return loadAll(part.replace(/(&[\w.-]{1,200}\r?\n +)!!merge (?=<<:)/g, '$1'), null, options).map(checked);
    } catch (error) {
      throw new Error(yamlMistake(error, linesBefore) ?? 'it cannot be read as YAML');
    }
  };
}

/** The value of each document. */
export const parseYaml = (text: string, dialect?: keyof typeof SCHEMAS): unknown[] => yamlReader(text, dialect)(text);

const isTakenForNoText = (text: string): boolean => SCALARS.some(({ test }) => test.test(text));
/** js-yaml quotes any text that one of its schema's types would claim. */
const QUOTING = DEFAULT_SCHEMA.extend({ implicit: [new Type('!', { kind: 'scalar', resolve: isTakenForNoText })] });

/** Writes part of a manifest for a person to copy. Nulls only tell a patch to delete, so they are left out. */
export const toYaml = (value: unknown): string =>
  dump(value, {
    schema: QUOTING,
    lineWidth: -1,
    noArrayIndent: true,
    noRefs: true,
    replacer: (_key, item: unknown) => item ?? undefined,
  }).trimEnd();
