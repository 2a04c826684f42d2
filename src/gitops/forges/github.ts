import { Refusal } from '../refusal.js';
import {
  type Account,
  ARCHIVE_CALL,
  type Driver,
  type Entry,
  type ForgeSettings,
  type Pull,
  refPath,
  stateOfPull,
  tokenIn,
} from './driver.js';
import { gitHubApp } from './github-app.js';
import { Api, ForgeHttp, nothingIf } from './http.js';

interface Sha {
  sha: string;
}

/** GitHub's own hosts have the API on a subdomain, and Enterprise Server has it under a path. */
export function gitHubApiOf(url: string): string {
  const { host } = new URL(url);
  return host === 'github.com' || host.endsWith('.ghe.com') ? `https://api.${host}` : `${url}/api/v3`;
}

export function gitHubAccount(settings: ForgeSettings, env: NodeJS.ProcessEnv): Account {
  const http = new ForgeHttp(new URL(settings.url).host, gitHubApiOf(settings.url));
  const app = settings.app && gitHubApp(settings.app, env, http);
  const bearer = (): string => `Bearer ${tokenIn(env, settings.tokenEnv!, http)}`;
  return {
    async *repositories() {
      if (app) return yield* app.repositories();
      for await (const { full_name } of new Api(http, '', bearer).items<{ full_name: string }>(
        '/user/repos?per_page=100',
      ))
        yield full_name;
    },
    driverFor: (name) =>
      driverOver(
        new Api(http, `/repos/${name}`, app ? async () => `Bearer ${await app.tokenFor(name)}` : bearer),
        name,
      ),
  };
}

function driverOver(api: Api, repository: string): Driver {
  const about = (): Promise<{ default_branch: string; owner: { login: string } }> => api.get('');
  return {
    defaultBranch: async () => (await about()).default_branch,
    mayWrite: async () => (await api.mayPost('/git/refs')) && api.mayPost('/pulls'),
    async branch(name) {
      // A branch that was renamed answers 301.
      const found = await api
        .get<{ commit: Sha & { commit: { message: string } }; protected: boolean }>(`/branches/${refPath(name)}`)
        .catch(nothingIf(404, 301));
      return found && { commit: found.commit.sha, message: found.commit.commit.message, isProtected: found.protected };
    },
    commitOf: async (revision) =>
      (await api.get<Sha>(`/commits/${refPath(revision)}?per_page=1`).catch(nothingIf(404, 409, 422)))?.sha,
    async *entries(commit) {
      const { tree, truncated } = await api.get<{ tree: Entry[]; truncated: boolean }>(
        `/git/trees/${commit}?recursive=true`,
      );
      if (truncated) throw new Refusal('too-large', repository);
      yield* tree;
    },
    blob: async (sha) => Buffer.from((await api.get<{ content: string }>(`/git/blobs/${sha}`)).content, 'base64'),
    archive: (commit) => api.bytes(`/tarball/${commit}`, ARCHIVE_CALL),

    // Nothing can be seen until the last call, which fails if the branch exists. With no author, an App's is signed.
    async createBranch({ branch, parent, message, file }, replaced) {
      const base = await api.get<{ tree: Sha }>(`/git/commits/${parent}`);
      const tree = await api.post<Sha>('/git/trees', {
        base_tree: base.tree.sha,
        tree: [{ path: file.path, mode: replaced?.mode ?? '100644', type: 'blob', content: file.text }],
      });
      const { sha } = await api.post<Sha>('/git/commits', { message, tree: tree.sha, parents: [parent] });
      await api.post('/git/refs', { ref: `refs/heads/${branch}`, sha });
      return sha;
    },
    async findPullRequest(branch, base) {
      const head = `${(await about()).owner.login}:${branch}`;
      const query = new URLSearchParams({ head, base, state: 'all', sort: 'created', direction: 'desc' });
      const pulls = await api.get<Pull[]>(`/pulls?${query.toString()}`);
      const pull = pulls.find(({ state }) => state === 'open') ?? pulls[0];
      return pull && stateOfPull(pull);
    },
    openPullRequest: async ({ branch: head, base, title, body }) =>
      stateOfPull(await api.post('/pulls', { head, base, title, body })),
    readPullRequest: async (number) => stateOfPull(await api.get(`/pulls/${number}`)),
    comments: (number) => api.items(`/issues/${number}/comments?per_page=100`),
    comment: (number, body) => api.post(`/issues/${number}/comments`, { body }),
    contains: async (commit, ancestor) =>
      (await api.get<{ behind_by: number }>(`/compare/${ancestor}...${commit}?per_page=1`)).behind_by === 0,
  };
}
