import { execFile } from 'node:child_process';
import {
  constants,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  closeSync,
  openSync,
} from 'node:fs';
import { join, posix } from 'node:path';
import { promisify } from 'node:util';
import { repositoryName } from '../../cluster/git-links.js';
import { repositoryKey } from '../../cluster/model/gitops.js';
import { withoutCredentials } from '../../cluster/prune/gitops.js';
import { memoized } from '../../common/collections.js';
import type { GitOps } from '../build.js';
import { Refusal } from '../refusal.js';
import { INPUT_LIMITS } from '../render/limits.js';
import { Listing } from './listing.js';
import type { Commit, History, Tree } from './tree.js';

const MOST_FOLDERS = 500_000;

/** Installed or kept by a tool, and never deployed. */
const SKIPPED = ['.git', 'node_modules', '.terraform'];

function filesIn(root: string): Pick<Tree, 'sizes' | 'links'> {
  const [listing, links, folders] = [new Listing<number>(root), new Set<string>(), ['']];
  for (const folder of folders)
    for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
      const path = posix.join(folder, entry.name);
      if (SKIPPED.includes(entry.name)) continue;
      if (entry.isFile()) listing.add(path, () => lstatSync(join(root, path)).size);
      else if (entry.isDirectory() && !existsSync(join(root, path, '.git'))) folders.push(path);
      else links.add(path);
      if (folders.length > MOST_FOLDERS) throw new Refusal('too-large', root);
    }
  return { sizes: listing.entries, links };
}

function contentOf(root: string, path: string): Buffer {
  try {
    const file = openSync(join(root, path), constants.O_RDONLY | constants.O_NOFOLLOW);
    try {
      return readFileSync(file);
    } finally {
      closeSync(file);
    }
  } catch {
    throw new Refusal('unreadable-input', path);
  }
}

/** Only commands that read, so that no hook or filter runs, and a partial clone may fetch nothing. A plain folder has no answer. */
async function git(root: string, ...args: string[]): Promise<Buffer | undefined> {
  if (!existsSync(join(root, '.git'))) return undefined;
  const flags = ['-C', root, '--literal-pathspecs'];
  const env = { ...process.env, GIT_ALLOW_PROTOCOL: '' };
  const options = { env, timeout: 10_000, encoding: 'buffer', maxBuffer: INPUT_LIMITS.bytes } as const;
  return (await promisify(execFile)('git', [...flags, ...args], options).catch(() => undefined))?.stdout;
}

const gitLines = async (root: string, ...args: string[]): Promise<string[]> =>
  String((await git(root, ...args)) ?? '')
    .split(args.includes('-z') ? '\0' : '\n')
    .filter(Boolean);

function historyOf(root: string): History {
  const blobOf = memoized((sha: string) => git(root, 'cat-file', 'blob', sha));
  return {
    async commitsTo(folder, most): Promise<Commit[]> {
      const format = ['--no-show-signature', '--no-follow', '--format=%H%x00%P%x00%ct%x00%an'];
      return (await gitLines(root, 'log', `-${most}`, ...format, '--', folder || '.')).map((line) => {
        const [id = '', parents = '', at, author = ''] = line.split('\0');
        return { id, author, at: Number(at) * 1000, parent: parents.split(' ')[0] };
      });
    },
    async treeAt(commit): Promise<Tree> {
      const [sizes, shas] = [new Map<string, number>(), new Map<string, string>()];
      for (const line of await gitLines(root, 'ls-tree', '-r', '-z', '--long', commit)) {
        const [, sha, size, path] = /^100\d+ blob (\w+) +(\d+)\t(.*)$/s.exec(line) ?? [];
        if (!path) continue;
        shas.set(path, sha!);
        sizes.set(path, Number(size));
      }
      const read: Tree['read'] = async (paths) => {
        const files = new Map<string, Buffer>();
        for (const path of paths.filter((one) => shas.has(one))) {
          const bytes = await blobOf(shas.get(path)!);
          if (!bytes) throw new Refusal('unreadable-input', path);
          files.set(path, bytes);
        }
        return files;
      };
      return { commit, sizes, links: new Set(), read };
    },
  };
}

/** A fork or a mirror has another owner or host, but the same name. */
const lastName = (url: string): string => posix.basename(repositoryKey(url));

/**
 * The working tree of a checkout, to which a patch must apply. It stands for any repository that its remotes do not
 * rule out, since the proof shows whether it renders to what is live. Links and nested repositories are not followed.
 */
export async function localTrees(root: string): Promise<GitOps['treeOf']> {
  const { sizes, links } = filesIn(root);
  const [remotes, tags, [commit = ''], [ofOrigin], [current]] = await Promise.all([
    gitLines(root, 'config', '--get-regexp', String.raw`^remote\..*\.url$`),
    gitLines(root, 'for-each-ref', '--format=%(refname:strip=2)', 'refs/tags'),
    gitLines(root, 'rev-parse', '--verify', 'HEAD'),
    gitLines(root, 'symbolic-ref', 'refs/remotes/origin/HEAD'),
    gitLines(root, 'symbolic-ref', 'HEAD'),
  ]);
  const defaultBranch = (ofOrigin ?? current ?? 'HEAD').replace(/^refs\/(heads|remotes\/origin)\//, '');
  const hosted = remotes.map((line) => line.replace(/^\S+ /, '')).filter((url) => /^(?!file:)[^/]+:/.test(url));
  const read: Tree['read'] = async (paths) => {
    const known = paths.filter((path) => sizes.has(path));
    const largest = known.find((path) => sizes.get(path)! > INPUT_LIMITS.bytes);
    if (largest) throw new Refusal('too-large', largest);
    return new Map(known.map((path) => [path, contentOf(root, path)]));
  };
  const readLinks: Tree['readLinks'] = async () => {
    const symbolic = [...links].filter((path) => lstatSync(join(root, path)).isSymbolicLink());
    return new Map(symbolic.map((path) => [path, readlinkSync(join(root, path))]));
  };
  const history = historyOf(root);
  return async ({ url, revision = defaultBranch, isPinned }) => {
    if (hosted.length > 0 && !hosted.map(lastName).includes(lastName(url)))
      throw new Refusal('source-unseen', repositoryName(withoutCredentials(url)));
    const branch = isPinned || tags.includes(revision) ? undefined : revision;
    return { commit, branch, sizes, links, readLinks, read, history };
  };
}
