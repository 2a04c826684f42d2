import { basename } from 'node:path/posix';
import type { KubernetesObject } from '@kubernetes/client-node';
import type { Change } from '../../cluster/change.js';
import { differences } from '../../cluster/compare.js';
import type { HelmRelease } from '../../cluster/model/flux.js';
import { Budget } from '../../common/budget.js';
import { minBy, sortBy, unique, uniqueBy } from '../../common/collections.js';
import { isSameJson } from '../../common/json.js';
import { editableFile, type GitOps } from '../build.js';
import { liveObject } from '../deployers/owner.js';
import { differencesOf, realDifferenceFinder, refuseDrift } from '../drift.js';
import { inWorker } from '../in-worker.js';
import type { Proof } from '../prove.js';
import { catchDeadEnd, Refusal, unlessDeadEnd } from '../refusal.js';
import { forOneProof, objectOf, type Rendering } from '../rendering.js';
import {
  folderOf,
  foldersAbove,
  isYaml,
  LARGEST_SEARCHED,
  pathIn,
  textIn,
  withFiles,
  type Commit,
  type Tree,
} from '../repository/tree.js';
import { refuseShared } from '../sharing/sharing.js';
import { chainOf, renderChain, type Link } from './chain.js';
import { isTemplateOf, publicValues, templateOf } from './earlier-template.js';
import { fewest, withLineEdits, type LineEdit } from './line-edits.js';

/** The sentence `no-pull-request.no-commit` has this number too. */
const MOST_COMMITS = 20;
/** Each is a call to the forge. */
const MOST_FOLDERS = 4;
const MOST_RENDERS = 60;
const MOST_LOST_FILES = 10;
const LONGEST_AUTHOR = 80;

/** A search through the repositories that one workload is made from. */
interface Search {
  chain: Link[];
  /** Nothing if it does not render. */
  render: (head: Tree, other: Tree, path?: string) => Promise<Rendering[] | undefined>;
  /** Finds a path that is not made up afresh by each render, for each link. */
  realDifferenceAmong: ReturnType<typeof realDifferenceFinder>[];
}

/** The commit that replaced the earlier template, with the trees before it, after it and now. */
interface Culprit extends Record<'before' | 'after' | 'head', Tree> {
  commit: Commit;
  template: unknown;
}

const templateIn = (chain: readonly Rendering[] | undefined): unknown => chain && templateOf(objectOf(chain[0]!));

const inputsIn = (chain: readonly Link[], head: Tree): string[] =>
  unique(chain.flatMap(({ inputs }) => [...(inputs.get(head)?.paths ?? [])]));

/** A few folders that hold all of the files, and as little else as they can. */
function foldersOf(paths: readonly string[], depth = 8): string[] {
  const all = unique(paths.map((path) => foldersAbove(path).slice(0, depth).at(-1) ?? ''));
  const outer = all.filter((one) => one === '' || !['', ...foldersAbove(one)].some((above) => all.includes(above)));
  return outer.length > MOST_FOLDERS ? foldersOf(paths, depth - 1) : outer;
}

async function findCulprit(
  { chain, render }: Search,
  isEarlier: (template: unknown) => boolean,
): Promise<Culprit | undefined> {
  const commits: { head: Tree; commit: Commit }[] = [];
  for (const head of unique(chain.flatMap(({ inputs }) => [...inputs.keys()])))
    for (const folder of foldersOf(inputsIn(chain, head)))
      for (const commit of (await head.history?.commitsTo(folder, MOST_COMMITS)) ?? []) commits.push({ head, commit });
  const distinct = uniqueBy(commits, ({ commit }) => commit.id);
  const latest = sortBy(distinct, ({ commit }) => [-commit.at]);
  for (const { head, commit } of latest.slice(0, MOST_COMMITS)) {
    if (!commit.parent) continue;
    const before = await head.history!.treeAt(commit.parent);
    const template = templateIn(await render(head, before));
    if (!isEarlier(template)) continue;
    // A commit on a branch that was merged later may have the earlier template on both of its sides.
    const after = await head.history!.treeAt(commit.id);
    if (!isEarlier(templateIn(await render(head, after)))) return { commit, template, before, after, head };
  }
  return undefined;
}

