import type { KubernetesObject } from '@kubernetes/client-node';
import { valueIn } from '../../cluster/compare.js';
import { sourcesOf, type Application } from '../../cluster/model/argo-cd.js';
import { unique } from '../../common/collections.js';
import { isRecord } from '../../common/json.js';
import { anyPattern } from '../../common/patterns.js';
import { mapIn, valuesIn } from '../manifests.js';
import { orNothing, Refusal } from '../refusal.js';
import { folderOf, foldersAbove, type Files } from '../repository/tree.js';
import { mayBeOn, useBy, type SourceBranch, type Declared, type Use } from './uses.js';

/** What a generator gives a template, by dotted name. */
type Parameters = Record<string, string>;

interface Generator {
  list?: { elements?: unknown[] };
  git?: {
    repoURL: string;
    pathParamPrefix?: string;
    directories?: GitPath[];
    files?: GitPath[];
    values?: object;
  };
  clusters?: { values?: object };
  matrix?: { generators: Generator[] };
  merge?: { generators: Generator[]; mergeKeys: string[] };
  pullRequest?: object;
}

type SetSpec = { generators: Generator[]; template: object; templatePatch?: string };

interface GitPath {
  path: string;
  exclude?: boolean;
}

const MOST_APPLICATIONS = 20_000;
/** The repository cannot tell how many Applications such parameters stand for. */
const FLEET = { isFleet: 'true' };
const CLUSTER = { ...FLEET, name: '${cluster}', nameNormalized: '${cluster}', server: '${cluster}' };

export const flattened = (value: unknown, name = ''): [string, string][] =>
  typeof value === 'object' && value
    ? Object.entries(value).flatMap(([key, inner]) => flattened(inner, name ? `${name}.${key}` : key))
    : [[name, String(value)]];

/** Both of Argo CD's template languages name a parameter. Any other expression gets `unknown`, or stays. */
const filled = <Value>(value: Value, parameters: Parameters, unknown?: string): Value =>
  JSON.parse(JSON.stringify(value), (_key, text: unknown) =>
    typeof text === 'string'
      ? text.replace(/\{\{-?([^{}]*?)-?\}\}/g, (whole, expression: string) => {
          const [, piped = expression, fallback] = /^([^|]*)\| *default +"([^"]*)" *$/.exec(expression) ?? [];
          const words = piped.replace(/\| *(normalize|lower|quote|toString) *$/, '').match(/[^\s."[\]]+/g) ?? [];
          const name = words.slice(words[0] === 'index' ? 1 : 0).join('.');
          if (Object.hasOwn(parameters, name)) return parameters[name]!;
          if (unknown === undefined) return whole;
          // A fleet's parameters are not all known, so its default may not apply.
          return parameters['isFleet'] ? unknown : (fallback ?? unknown);
        })
      : text,
  ) as Value;

function pathParameters(folder: string, file: string | undefined, prefix = ''): [string, string][] {
  const normalized = (name = ''): string => name.toLowerCase().replace(/[^a-z\d.-]/g, '-');
  const [segments, filename] = [folder.split('/'), file?.split('/').at(-1)];
  const [basename, name] = [segments.at(-1), prefix ? `${prefix}.path` : 'path'];
  const normal = { basenameNormalized: normalized(basename), filenameNormalized: normalized(filename) };
  return [[name, folder], ...flattened({ ...segments, segments, path: folder, basename, filename, ...normal }, name)];
}

/** A pattern for files reaches any depth, and one for folders only its own. */
const matching = (entries: GitPath[] = [], paths: readonly string[], isDeep: boolean): string[] =>
  paths.filter((path) => {
    const found = entries.filter(
      (entry) =>
        anyPattern([entry.path.replace(/^\.\/|\/$/g, '').replace(/\*\*\/|\{\{[^{}]*\}\}|\$\{\w+\}/g, '*')])(path) &&
        (isDeep || entry.path.includes('**') || entry.path.split('/').length === path.split('/').length),
    );
    return found.length > 0 && !found.some(({ exclude }) => exclude);
  });

/** The files of a repository that the sets' generators read. */
export const generatorFiles = (sets: Declared['sets'], paths: readonly string[]): string[] =>
  matching(
    sets
      .flatMap(({ set }) => flattened(valueIn(set, ['spec', 'generators'])))
      .flatMap(([name, path]) => (/git\.files\.\d+\.path$/.test(name) ? [{ path }] : [])),
    paths,
    true,
  );

