import { Refusal } from '../refusal.js';
import { firstOf } from './driver.js';
import type { Forge } from './forge.js';
import { nothingIf } from './http.js';
import type { Repository, Trees } from './trees.js';

/** Whoever edits an Application chooses its revision, and `..` in a URL would lead to another repository. */
function checked(revision: string): string {
  if (/[\p{Cc}\p{Cs} ~^:?*[\\]|\.\.|(^|\/)(\.|\/|$)/u.test(revision)) throw new Refusal('unreadable-input', revision);
  return revision;
}

/** What is the same on every forge. A write may be repeated after a crash or a lost reply, and has one effect. */
export function forgeOver(repository: Repository, trees: Trees): Forge {
  const { name, driver } = repository;
  const findPullRequest: Forge['findPullRequest'] = async (branch, base) =>
    driver.findPullRequest(checked(branch), checked(base));

  return {
    name,
    async tree(revision) {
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
    async headOf(branch) {
      const head = await driver.branch(checked(branch));
      return head && { commit: head.commit, message: head.message };
    },
    async createBranch(commit) {
      if (await driver.branch(checked(commit.branch))) return undefined;
      const replaced = (await trees.entries(repository, checked(commit.parent))).get(commit.file.path);
      if (replaced && !replaced.mode.startsWith('100')) throw new Refusal('link', replaced.path);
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
    async comment(number, body, marker) {
      const hidden = `<!-- unpend:${Buffer.from(marker).toString('hex')} -->`;
      if (await firstOf(driver.comments(number), (comment) => Boolean(comment.body?.includes(hidden)))) return;
      await driver.comment(number, `${body}\n\n${hidden}`);
    },
    contains: async (commit, ancestor) =>
      commit === ancestor ||
      ((await driver.contains(checked(commit), checked(ancestor)).catch(nothingIf(404))) ?? false),
    isProtected: async (branch) => (await driver.branch(checked(branch)).catch(nothingIf(403)))?.isProtected,
  };
}
