import semver from 'semver';
import { isRecord } from '../../common/json.js';
import { inWorker, settingsOf } from '../in-worker.js';
import { Refusal } from '../refusal.js';
import { unpack } from '../repository/archive.js';
import {
  filesUnder,
  isUnder,
  pathBelow,
  pathIn,
  refuseLinkTo,
  textIn,
  type Files,
  type Tree,
} from '../repository/tree.js';
import { Allowance, INPUT_LIMITS, sizesOf } from './limits.js';
import type { ChartStore } from './renderer.js';

interface Dependency {
  name: string;
  version: string;
  repository: string;
}

/** Also ends a chart that depends on itself. */
const MOST_DEPTH = 8;
const MOST_DEPENDENCIES = 100;

const textOf = (value: unknown): string => (typeof value === 'string' || typeof value === 'number' ? `${value}` : '');

const mapOf = (files: Files, path: string): Promise<Record<string, unknown>> =>
  settingsOf(files.get(path)?.toString(), path);

/** Charts of `apiVersion: v1` keep them in files of another name. */
async function dependenciesIn(files: Files, ...paths: string[]): Promise<Dependency[]> {
  return (await Promise.all(paths.map((path) => mapOf(files, path))))
    .flatMap((settings) => settings['dependencies'])
    .filter(isRecord)
    .slice(0, MOST_DEPENDENCIES + 1)
    .map(({ name, version, repository }) => ({
      name: textOf(name),
      version: textOf(version) || '*',
      repository: textOf(repository),
    }));
}

/** With no repository there is no other version to get. */
const meets = ({ name, version }: Subchart, wanted: Dependency): boolean =>
  name === wanted.name &&
  (!wanted.repository || version === wanted.version || semver.satisfies(version, wanted.version.replaceAll(',', ' ')));

type Subchart = Pick<Dependency, 'name' | 'version'>;

async function identityOf(files: Files, path: string): Promise<Subchart> {
  const { name, version } = await mapOf(files, path);
  return { name: textOf(name), version: textOf(version) };
}

/** Helm knows a subchart by its Chart.yaml, so a second version of one can take any folder. */
async function addSubchart(files: Map<string, Buffer>, subchart: Files): Promise<Subchart> {
  const { name, version } = await identityOf(subchart, 'Chart.yaml');
  if (!/^[A-Za-z\d][\w.-]*$/.test(name)) throw new Refusal('unreadable-input', 'Chart.yaml');
  const folder = files.has(`charts/${name}/Chart.yaml`) ? `charts/${name}-${files.size}` : `charts/${name}`;
  for (const [path, bytes] of subchart) files.set(`${folder}/${path}`, bytes);
  return { name, version };
}

/** The same chart, with each of its `charts/*.tgz` as a folder. */
export async function withPackagesUnpacked(
  packed: Files,
  allowance: Allowance,
  depth = 0,
): Promise<Map<string, Buffer>> {
  const files = new Map(packed);
  for (const [path, bytes] of packed) {
    if (!/^charts\/[^/_.][^/]*\.tgz$/.test(path)) continue;
    if (depth >= MOST_DEPTH) throw new Refusal('too-large', path);
    const subchart = await unpack(bytes, path, INPUT_LIMITS);
    allowance.spend(sizesOf(subchart));
    files.delete(path);
    await addSubchart(files, await withPackagesUnpacked(subchart, allowance, depth + 1));
  }
  return files;
}

/** Does what `helm dependency build` would, with nothing but the repository and the listed hosts. */
export function gatherChart(tree: Tree, top: string, charts: ChartStore): Promise<Files> {
  const allowance = new Allowance(top || '.');
  let dependencies = 0;

  async function dependencyOf(folder: string, dependency: Dependency, depth: number): Promise<Files> {
    const { name, version, repository } = dependency;
    if (repository.startsWith('file:///')) throw new Refusal('outside-repository', repository);
    if (repository.startsWith('file://')) return chartIn(pathIn(folder, repository.slice('file://'.length)), depth + 1);
    // Such as `@stable`, which only its author's machine knows.
    if (!repository.includes('://')) throw new Refusal('unreadable-input', pathIn(folder, `charts/${name}`));
    const files = await charts.fetch({ url: repository, name, version });
    allowance.spend(sizesOf(files));
    return files;
  }

  async function chartIn(folder: string, depth: number): Promise<Files> {
    if (depth > MOST_DEPTH) throw new Refusal('too-large', folder);
    refuseLinkTo(tree, folder);
    const ignoreFile = pathIn(folder, '.helmignore');
    const links = [...tree.links].filter((path) => isUnder(path, folder));
    const rules = links.length > 0 && tree.sizes.has(ignoreFile) ? await textIn(tree, ignoreFile) : '';
    const link = rules ? await inWorker(ignoreFile)('firstNotIgnored', links, folder, rules) : links[0];
    if (link) throw new Refusal('link', link);
    const manifest = pathIn(folder, 'Chart.yaml');
    if (!tree.sizes.has(manifest)) throw new Refusal('unreadable-input', manifest);
    const paths = filesUnder(tree, folder);
    allowance.spend(paths.map((path) => tree.sizes.get(path)!));
    const own = Array.from(await tree.read(paths), ([path, bytes]) => [pathBelow(folder, path), bytes] as const);
    const files = await withPackagesUnpacked(new Map(own), allowance);
    const present: Subchart[] = [];
    for (const path of files.keys())
      if (/^charts\/[^/]+\/Chart\.yaml$/.test(path)) present.push(await identityOf(files, path));
    const locked = await dependenciesIn(files, 'Chart.lock', 'requirements.lock');
    for (const dependency of await dependenciesIn(files, 'Chart.yaml', 'requirements.yaml')) {
      if (++dependencies > MOST_DEPENDENCIES) throw new Refusal('too-large', manifest);
      if (present.some((subchart) => meets(subchart, dependency))) continue;
      const { version } = locked.find((lock) => meets(lock, dependency)) ?? dependency;
      present.push(await addSubchart(files, await dependencyOf(folder, { ...dependency, version }, depth)));
    }
    return files;
  }

  return chartIn(top, 0);
}
