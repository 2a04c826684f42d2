import { isBlank, isEquivalent, isSubset, valueIn, withValue } from '../../cluster/compare.js';
import { groupBy, sortBy, uniqueByValue } from '../../common/collections.js';
import { isRecord } from '../../common/json.js';
import type { WantedField } from '../edits/writes.js';
import { asYaml, documentTexts, mapAt, mapIn, objectsIn } from '../manifests.js';
import { folderOf, isUnder, pathIn, type Files } from '../repository/tree.js';

/** A field that charts let their users set whole: what they call its key, and a valid value that bears a number. */
interface Setting {
  key: RegExp;
  marked: (number: number) => unknown;
}

const word = (number: number): string => `unpend-${number}`;

const SETTINGS: Record<string, Setting | undefined> = {
  tolerations: { key: /tolerations$/i, marked: (number) => [{ key: word(number), operator: 'Exists' }] },
  nodeSelector: { key: /nodeSelector$/i, marked: (number) => ({ [word(number)]: 'true' }) },
  affinity: {
    // `nodeAffinity` and its like hold only a part of the field.
    key: /(?<!node|pod|anti)affinity$/i,
    marked: (number) => ({
      nodeAffinity: {
        preferredDuringSchedulingIgnoredDuringExecution: [
          { weight: 1, preference: { matchExpressions: [{ key: word(number), operator: 'Exists' }] } },
        ],
      },
    }),
  },
  topologySpreadConstraints: {
    key: /topologySpread(Constraints)?$/i,
    marked: (number) => [{ maxSkew: 1, topologyKey: word(number), whenUnsatisfiable: 'ScheduleAnyway' }],
  },
  priorityClassName: { key: /priorityClass(Name)?$/i, marked: word },
  resources: { key: /resources$/i, marked: (number) => ({ requests: { cpu: `${number}m` } }) },
  strategy: { key: /strategy$/i, marked: (number) => ({ rollingUpdate: { maxSurge: number } }) },
  // These belong to a Karpenter NodePool and to a ResourceQuota.
  requirements: { key: /requirements$/i, marked: (number) => [{ key: word(number), operator: 'Exists' }] },
  limits: { key: /limits$/i, marked: (number) => ({ [word(number)]: '1' }) },
  hard: { key: /(hard|quota)$/i, marked: (number) => ({ [word(number)]: '1' }) },
};

/** No ordinary value holds a number this large. */
const FIRST_MARK = 7_700_000;
const MOST_KEYS = 500;

/** The part of a field's path that a chart has one key for. */
export function settingPathOf(path: readonly string[]): readonly string[] | undefined {
  const at = path.findIndex((name, depth) => Object.hasOwn(SETTINGS, name) && !path[depth - 1]?.endsWith('ontainers'));
  return at < 0 ? undefined : path.slice(0, at + 1);
}

/** Keys are tried by rank: those that hold the value today, then the usual ones, then those that owners seldom write. */
export const RANKS = [0, 1, 2] as const;
const [WRITTEN, USUAL, SELDOM] = RANKS;

/** A key that may set a field. */
export interface ValuesKey {
  path: string[];
  rank: number;
  /** The field that it is named for. A key without one takes a scalar. */
  setting?: string;
}

/** A list of words, such as machine types, counts too, since a chart takes it whole and under any name. */
export const isScalar = (value: unknown): boolean =>
  Array.isArray(value)
    ? value.length > 0 && value.every((item) => typeof item === 'string')
    : typeof value === 'string' || typeof value === 'number';

/** How many steps of a path some values have. A list is set whole, so it has all that is in it. */
export function depthIn(values: unknown, [key, ...rest]: readonly string[]): number {
  const value = key === undefined ? undefined : valueIn(values, [key]);
  return value === undefined ? 0 : 1 + (Array.isArray(value) ? rest.length : depthIn(value, rest));
}

function* keysIn(values: unknown, path: readonly string[]): Generator<{ path: string[]; value: unknown }> {
  for (const [key, value] of isRecord(values) ? Object.entries(values) : []) {
    yield { path: [...path, key], value };
    yield* keysIn(value, [...path, key]);
  }
}

/** Each chart's folder among the files, with the keys under which its values stand. */
function chartsIn(files: Files, folder = '', prefix: string[] = []): { folder: string; prefix: string[] }[] {
  const dependencies = (mapAt(files, pathIn(folder, 'Chart.yaml'))['dependencies'] ?? []) as Record<string, string>[];
  const subcharts = [...files.keys()].filter(
    (path) => path.endsWith('/Chart.yaml') && folderOf(folderOf(path)) === pathIn(folder, 'charts'),
  );
  return [
    { folder, prefix },
    ...subcharts.flatMap((path) => {
      const name = String(mapAt(files, path)['name']);
      const aliases = dependencies.filter((one) => one.name === name).map(({ alias = name }) => alias);
      return (aliases.length > 0 ? aliases : [name]).flatMap((alias) =>
        chartsIn(files, folderOf(path), [...prefix, alias]),
      );
    }),
  ];
}

/** A chart's other files, such as its CRDs, are often most of its size. */
export const mayNameKeys = (path: string): boolean => /(^|\/)(templates\/|(Chart|values)\.yaml$)/.test(path);

