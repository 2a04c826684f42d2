import { entriesAt, git, writeCommit } from './bare-git.js';
import type { StandInRepository, StoredPull } from './stand-in-repository.js';
import {
  created,
  ok,
  paged,
  refused,
  type Request,
  route,
  type Routes,
  type StandIn,
  startStandIn,
} from './stand-in.js';

const mergeRequestJson = (pull: StoredPull): object => ({
  iid: pull.number,
  web_url: pull.url,
  state: pull.state === 'open' ? 'opened' : pull.state,
  sha: pull.headCommit,
  merge_commit_sha: null,
  squash_commit_sha: pull.mergeCommit ?? null,
  source_project_id: 1,
  target_project_id: 1,
});

interface NewCommit {
  branch: string;
  start_sha: string;
  commit_message: string;
  actions: { action: string; file_path: string; content: string; encoding?: 'base64' }[];
}

function projectRoutes(repository: StandInRepository, { url, headers, body }: Request): Routes {
  const { folder } = repository;
  const query = url.searchParams;
  const pullOf = (number: string): StoredPull | undefined => repository.pulls[Number(number) - 1];
  /** GitLab obeys quick actions in a description or a note, and one is enough to show it. */
  const obey = (pull: StoredPull, text: string): void => {
    if (/^\/close\b/m.test(text)) pull.state = 'closed';
  };

  return {
    GET: () =>
      ok({ default_branch: 'main', permissions: { project_access: { access_level: 30 }, group_access: null } }),
    async 'GET /repository/branches/([^/]+)'(branch) {
      const id = await repository.headOf(branch);
      const isProtected = repository.protectedBranches.has(branch);
      return id ? ok({ commit: { id, message: await repository.messageOf(id) }, protected: isProtected }) : undefined;
    },
    async 'GET /repository/commits'() {
      const log = await repository.log(query.get('ref_name')!, query.get('path'), Number(query.get('per_page') ?? 20));
      return ok(
        log.map(({ sha, name, date, parents }) => ({
          id: sha,
          author_name: name,
          committed_date: date,
          parent_ids: parents.split(' ').filter(Boolean),
        })),
      );
    },
    async 'GET /repository/commits/([^/]+)'(revision) {
      const id = await repository.commitAt(revision);
      return id ? ok({ id }) : undefined;
    },
    async 'GET /repository/tree'() {
      const entries = await entriesAt(folder, query.get('ref')!, query.get('recursive') ? ['-r', '-t'] : []);
      const items = entries.map(({ sha, type, path, mode }) => ({ id: sha, type, path, mode }));
      return paged(url, items, query.get('pagination') === 'keyset' ? 'page_token' : 'page');
    },
    'GET /repository/blobs/(\\w+)/raw': async (sha) => ok(await git(folder, ['cat-file', 'blob', sha])),
    'GET /repository/archive.tar.gz': async () =>
      headers['sec-fetch-mode'] === 'cors' ? refused(406) : ok(await repository.archive(query.get('sha')!)),
    'GET /repository/merge_base': () =>
      repository.git('merge-base', ...query.getAll('refs[]')).then(
        (id) => ok({ id }),
        () => refused(400),
      ),
    async 'POST /repository/commits'() {
      const { branch, start_sha, commit_message, actions } = body as NewCommit;
      const existing = new Set((await entriesAt(folder, start_sha)).map(({ path }) => path));
      if (actions.some(({ action, file_path }) => existing.has(file_path) !== (action === 'update')))
        return refused(400);
      const files = actions.map(({ file_path, content, encoding }) => [file_path, Buffer.from(content, encoding)]);
      const id = await writeCommit(folder, [start_sha], commit_message, Object.fromEntries(files));
      return (await repository.createRef(`refs/heads/${branch}`, id)) ? created({ id }) : refused(400);
    },
    'GET /merge_requests': () =>
      paged(url, repository.from(query.get('source_branch'), query.get('target_branch')).map(mergeRequestJson)),
    async 'POST /merge_requests'() {
      const sent = body as Record<'source_branch' | 'target_branch' | 'title' | 'description', string>;
      const { source_branch: branch, target_branch: base, title, description } = sent;
      if (!branch || !base || !title) return refused(400);
      const pull = await repository.open({ branch, base, title, body: description });
      if (pull) obey(pull, description);
      return pull ? created(mergeRequestJson(pull)) : refused(409);
    },
    'GET /merge_requests/(\\d+)': (number) => pullOf(number) && ok(mergeRequestJson(pullOf(number)!)),
    'GET /merge_requests/(\\d+)/notes': (number) =>
      paged(
        url,
        pullOf(number)!.comments.map((text) => ({ body: text })),
      ),
    'POST /merge_requests/(\\d+)/notes'(number) {
      const note = body as { body: string };
      obey(pullOf(number)!, note.body);
      return created({ id: pullOf(number)!.comments.push(note.body), ...note });
    },
  };
}

/** The part of GitLab's API that the bot uses, with only the fields that it reads. */
export const startGitLab = (): Promise<StandIn> =>
  startStandIn('-/merge_requests', async (request, { repositories, token, readOnlyToken }) => {
    const { method, url } = request;
    if (request.token !== token && request.token !== readOnlyToken) return refused(401);
    if (method !== 'GET' && request.token !== token) return refused(403);
    if (url.pathname === '/api/v4/projects')
      return paged(
        url,
        Array.from(repositories.keys(), (name) => ({ path_with_namespace: name })),
      );
    const [, id = '', rest = ''] = /^\/api\/v4\/projects\/([^/]+)(.*)$/.exec(url.pathname) ?? [];
    const repository = repositories.get(decodeURIComponent(id));
    return repository ? route(projectRoutes(repository, request), method, rest) : refused(404);
  });
