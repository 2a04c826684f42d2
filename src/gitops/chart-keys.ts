import { valueIn, withValue } from '../cluster/compare.js';
import { groupBy, sortBy } from '../common/collections.js';
import { isRecord } from '../common/json.js';
import { asYaml, mapIn } from './manifests.js';
import { folderOf, isUnder, pathIn, type Files } from './tree.js';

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
  // Of a Karpenter NodePool and of a ResourceQuota.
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

function* keysIn(values: unknown, path: readonly string[]): Generator<{ path: string[]; value: unknown }> {
  for (const [key, value] of isRecord(values) ? Object.entries(values) : []) {
    yield { path: [...path, key], value };
    yield* keysIn(value, [...path, key]);
  }
}

const mapAt = (files: Files, path: string): Record<string, unknown> => mapIn(files.get(path)?.toString() ?? '', path);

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

/** The keys that may set a field: those in the charts' values and the user's, and those that only a template names. */
function candidateKeys(setting: string, files: Files, given: readonly unknown[]): string[][] {
  const { key, marked } = SETTINGS[setting]!;
  const ofUser = given.flatMap((values) => [...keysIn(values, [])]);
  const found = [...ofUser];
  for (const { folder, prefix } of chartsIn(files)) {
    for (const one of keysIn(mapAt(files, pathIn(folder, 'values.yaml')), prefix)) found.push(one);
    for (const [path, bytes] of files)
      if (isUnder(path, pathIn(folder, 'templates')))
        for (const [, name] of bytes.toString().matchAll(/\.Values\.([\w.]{1,200})/g))
          found.push({ path: [...prefix, ...name!.split('.')], value: undefined });
  }
  // A chart that loops over its components has no default for a key, and names it from the component down.
  const components = ofUser.filter(
    ({ value }) => isRecord(value) && ('image' in value || 'replicas' in value || 'replicaCount' in value),
  );
  for (const { path } of components) found.push({ path: [...path, setting], value: undefined });
  const shapeOf = (value: unknown): string => (Array.isArray(value) ? 'list' : typeof value);
  const named = groupBy(
    found.filter(({ path }) => key.test(path.at(-1)!)),
    ({ path }) => JSON.stringify(path),
  );
  // One of another type, such as a strategy that is one word, would make the render fail.
  const fitting = [...named.values()].filter((alike) =>
    alike.every(({ value }) => (value ?? '') === '' || shapeOf(value) === shapeOf(marked(0))),
  );
  const paths = fitting.map(([{ path }]) => path);
  // Nor may one hide another, as `resourceQuota` would `resourceQuota.hard`.
  const parents = new Set(paths.flatMap((path) => path.map((_name, at) => JSON.stringify(path.slice(0, at)))));
  return paths.filter((path) => !parents.has(JSON.stringify(path))).slice(0, MOST_KEYS);
}

/** The candidates, and values with a different mark under each, so that one render shows which of them reach a field. */
export function markedKeys(
  setting: string,
  files: Files,
  given: readonly string[],
  release: string,
): { keys: string[][]; marked: string } {
  const values = given.map((text) => mapIn(text, release));
  const keys = candidateKeys(setting, files, values);
  const marked = keys.reduce<unknown>(
    (all, path, at) => withValue(all, path, SETTINGS[setting]!.marked(FIRST_MARK + at)),
    {},
  );
  return { keys, marked: asYaml(marked) };
}

/** What a values file has under each of some lists of keys. */
export function valuesAt(text: string, name: string, keys: readonly string[][][]): unknown[][] {
  const values = mapIn(text, name);
  return keys.map((paths) => paths.map((path) => valueIn(values, path)));
}

/** The most specific first, since a global key is more likely to be shared. */
export function keysMarkedIn(rendered: unknown, keys: readonly string[][]): string[][] {
  const marks = new Set(JSON.stringify(rendered ?? null).match(/77\d{5}/g));
  return sortBy(
    keys.filter((_path, at) => marks.has(String(FIRST_MARK + at))),
    (path) => [path.includes('global'), -path.length],
  );
}
