import type { Tree } from '../repository/tree.js';

export interface PullRequestState {
  number: number;
  url: string;
  state: 'open' | 'merged' | 'closed';
  /** The latest commit on its branch. */
  headCommit: string;
  mergeCommit?: string;
}

export interface NewCommit {
  branch: string;
  /** The commit that the branch starts from. */
  parent: string;
  message: string;
  file: { path: string; text: string };
}

/**
 * One repository on GitHub, GitLab or Gitea. A call that fails throws a `Refusal`: `unreachable`, `rate-limited` or
 * `forbidden`, with the host. There is no way here to merge, to force a push or to move a branch that exists.
 */
export interface Forge {
  /** Such as `acme/deploy`. */
  readonly name: string;
  /** The head of a branch, a tag or a commit. Without `revision`, of the default branch. */
  tree(revision?: string): Promise<Tree>;
  /** Nothing if there is no such branch. */
  headOf(branch: string): Promise<{ commit: string; message: string } | undefined>;
  /** Makes a new branch with one commit, and returns that commit. Nothing if the branch exists. */
  createBranch(commit: NewCommit): Promise<string | undefined>;
  /** The latest from this branch, in any state. */
  findPullRequest(branch: string, base: string): Promise<PullRequestState | undefined>;
  /** If one is already open from this branch, returns that. */
  openPullRequest(request: { branch: string; base: string; title: string; body: string }): Promise<PullRequestState>;
  readPullRequest(number: number): Promise<PullRequestState>;
  /** Does nothing if a comment with this `marker`, which it hides in the text, is there already. */
  comment(number: number, body: string, marker: string): Promise<void>;
  /** Whether `commit` is `ancestor` or comes after it. */
  contains(commit: string, ancestor: string): Promise<boolean>;
}

/** The forge of a repository's address, in any of its forms. Throws the `Refusal` `not-listed`. */
export type Forges = (url: string) => Forge;
