import { setImmediate } from 'node:timers/promises';
import { Refusal } from '../refusal.js';
import { folderOf, kustomizationIn, pathIn, textIn, type Files, type Tree } from '../tree.js';
import { checkKustomization, checkPlugins, type Checked, type Load } from './kustomize-loads.js';
import { Allowance } from './limits.js';
import { refuseLinkTo, remoteHostOf } from './paths.js';

/** Kustomize fetches these even if a folder has the same name. */
const REMOTE = /^([a-z][\w+.-]*:\/\/|(https?|git|gh|ssh|file):|github\.com[/:]|[\w.-]+@[^/:]*[/:])/i;

function pathOf(tree: Tree, folder: string, { path: relative }: Load): string {
  if (REMOTE.test(relative)) throw new Refusal('remote-input', remoteHostOf(relative));
  if (relative.startsWith('/')) throw new Refusal('outside-repository', relative);
  const path = pathIn(folder, relative);
  refuseLinkTo(tree, path);
  return path;
}

/** Kustomizations and plugins' settings come back rewritten as what was checked. */
export async function gatherKustomization(tree: Tree, top: string): Promise<Files> {
  const allowance = new Allowance(top || '.');
  const checked = new Map<string, Buffer>();
  const followed = new Set<string>();
  const plain = new Set<string>();

  /** A plugin's paths start at the kustomization that names it, so one file may be followed from several folders. */
  async function follow(path: string, folder: string, check: (text: string, name: string) => Checked): Promise<void> {
    const visit = JSON.stringify([path, folder, check.name]);
    if (followed.has(visit)) return;
    followed.add(visit);
    allowance.spend([tree.sizes.get(path)!]);
    await setImmediate();
    const { text, loads } = check(await textIn(tree, path), path);
    checked.set(path, Buffer.from(text));
    for (const load of loads) {
      const loaded = pathOf(tree, folder, load);
      if (!tree.sizes.has(loaded)) await followFolder(loaded, load.as);
      else if (load.as === 'plugin') await follow(loaded, folder, checkPlugins);
      else if (!plain.has(loaded)) {
        allowance.spend([tree.sizes.get(loaded)!]);
        plain.add(loaded);
      }
    }
  }

  async function followFolder(folder: string, as: Load['as']): Promise<void> {
    refuseLinkTo(tree, pathIn(folder, 'kustomization.yaml'));
    const kustomization = kustomizationIn(tree, folder);
    if (!kustomization || as === 'file') throw new Refusal('unreadable-input', folder || '.');
    // Its output would be the plugins' settings, whose paths nobody has seen.
    if (as === 'plugin') throw new Refusal('plugin', folder || '.');
    await follow(kustomization, folderOf(kustomization), checkKustomization);
  }

  await followFolder(top, 'resource');
  return new Map([...(await tree.read([...plain])), ...checked]);
}