/** The Applications that some ApplicationSets make, as far as the repository's `paths` and `files` tell. */
export function usesOfSets(
  sets: Declared['sets'],
  paths: readonly string[],
  files: Files,
  branch: SourceBranch,
): Use[] {
  const folders = unique(paths.flatMap(foldersAbove));

  function generated({ list, git, clusters, matrix, merge, pullRequest }: Generator): Parameters[] {
    const withValues = (own: Parameters): Parameters => ({
      ...own,
      ...filled(Object.fromEntries(flattened((git ?? clusters)?.values ?? {}, 'values')), own),
    });
    if (list?.elements?.length) return list.elements.map((element) => Object.fromEntries(flattened(element)));
    if (git && mayBeOn(branch, git.repoURL))
      return [
        ...matching(git.directories, folders, false).map((path) => pathParameters(path, '', git.pathParamPrefix)),
        ...matching(git.files, [...files.keys()], true).flatMap((path) =>
          [valuesIn(files.get(path)!.toString(), path)[0] ?? {}]
            .flat()
            .map((content) => [...flattened(content), ...pathParameters(folderOf(path), path, git.pathParamPrefix)]),
        ),
      ].map((entries) => withValues(Object.fromEntries(entries)));
    const [first = {}, ...rest] = (matrix ?? merge)?.generators ?? [];
    if (matrix) {
      let count = 0;
      return generated(first).flatMap((outer) =>
        generated(filled(rest[0] ?? {}, outer)).map((inner) => {
          if (++count > MOST_APPLICATIONS) throw new Refusal('too-large', 'ApplicationSet');
          return { ...inner, ...outer };
        }),
      );
    }
    if (merge) {
      const overrides = rest.flatMap(generated);
      const isFor = (base: Parameters, other: Parameters): boolean =>
        merge.mergeKeys.every((key) => base[key] === other[key]);
      return generated(first).map((base) =>
        Object.assign({}, base, ...overrides.filter((other) => isFor(base, other))),
      ) as Parameters[];
    }
    // A preview deploys the branch of its own pull request.
    if (pullRequest) return [{ ...FLEET, branch: 'refs/pull', head_sha: 'refs/pull', head_short_sha: 'refs/pull' }];
    return [clusters ? withValues(CLUSTER) : FLEET];
  }

  function usesOfSet(set: KubernetesObject, declaredIn = `ApplicationSet/${set.metadata?.name}`): Use[] {
    const { generators, template, templatePatch = '' } = valueIn(set, ['spec']) as SetSpec;
    return generators.flatMap((generator) => {
      const own = Object.values(generator).map((settings) => valueIn(settings, ['template']));
      const whole = [template, ...own.filter(isRecord)].reduce(merged);
      return generated(generator).flatMap((parameters) =>
        patched(filled(whole, parameters, '${any}'), templatePatch, parameters).map((application) => ({
          ...useBy({ ...application, kind: 'Application' }, branch),
          declaredIn,
          isFleet: Boolean(parameters['isFleet']),
        })),
      );
    });
  }

  return sets.flatMap(({ set, declaredIn }) => {
    try {
      return usesOfSet(set, declaredIn);
    } catch (error) {
      if (error instanceof Refusal && error.reason === 'too-large') throw error;
      // A patch of a set has no template or no generators, and Argo CD makes nothing of a malformed one.
      return [];
    }
  });
}

/** What a `templatePatch` may make of an Application. Its conditions are not worked out, so each path in it may apply. */
function patched(application: object, patch: string, parameters: Parameters): object[] {
  if (!/\b(path|repoURL|targetRevision|valueFiles|components)\b/.test(patch)) return [application];
  const plain = patch.replace(/\{\{-? *(if|else|end|range|with)\b[^{}]*\}\}/g, '');
  const text = filled(plain, parameters, '${any}');
  const [whole] = orNothing(() => merged(application, mapIn(text, 'templatePatch')));
  if (whole && plain === patch) return [whole];
  const paths = Array.from(text.matchAll(/\bpath"?: *["']?([^\s"',]+)/g), ([, path]) => path);
  const before = [application, ...(whole ? [whole] : [])].flatMap((one) => sourcesOf(one as Application));
  const sources = [...before, ...paths.map((path) => ({ ...before[0], path }))];
  return [merged(application, { spec: { sources } })];
}

/** A generator's own template fills in the set's, where it is not empty. */
export const merged = (base: object, own: object): object => ({
  ...base,
  ...Object.fromEntries(
    Object.entries(own).flatMap(([key, value]: [string, unknown]) =>
      value ? [[key, isRecord(value) ? merged(valueIn(base, [key]) ?? {}, value) : value]] : [],
    ),
  ),
});