/** Charts label every object with the image's tag. */
const isVersionLabel = ([, ...path]: readonly string[]): boolean => /^metadata,labels,.*\bversion$/.test(path.join());

/** The identities of the ConfigMaps from which a HelmRelease, and no other, takes its values. */
async function ownValues(link: Link): Promise<string[]> {
  const uses = (one: KubernetesObject, map: string): boolean =>
    (one as HelmRelease).spec.valuesFrom?.some(({ name }) => name === map) === true;
  const release = objectOf(link);
  const maps = [...link.rendered].filter(([, { kind, name }]) => kind === 'ConfigMap' && uses(release, name));
  const others = (maps[0] ? await link.context.objects.releases() : []).filter(
    ({ metadata }) => metadata?.namespace === link.target.namespace && metadata?.name !== link.target.name,
  );
  return maps.filter(([, { name }]) => !others.some((other) => uses(other, name))).map(([identity]) => identity);
}

/** Throws unless the edit of a file reaches only this workload's template, and only in this environment. */
async function refuseWiderEdit(
  { chain, realDifferenceAmong }: Search,
  edited: Rendering[],
  head: Tree,
  path: string,
): Promise<void> {
  for (const [at, { rendered, identity }] of chain.entries()) {
    const own =
      at > 0
        ? [identity, ...(await ownValues(chain[at]!)), ...(await ownValues({ ...chain[at]!, ...edited[at]! }))]
        : [];
    const isMeant = (one: string[]): boolean =>
      at > 0 ? own.includes(one[0]!) : isVersionLabel(one) || one.slice(0, 3).join() === `${identity},spec,template`;
    const paths = await differencesOf(rendered, edited[at]!.rendered);
    const other = await realDifferenceAmong[at]!(paths.filter((one) => !isMeant(one)));
    if (other) throw new Refusal('shared-key', other[0], path);
  }
  const { inputs, context } = chain.findLast((link) => link.inputs.get(head)?.paths.has(path))!;
  const { repository, paths } = inputs.get(head)!;
  // Any release may use a chart's templates, and Flux deploys a chart only when its version changes.
  const isInChart = ['', ...foldersAbove(path)].some((folder) => head.sizes.has(pathIn(folder, 'Chart.yaml')));
  if (isInChart && (context.deployer.kind === 'HelmRelease' || /(^|\/)(templates\/|Chart\.yaml$)/.test(path)))
    throw new Refusal('not-editable', path);
  await refuseShared({ repository, tree: head, path }, context, { own: paths });
}

/** The name that a file of today had in an earlier tree. If it has moved, it is the lost file with most of its lines. */
async function nameIn(earlier: Tree, head: Tree, path: string): Promise<string | undefined> {
  if (earlier.sizes.has(path)) return path;
  const lost = [...earlier.sizes.keys()].filter((one) => !head.sizes.has(one) && isYaml(one));
  const nearest = sortBy(lost, (one) => [basename(one) !== basename(path), folderOf(one) !== folderOf(path)]);
  const lines = new Set((await textIn(head, path)).split('\n'));
  const likeness = (bytes: Buffer): number => unique(String(bytes).split('\n')).filter((one) => lines.has(one)).length;
  const files = await earlier.read(nearest.slice(0, MOST_LOST_FILES), LARGEST_SEARCHED);
  const best = minBy(files, ([, bytes]) => [-likeness(bytes)]);
  return best && likeness(best[1]) > lines.size / 2 ? best[0] : undefined;
}

