import type { Gitea, PullRequest } from '../gitops/gitea.js';
import type { Manifest } from './objects.js';
import type { DeliveryStage } from './stage.js';

type Files = Record<string, string>;

/** One workload's repository, whose only commit on `main` has `files`, unless a pull request has been merged. */
export interface Repository {
  name: string;
  files: Files;
  /** Argo CD's or Flux's objects. */
  objects: Manifest[];
  /** The Application, if a person must sync it. */
  manual?: string;
}

export interface SavedRepository extends Repository {
  branches: { name: string; message: string; files: Files }[];
  pulls: PullRequest[];
  /** Where `main` had got to. */
  head: string;
}

export async function saveRepository(gitea: Gitea, repository: Repository): Promise<SavedRepository> {
  const { name } = repository;
  const listed = await gitea.api<{ name: string; commit: { message: string } }[]>('GET', `/repos/${name}/branches`);
  const branches = listed
    .filter((branch) => branch.name !== 'main')
    .map(async (branch) => {
      const { files } = await gitea.filesAt(name, branch.name);
      return { name: branch.name, message: branch.commit.message, files };
    });
  const [pulls, { commit }] = await Promise.all([gitea.pullRequests(name), gitea.filesAt(name)]);
  return { ...repository, branches: await Promise.all(branches), pulls, head: commit };
}

async function restoreWork(gitea: Gitea, { name, branches, pulls }: SavedRepository): Promise<void> {
  for (const { name: branch, message, files } of branches) {
    const changes = Object.entries(files).map(async ([path, text]) => {
      const { sha } = await gitea.api<{ sha: string }>('GET', `/repos/${name}/contents/${path}`);
      return { operation: 'update', path, sha, content: Buffer.from(text).toString('base64') };
    });
    await gitea.api('POST', `/repos/${name}/contents`, {
      new_branch: branch,
      message,
      files: await Promise.all(changes),
    });
  }
  for (const { number, title, body, branch, base, state } of pulls) {
    await gitea.api('POST', `/repos/${name}/pulls`, { title, body, head: branch, base });
    if (state === 'merged') await gitea.merge(name, number);
    if (state === 'closed') await gitea.close(name, number);
  }
}

/** Returns the commits that `main` has this time, by the recorded ones. */
export async function restoreForge(
  { cluster, gitea, gitOps }: DeliveryStage,
  repositories: SavedRepository[],
): Promise<[string, string][]> {
  await Promise.all(repositories.map(({ name, files }) => gitea.createRepository(name, files)));
  await cluster.create(repositories.flatMap(({ objects }) => objects));
  for (const { manual } of repositories) if (manual) await gitOps.sync(manual);
  await Promise.all(repositories.map((repository) => restoreWork(gitea, repository)));
  await gitOps.reconcile();
  return Promise.all(repositories.map(async ({ name, head }) => [head, (await gitea.filesAt(name)).commit]));
}
