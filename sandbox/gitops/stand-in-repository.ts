import { commitAt, entriesAt, type FileChanges, git, writeCommit } from './bare-git.js';
import type { MergeStyle, PullRequest } from './gitea.js';

export interface StoredPull extends PullRequest {
  headCommit: string;
  mergeCommit?: string;
  comments: string[];
}

/** What a stand-in forge keeps of one repository. Its Git data is real, so hashes and archives are too. */
export class StandInRepository {
  readonly pulls: StoredPull[] = [];
  readonly protectedBranches = new Set<string>();

  constructor(
    readonly name: string,
    readonly folder: string,
    private readonly pullUrl: (number: number) => string,
  ) {}

  async git(...args: string[]): Promise<string> {
    return String(await git(this.folder, args)).trim();
  }

  commitAt(revision: string): Promise<string | undefined> {
    return commitAt(this.folder, revision);
  }

  headOf(branch: string): Promise<string | undefined> {
    return this.commitAt(`refs/heads/${branch}`);
  }

  messageOf(commit: string): Promise<string> {
    return this.git('log', '-1', '--format=%B', commit);
  }

  /** The latest commits that changed a path, the newest first. */
  async log(
    revision: string,
    path: string | null,
    most: number,
  ): Promise<Record<'sha' | 'name' | 'date' | 'parents', string>[]> {
    const lines = await this.git('log', `-${most}`, '--format=%H%x00%an%x00%cI%x00%P', revision, '--', path || '.');
    return lines
      .split('\n')
      .filter(Boolean)
      .map((line) => {
        const [sha = '', name = '', date = '', parents = ''] = line.split('\0');
        return { sha, name, date, parents };
      });
  }

  archive(commit: string): Promise<Buffer> {
    return git(this.folder, ['archive', '--format=tar.gz', `--prefix=top-${commit}/`, commit]);
  }

  /** False if it exists. */
  createRef(ref: string, commit: string): Promise<boolean> {
    return this.git('update-ref', ref, commit, '').then(
      () => true,
      () => false,
    );
  }

  async commit(branch: string, files: FileChanges): Promise<string> {
    const parent = (await this.headOf(branch)) ?? (await this.headOf('main'));
    const commit = await writeCommit(this.folder, parent ? [parent] : [], 'Change the configuration', files);
    await this.git('update-ref', `refs/heads/${branch}`, commit);
    for (const pull of this.pulls) if (pull.state === 'open' && pull.branch === branch) pull.headCommit = commit;
    return commit;
  }

  /** Nothing if one is open already, or there is no such branch. */
  async open(request: Pick<PullRequest, 'branch' | 'base' | 'title' | 'body'>): Promise<StoredPull | undefined> {
    const headCommit = await this.headOf(request.branch);
    const isOpen = this.from(request.branch, request.base).some(({ state }) => state === 'open');
    if (!headCommit || isOpen) return undefined;
    const number = this.pulls.length + 1;
    this.pulls.push({ ...request, number, url: this.pullUrl(number), state: 'open', headCommit, comments: [] });
    return this.pulls.at(-1);
  }

  /** The newest first. */
  from(branch: string | null, base: string | null): StoredPull[] {
    return this.pulls.filter((pull) => pull.branch === branch && pull.base === base).reverse();
  }

  /** The branch's files win, with no search for conflicts. */
  async merge(pull: StoredPull, style: MergeStyle): Promise<void> {
    const base = (await this.headOf(pull.base))!;
    const changed = await this.git('diff', '--name-only', '--no-renames', '-z', `${base}...${pull.headCommit}`);
    const entries = await entriesAt(this.folder, pull.headCommit);
    const files: FileChanges = {};
    for (const path of changed.split('\0').filter(Boolean)) {
      const entry = entries.find((one) => one.path === path);
      files[path] = entry ? await git(this.folder, ['cat-file', 'blob', entry.sha]) : null;
    }
    const parents = style === 'merge' ? [base, pull.headCommit] : [base];
    pull.mergeCommit = await writeCommit(this.folder, parents, pull.title, files);
    await this.git('update-ref', `refs/heads/${pull.base}`, pull.mergeCommit);
    pull.state = 'merged';
  }
}