/** The keys in the user's values and in the charts', and those that only a template names. The best known come first. */
function keysNamed(
  isNamed: (path: readonly string[], value: unknown) => boolean,
  files: Files,
  ofUser: readonly unknown[],
  rendered: unknown,
): (ValuesKey & { value?: unknown })[] {
  const depthOf = (path: readonly string[]): number => Math.max(0, ...ofUser.map((values) => depthIn(values, path)));
  const found: (ValuesKey & { value?: unknown })[] = [];
  for (const { path, value } of ofUser.flatMap((values) => [...keysIn(values, [])])) {
    if (!isNamed(path, value)) continue;
    const isRendered = !isBlank(value) && isSubset(value, rendered, ['requests']);
    found.push({ path, value, rank: isRendered ? WRITTEN : USUAL });
  }
  for (const { folder, prefix } of chartsIn(files)) {
    const isLibrary = mapAt(files, pathIn(folder, 'Chart.yaml'))['type'] === 'library';
    const named = [...keysIn(mapAt(files, pathIn(folder, 'values.yaml')), [])];
    for (const [path, bytes] of files)
      if (isUnder(path, pathIn(folder, 'templates')))
        for (const [, name] of bytes.toString().matchAll(/\.Values\.([\w.]{1,200})/g))
          named.push({ path: name!.split('.'), value: undefined });
    for (const { path, value } of named.filter((one) => isNamed(one.path, one.value))) {
      // A library's templates run with the values of the chart that includes them, so its keys are written there.
      const own = [...prefix, ...path];
      const above = [...prefix.slice(0, -1), ...path];
      const paths = isLibrary ? sortBy([above, own], (one) => [one.length - depthOf(one)]) : [own];
      found.push(...paths.map((one, at) => ({ path: one, value, rank: at === 0 ? USUAL : SELDOM })));
    }
  }
  // A global key is more likely to be shared, and the most specific one is least so.
  return sortBy(found, ({ path, rank }) => [rank, path.includes('global'), path.length - depthOf(path), -path.length]);
}

/** The keys that may set a whole field, such as `tolerations`. */
export function settingKeys(field: WantedField, files: Files, given: readonly string[], release: string): ValuesKey[] {
  const setting = field.path.at(-1)!;
  const { key, marked } = SETTINGS[setting]!;
  const ofUser = given.map((text) => mapIn(text, release));
  const found = keysNamed((path) => key.test(path.at(-1)!), files, ofUser, field.rendered);
  // A chart that loops over its components has no default for a key, and names it from the component down.
  const ofChart = [...keysIn(mapAt(files, 'values.yaml'), [])].map((one) => ({ ...one, rank: SELDOM }));
  const written = ofUser.flatMap((values) => [...keysIn(values, [])]).map((one) => ({ ...one, rank: USUAL }));
  for (const { path, value, rank } of [...written, ...ofChart]) {
    const has = (name: string): boolean => isRecord(value) && name in value;
    if (['image', 'replicas', 'replicaCount'].some(has)) found.push({ path: [...path, setting], rank });
    if (has('containers')) found.push({ path: [...path, 'pod', setting], rank: SELDOM });
  }
  const shapeOf = (value: unknown): string => (Array.isArray(value) ? 'list' : typeof value);
  // One of another type, such as a strategy that is one word, would make the render fail.
  const fitting = [...groupBy(found, ({ path }) => JSON.stringify(path)).values()]
    .filter((alike) => alike.every(({ value }) => (value ?? '') === '' || shapeOf(value) === shapeOf(marked(0))))
    .map((alike) => ({ path: alike[0].path, rank: Math.min(...alike.map(({ rank }) => rank)), setting }));
  // Nor may one hide another, as `resourceQuota` would `resourceQuota.hard`.
  const parents = new Set(fitting.flatMap(({ path }) => path.map((_name, at) => JSON.stringify(path.slice(0, at)))));
  return fitting.filter(({ path }) => !parents.has(JSON.stringify(path))).slice(0, MOST_KEYS);
}

/** The keys of any name, such as `java.memoryRequests`, whose value is the one that is rendered. */
export function scalarKeys(field: WantedField, files: Files, given: readonly string[], release: string): ValuesKey[] {
  const isEqual = (_path: unknown, value: unknown): boolean =>
    isScalar(value) && isEquivalent(value, field.rendered, field.path);
  const ofUser = given.map((text) => mapIn(text, release));
  return uniqueByValue(keysNamed(isEqual, files, ofUser, field.rendered), ({ path }) => path)
    .slice(0, MOST_KEYS)
    .map(({ path, rank }) => ({ path, rank }));
}

/** Values with a different mark under each key, so that one render shows which of them reach a field. */
export const marksUnder = (keys: readonly ValuesKey[]): string =>
  asYaml(
    keys.reduce<unknown>(
      (all, { path, setting }, at) =>
        withValue(all, path, (setting ? SETTINGS[setting]!.marked : word)(FIRST_MARK + at)),
      {},
    ),
  );

export function keysMarkedIn(rendered: unknown, keys: readonly ValuesKey[]): string[][] {
  const marks = new Set(JSON.stringify(rendered ?? null).match(/77\d{5}/g));
  return keys.filter((_key, at) => marks.has(String(FIRST_MARK + at))).map(({ path }) => path);
}

/** What each of some values files has under each of some keys. */
export const valuesAt = (texts: readonly string[], release: string, keys: readonly string[][]): unknown[][] =>
  texts.map((text) => mapIn(text, release)).map((values) => keys.map((path) => valueIn(values, path)));

/** The template that made an object, as Helm's output names it. */
export const templateFileOf = (
  output: string,
  kind: string | undefined,
  name: string | undefined,
): string | undefined =>
  documentTexts(output)
    .find((text) => objectsIn(text, '').some((object) => object.kind === kind && object.metadata?.name === name))
    ?.match(/^# Source: (.+)$/m)?.[1];
