import type { NewCommit, PullRequestState } from './forge.js';
import { ForgeRefusal, type ForgeHttp } from './http.js';

export const FORGE_KINDS = ['github', 'gitlab', 'gitea', 'forgejo'] as const;

export interface ForgeSettings {
  kind: (typeof FORGE_KINDS)[number];
  /** Of its web pages, with no slash at the end. */
  url: string;
  tokenEnv?: string;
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

/** The calls that differ between forges, for one repository. What they have in common is in repository.ts. */
export interface Driver {
  defaultBranch(): Promise<string>;
  /** Whether the token may push a branch, open a pull request and comment. */
  mayWrite(): Promise<boolean>;
  branch(name: string): Promise<Branch | undefined>;
  /** Of a tag or a commit. */
  commitOf(revision: string): Promise<string | undefined>;
  entries(commit: string): AsyncIterable<Entry>;
  blob(sha: string): Promise<Buffer>;
  /** A gzipped tar. */
  archive(commit: string): Promise<Buffer>;
  /** The branch appears with its commit or not at all. Throws if it exists. `replaced` is the file at the parent. */
  createBranch(commit: NewCommit, replaced: Entry | undefined): Promise<string>;
  findPullRequest(branch: string, base: string): Promise<PullRequestState | undefined>;
  openPullRequest(request: { branch: string; base: string; title: string; body: string }): Promise<PullRequestState>;
  readPullRequest(number: number): Promise<PullRequestState>;
  comments(number: number): AsyncIterable<{ body?: string }>;
  comment(number: number, body: string): Promise<unknown>;
  contains(commit: string, ancestor: string): Promise<boolean>;
}

/** A forge, with the credential for it. */
export interface Account {
  /** The names of the repositories that the credential is for. Fails if it is not valid. */
  repositories(): AsyncIterable<string>;
  driverFor(repository: string): Driver;
}

export const ARCHIVE_CALL = { followsRedirects: true, mostBytes: 100 * 2 ** 20 };

/** For a branch or tag in a URL's path, where forges want its slashes as they are. */
export const refPath = (name: string): string => name.split('/').map(encodeURIComponent).join('/');

export function secretIn(env: NodeJS.ProcessEnv, name: string, { host }: ForgeHttp): string {
  const secret = env[name]?.trim();
  if (!secret) throw new ForgeRefusal('forbidden', host, `${name} is not set`);
  return secret;
}

export function tokenIn(env: NodeJS.ProcessEnv, name: string, http: ForgeHttp): string {
  const token = secretIn(env, name, http);
  if (/[^!-~]/.test(token)) throw new ForgeRefusal('forbidden', http.host, `${name} holds more than a token`);
  return token;
}

export async function firstOf<T>(items: AsyncIterable<T>, isWanted: (item: T) => boolean): Promise<T | undefined> {
  for await (const item of items) if (isWanted(item)) return item;
  return undefined;
}

/** As GitHub and Gitea both describe it. */
export interface Pull {
  number: number;
  html_url: string;
  state: string;
  merged_at: string | null;
  merge_commit_sha?: string | null;
  head: { sha: string };
}

/** An open one's `merge_commit_sha` is only GitHub's trial merge. */
export const stateOfPull = ({
  number,
  html_url,
  state,
  merged_at,
  merge_commit_sha,
  head,
}: Pull): PullRequestState => ({
  number,
  url: html_url,
  state: merged_at ? 'merged' : state === 'open' ? 'open' : 'closed',
  headCommit: head.sha,
  ...(merged_at && merge_commit_sha && { mergeCommit: merge_commit_sha }),
});