/** Restores as few lines of one file as it takes. Nothing if this file cannot bring the template back. */
async function restoreIn(
  path: string,
  search: Search,
  { before: earlier, after: later, head, template }: Culprit,
): Promise<Omit<Proof, 'shortDiff'> | undefined> {
  const [now, earlierName] = [await textIn(head, path), await nameIn(earlier, head, path)];
  if (!earlierName) return undefined;
  const [was, laterName] = [await textIn(earlier, earlierName), await nameIn(later, head, path)];
  const render = (edits: readonly LineEdit[]): ReturnType<Search['render']> =>
    search.render(head, withFiles(head, { [path]: withLineEdits(now, edits) }), path);
  const works = async (edits: readonly LineEdit[]): Promise<boolean> => {
    const found = templateIn(await render(edits));
    const paths = differences(template, found, false, [search.chain[0]!.identity, 'spec', 'template']);
    return found !== undefined && !(await search.realDifferenceAmong[0]!([...paths]));
  };
  const all = await inWorker(path)('editsBack', now, was);
  const ofLater = await inWorker(path)('editsBack', now, laterName ? await textIn(later, laterName) : now);
  // Later commits are undone only if they have changed this workload again.
  const own = all.filter((edit) => !ofLater.some((other) => isSameJson(edit, other)));
  const enough = (await works(own)) ? own : own.length < all.length && (await works(all)) && all;
  if (!enough) return undefined;
  const edits = await fewest(enough, works);
  const depth = search.chain.findLastIndex(({ inputs }) => inputs.get(head)?.paths.has(path));
  const { inputs, deployer } = search.chain[depth]!;
  const file = await editableFile(inputs.get(head)!.repository, head, path);
  await refuseWiderEdit(search, (await render(edits))!, head, path);
  const isManual = search.chain.slice(0, depth + 1).some((link) => link.deployer.isManual);
  return { ...file, after: withLineEdits(now, edits), deployer: { ...deployer, isManual } };
}

/**
 * Finds the commit that replaced the template of `backTo`, and undoes this workload's part of it. The source must render
 * to the live workload, and with the edit to the same objects but for that template. Throws a `Refusal` otherwise.
 */
export async function proveGoingBack({ target, backTo }: Change, gitOps: GitOps): Promise<Proof> {
  const live = await liveObject(target, gitOps.objects);
  const stored = templateOf(await liveObject(backTo!, gitOps.objects));
  const chain = await chainOf(target, live, forOneProof(gitOps));
  const realDifferenceAmong = chain.map(({ build, rendered }) => realDifferenceFinder(build, rendered));
  await refuseDrift(chain[0]!, live, realDifferenceAmong[0]!);
  const budget = new Budget(MOST_RENDERS);
  const render: Search['render'] = async (head, other, path) => {
    if (!budget.spend(1)) throw new Refusal('too-slow', path ?? target.name);
    return unlessDeadEnd(renderChain(chain, head, other, path));
  };
  const search = { chain, render, realDifferenceAmong };
  const templates = { stored, head: templateIn(chain), live: templateOf(live) };
  const isEarlier = (one: unknown): boolean => one !== undefined && isTemplateOf(one, templates);
  // A restart makes a revision too, though nothing in Git has changed.
  const culprit = !isEarlier(templates.head) && (await findCulprit(search, isEarlier));
  if (!culprit) throw new Refusal('no-commit', backTo!.name);
  const { head, before, commit } = culprit;
  const undone = { commit: commit.id.slice(0, 12), author: commit.author.slice(0, LONGEST_AUTHOR) };
  const paths = inputsIn(chain, head);
  const [now, was] = [await head.read(paths), await before.read(paths)];
  let refusal: Refusal | undefined;
  const changed = [...was].flatMap(([one, bytes]) => (now.get(one)?.equals(bytes) === false ? one : []));
  for (const path of [...changed, ...[...now.keys()].filter((one) => !was.has(one) && isYaml(one))]) {
    const edit = await catchDeadEnd(restoreIn(path, search, culprit));
    if (edit instanceof Refusal) refusal ??= edit;
    if (!edit || edit instanceof Refusal) continue;
    const shown = [stored, templates.live].flatMap((one) => publicValues(one));
    const texts = { path, before: edit.before, after: edit.after };
    return { ...edit, undone, shortDiff: await inWorker(path)('shortDiffOf', texts, shown) };
  }
  throw refusal ?? new Refusal('not-one-file', undone.commit);
}
