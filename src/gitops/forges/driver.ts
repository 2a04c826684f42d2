import { secretInFile } from '../../common/read-text.js';
import type { Commit } from '../repository/tree.js';
import type { Forge, NewCommit, PullRequestState } from './forge.js';
import { Api, ForgeRefusal, nothingIf, type Call, type ForgeHttp } from './http.js';

export const FORGE_KINDS = ['github', 'gitlab', 'gitea', 'forgejo'] as const;

export interface ForgeSettings {
  kind: (typeof FORGE_KINDS)[number];
  /** The address of its web pages, with no slash at the end. */
  url: string;
  tokenEnv?: string;
  tokenFile?: string;
  app?: { id: string; privateKeyEnv: string };
  repositories: readonly string[];
}

export interface Entry {
  path: string;
  /** Git's own, such as `100644`. */
  mode: string;
  sha: string;
  /** GitLab does not tell. */
  size?: number;
}

export interface Branch {
  commit: string;
  message: string;
  isProtected: boolean;
}

/** The calls that differ between forges, for one repository. What they have in common is in forges.ts. */
export interface Driver extends Pick<Forge, 'findPullRequest' | 'openPullRequest' | 'readPullRequest' | 'contains'> {
  defaultBranch(): Promise<string>;
  /** Whether the token may push a branch, open a pull request and comment. */
  mayWrite(): Promise<boolean>;
  branch(name: string): Promise<Branch | undefined>;
  /** The types of the rules that hold for a branch, whether or not it exists. Only GitHub tells. */
  rulesFor?(branch: string): Promise<string[]>;
  /** Resolves a tag or a commit. */
  commitOf(revision: string): Promise<string | undefined>;
  /** The latest commits up to `head` that changed anything in a folder, the newest first. */
  commitsTo(head: string, folder: string, most: number): Promise<Commit[]>;
  entries(commit: string): AsyncIterable<Entry>;
  blob(sha: string): Promise<Buffer>;
  /** `stream` is given a gzipped tar as it arrives. */
  archive(commit: string, stream: NonNullable<Call['stream']>): Promise<unknown>;
  /** The branch appears with its commit or not at all. Throws if it exists. `replaced` is the file at the parent. */
  createBranch(commit: NewCommit, replaced: Entry | undefined): Promise<string>;
  comments(number: number): AsyncIterable<{ body?: string }>;
  comment(number: number, body: string): Promise<unknown>;
}

/** A forge, with the credential for it. */
export interface Account {
  /** The names of the repositories that the credential is for. Fails if it is not valid. */
  repositories(): AsyncIterable<string>;
  driverFor(repository: string): Driver;
}

/** For a branch or tag in a URL's path, where forges want its slashes as they are. */
export const refPath = (name: string): string => name.split('/').map(encodeURIComponent).join('/');

export function secretIn(env: NodeJS.ProcessEnv, name: string, { host }: ForgeHttp): string {
  const secret = env[name]?.trim();
  if (!secret) throw new ForgeRefusal('forbidden', host, `${name} is not set`);
  return secret;
}

/** A file is read at each use, since whatever keeps it may replace the token. */
export async function tokenOf(
  { tokenEnv, tokenFile }: ForgeSettings,
  env: NodeJS.ProcessEnv,
  http: ForgeHttp,
): Promise<string> {
  const token = tokenFile ? await secretInFile(tokenFile) : secretIn(env, tokenEnv!, http);
  if (!token) throw new ForgeRefusal('forbidden', http.host, `${tokenFile} is empty or cannot be read`);
  if (/[^!-~]/.test(token))
    throw new ForgeRefusal('forbidden', http.host, `${tokenFile ?? tokenEnv} holds more than a token`);
  return token;
}

export async function firstOf<T>(items: AsyncIterable<T>, isWanted: (item: T) => boolean): Promise<T | undefined> {
  for await (const item of items) if (isWanted(item)) return item;
  return undefined;
}

/** A pull request, as GitHub and Gitea both describe it. */
export interface Pull {
  number: number;
  html_url: string;
  state: string;
  merged_at: string | null;
  merge_commit_sha?: string | null;
  head: { sha: string };
}

/** An open one's `merge_commit_sha` is only GitHub's trial merge. */
export const stateOfPull = ({ number, state, merged_at, ...pull }: Pull): PullRequestState => ({
  number,
  url: pull.html_url,
  state: merged_at ? 'merged' : state === 'open' ? 'open' : 'closed',
  headCommit: pull.head.sha,
  ...(merged_at && pull.merge_commit_sha && { mergeCommit: pull.merge_commit_sha }),
});

interface ListedCommit {
  sha: string;
  commit: Record<'author' | 'committer', { name?: string; date?: string } | null>;
  parents: { sha: string }[] | null;
}

/** GitHub and Gitea differ only in `query`. */
export async function commitsIn(api: Api, sha: string, path: string, query: string): Promise<Commit[]> {
  const place = new URLSearchParams({ sha, ...(path && { path }) });
  const commits = await api.get<ListedCommit[]>(`/commits?${place.toString()}&${query}`);
  return commits.map(({ sha: id, commit, parents }) => ({
    id,
    author: commit.author?.name ?? '',
    at: Date.parse(commit.committer?.date ?? ''),
    parent: parents?.[0]?.sha,
  }));
}

/** The calls that Gitea has taken over from GitHub unchanged. */
export const gitHubStyleCalls = (
  api: Api,
): Pick<Driver, 'defaultBranch' | 'blob' | 'openPullRequest' | 'readPullRequest' | 'comment'> => ({
  defaultBranch: async () => (await api.get<{ default_branch: string }>('')).default_branch,
  blob: async (sha) => Buffer.from((await api.get<{ content?: string }>(`/git/blobs/${sha}`)).content ?? '', 'base64'),
  openPullRequest: async ({ branch: head, base, title, body }) =>
    stateOfPull(await api.post('/pulls', { head, base, title, body })),
  readPullRequest: async (number) => stateOfPull(await api.get(`/pulls/${number}`)),
  comment: (number, body) => api.post(`/issues/${number}/comments`, { body }),
});

/** Reads a branch, which GitLab and Gitea describe alike. */
export async function branchAt(api: Api, path: string): Promise<Branch | undefined> {
  const found = await api
    .get<{ commit: { id: string; message: string }; protected: boolean }>(path)
    .catch(nothingIf(404));
  return found && { commit: found.commit.id, message: found.commit.message, isProtected: found.protected };
}
