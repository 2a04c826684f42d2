import { posix } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { inWorker } from '../in-worker.js';
import { Refusal, remoteHostOf } from '../refusal.js';
import { folderOf, kustomizationIn, pathIn, refuseLinkTo, textIn, type Files, type Tree } from '../repository/tree.js';
import type { Load } from './kustomize-loads.js';
import { Allowance } from './limits.js';

/** Kustomize fetches these even if a folder has the same name. */
export const REMOTE = /^([a-z][\w+.-]*:\/\/|(https?|git|gh|ssh|file):|github\.com[/:]|[\w.-]+@[^/:]*[/:])/i;

const LONGEST_PATH = 1024;

/** `file` is the one that names the path. */
function pathOf(tree: Tree, folder: string, { path: relative, as }: Load, file: string): string {
  if (relative.length > LONGEST_PATH) throw new Refusal('unreadable-input', file);
  // A generator's entry may be a literal in the wrong list, so it is named only if it looks like a file or an address.
  const named = (shown: string): string =>
    as === 'data' && !/^https?:\/\/|\/[\w-]+\.\w{1,5}$/.test(relative) ? file : shown;
  if (REMOTE.test(relative)) throw new Refusal('remote-input', named(remoteHostOf(relative)));
  if (relative.startsWith('/') || /^\.\.(\/|$)/.test(posix.join(folder, relative)))
    throw new Refusal('outside-repository', named(relative));
  const path = pathIn(folder, relative);
  refuseLinkTo(tree, path);
  // So may a patch on one line be taken for a path.
  if (!tree.sizes.has(path) && (as === 'data' || /[\s=:]/.test(relative)) && !kustomizationIn(tree, path))
    throw new Refusal('unreadable-input', file);
  return path;
}

/**
 * The files that a kustomization loads, at any depth, by their paths in the repository. It refuses whatever would reach
 * beyond that. Kustomizations and plugins' settings come back rewritten as what was checked. `localize` may
 * first bring into the tree what a kustomization names outside it.
 */
export async function gatherKustomization(
  given: Tree,
  top: string,
  localize?: (tree: Tree, kustomization: string) => Promise<Tree>,
): Promise<Files> {
  let tree = given;
  const allowance = new Allowance(top || '.');
  const checked = new Map<string, Buffer>();
  const followed = new Set<string>();
  const plain = new Set<string>();

  /** A plugin's paths start at the kustomization that names it, so one file may be followed from several folders. */
  async function follow(path: string, folder: string, check: 'checkKustomization' | 'checkPlugins'): Promise<void> {
    const visit = JSON.stringify([path, folder, check]);
    if (followed.has(visit)) return;
    followed.add(visit);
    allowance.spend([tree.sizes.get(path)!]);
    if (localize && check === 'checkKustomization') tree = await localize(tree, path);
    const { text, loads } = await inWorker(path)(check, await textIn(tree, path), path);
    checked.set(path, Buffer.from(text));
    for (const load of loads) {
      await setImmediate();
      const loaded = pathOf(tree, folder, load, path);
      if (!tree.sizes.has(loaded)) await followFolder(loaded, load.as);
      else if (load.as === 'plugin') await follow(loaded, folder, 'checkPlugins');
      else if (!plain.has(loaded)) {
        allowance.spend([tree.sizes.get(loaded)!]);
        plain.add(loaded);
      }
    }
  }

  async function followFolder(folder: string, as: Load['as']): Promise<void> {
    refuseLinkTo(tree, pathIn(folder, 'kustomization.yaml'));
    const kustomization = kustomizationIn(tree, folder);
    if (!kustomization || as === 'file' || as === 'data') throw new Refusal('unreadable-input', folder || '.');
    // Its output would be the plugins' settings, whose paths nobody has seen.
    if (as === 'plugin') throw new Refusal('plugin', folder || '.');
    await follow(kustomization, folderOf(kustomization), 'checkKustomization');
  }

  await followFolder(top, 'resource');
  return new Map([...(await tree.read([...plain])), ...checked]);
}
