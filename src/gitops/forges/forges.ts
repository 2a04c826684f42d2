import { repositoryKey } from '../../cluster/model/gitops.js';
import { withoutCredentials } from '../../cluster/prune/gitops.js';
import { anyPattern } from '../../common/patterns.js';
import { Refusal } from '../refusal.js';
import type { Tree } from '../repository/tree.js';
import { firstOf, type Account, type ForgeSettings } from './driver.js';
import type { Forge, Forges } from './forge.js';
import { giteaAccount } from './gitea.js';
import { gitHubAccount } from './github.js';
import { gitLabAccount } from './gitlab.js';
import { nothingIf } from './http.js';
import { isRegular, Trees, type Repository } from './trees.js';

const ACCOUNTS = { github: gitHubAccount, gitlab: gitLabAccount, gitea: giteaAccount, forgejo: giteaAccount };

export const accountOf = (forge: ForgeSettings, env: NodeJS.ProcessEnv): Account => ACCOUNTS[forge.kind](forge, env);

/** A name goes into a URL beside the token, so it must not be able to lead anywhere else. */
export function isListed({ kind, repositories }: ForgeSettings, name: string): boolean {
  const parts = name.split('/');
  return (
    (kind === 'gitlab' ? parts.length >= 2 : parts.length === 2) &&
    parts.every((part) => /^[\w.-]+$/.test(part) && !/^\.+$/.test(part)) &&
    anyPattern(repositories.map((pattern) => pattern.toLowerCase()))(name.toLowerCase())
  );
}

/** The repository's name, if the address is on this forge. An SSH address lacks the path that a forge is under. */
function nameOn(forge: ForgeSettings, url: string): string | undefined {
  const top = `${repositoryKey(/^https?:/i.test(url) ? forge.url : `ssh://${new URL(forge.url).hostname}`)}/`;
  const key = repositoryKey(url);
  return key.startsWith(top) ? key.slice(top.length).replace(/^\//, '') : undefined;
}

/** Whoever edits an Application chooses its revision, and `..` in a URL would lead to another repository. */
function checked(revision: string): string {
  if (/[\p{Cc}\p{Cs} ~^:?*[\\]|\.\.|(^|\/)(\.|\/|$)/u.test(revision)) throw new Refusal('unreadable-input', revision);
  return revision;
}

/** What is the same on every forge. A write may be repeated after a crash or a lost reply, and has one effect. */
function forgeOver(repository: Repository, trees: Trees): Forge {
  const { name, driver } = repository;
  const findPullRequest: Forge['findPullRequest'] = async (branch, base) =>
    driver.findPullRequest(checked(branch), checked(base));

  return {
    name,
    async tree(revision): Promise<Tree> {
      const wanted = checked(revision && revision !== 'HEAD' ? revision : await driver.defaultBranch());
      const branch = wanted.replace(/^refs\/heads\//, '');
      const head = await driver.branch(branch);
      if (head) return { ...(await trees.at(repository, head.commit)), branch };
      const commit = await driver.commitOf(wanted.replace(/^refs\/tags\//, ''));
      if (commit) return trees.at(repository, commit);
      // A repository that the token may not see looks the same so far, and this tells them apart.
      await driver.defaultBranch();
      throw new Refusal('unreadable-input', `${name}@${wanted}`);
    },
    async headOf(branch): ReturnType<Forge['headOf']> {
      const head = await driver.branch(checked(branch));
      return head && { commit: head.commit, message: head.message };
    },
    async createBranch(commit): Promise<string | undefined> {
      if (await driver.branch(checked(commit.branch))) return undefined;
      const replaced = (await trees.entries(repository, checked(commit.parent))).get(commit.file.path);
      if (replaced && !isRegular(replaced)) throw new Refusal('link', replaced.path);
      return driver.createBranch(commit, replaced).catch(async (error: unknown) => {
        if (!(await driver.branch(commit.branch))) throw error;
        return undefined;
      });
    },
    findPullRequest,
    openPullRequest: (request) =>
      driver.openPullRequest(request).catch(async (error: unknown) => {
        const latest = await findPullRequest(request.branch, request.base);
        if (latest?.state !== 'open') throw error;
        return latest;
      }),
    readPullRequest: (number) => driver.readPullRequest(number),
    async comment(number, body, marker): Promise<void> {
      const hidden = `<!-- unpend:${Buffer.from(marker).toString('hex')} -->`;
      if (await firstOf(driver.comments(number), (comment) => Boolean(comment.body?.includes(hidden)))) return;
      await driver.comment(number, `${body}\n\n${hidden}`);
    },
    contains: async (commit, ancestor) =>
      commit === ancestor ||
      ((await driver.contains(checked(commit), checked(ancestor)).catch(nothingIf(404))) ?? false),
  };
}

/** Keep the result for as long as the settings last: it holds the caches, and remembers rate limits. */
export function forgesOf(settings: { forges: readonly ForgeSettings[] }, env: NodeJS.ProcessEnv): Forges {
  const trees = new Trees();
  const accounts = new Map(settings.forges.map((forge) => [forge, accountOf(forge, env)]));
  return (url) => {
    // The port decides only between forges on one host, since SSH and a proxy each have their own.
    const onPort = settings.forges.filter((forge) => new URL(forge.url).host === URL.parse(url)?.host);
    for (const forge of onPort.length > 0 ? onPort : settings.forges) {
      const name = nameOn(forge, url);
      if (name && isListed(forge, name))
        return forgeOver({ key: `${forge.url}/${name}`, name, driver: accounts.get(forge)!.driverFor(name) }, trees);
    }
    // An address may hold a password.
    throw new Refusal('not-listed', repositoryKey(withoutCredentials(url)));
  };
}
