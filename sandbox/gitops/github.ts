import { generateKeyPairSync, randomBytes, verify } from 'node:crypto';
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

export interface GitHub extends StandIn {
  /** Installed on every repository. */
  app: { id: string; privateKey: string };
}

const APP_ID = '42';

const pullJson = (pull: StoredPull): object => ({
  id: pull.number,
  number: pull.number,
  html_url: pull.url,
  body: pull.body,
  state: pull.state === 'open' ? 'open' : 'closed',
  merged_at: pull.state === 'merged' ? '2026-01-01T00:00:00Z' : null,
  // Until the merge, this is a trial's.
  merge_commit_sha: pull.mergeCommit ?? 'f'.repeat(40),
  head: { ref: pull.branch, sha: pull.headCommit },
});

const ownerOf = (name: string): string => name.split('/')[0]!;

const repositoryJson = (name: string): object => ({
  id: 1,
  size: 1,
  html_url: `https://github.example/${name}`,
  full_name: name,
  default_branch: 'main',
  owner: { id: 1, login: ownerOf(name), html_url: `https://github.example/${ownerOf(name)}` },
});

function repositoryRoutes(repository: StandInRepository, { url, body }: Request, storage: string): Routes {
  const { folder, name } = repository;
  const pullOf = (number: string): StoredPull | undefined => repository.pulls[Number(number) - 1];
  const commitJson = async (sha: string): Promise<object> => ({
    sha,
    message: await repository.messageOf(sha),
    tree: { sha: await repository.git('rev-parse', `${sha}^{tree}`) },
  });
  const treeJson = async (sha: string): Promise<object> => {
    const entries = await entriesAt(folder, sha, url.searchParams.has('recursive') ? ['-r', '-t'] : []);
    const tree = entries.map(({ size, ...entry }) => (entry.type === 'blob' ? { ...entry, size } : entry));
    return { sha, truncated: false, tree };
  };
  const identity = ['-c', 'user.name=Unpend', '-c', 'user.email=unpend@example.com'];

  return {
    GET: () => ok(repositoryJson(name)),
    async 'GET /branches/(.+)'(branch) {
      const sha = await repository.headOf(branch);
      const isProtected = repository.protectedBranches.has(branch);
      return sha
        ? ok({ commit: { sha, html_url: url.href, commit: await commitJson(sha) }, protected: isProtected })
        : undefined;
    },
    async 'GET /commits'() {
      const query = url.searchParams;
      const log = await repository.log(query.get('sha')!, query.get('path'), Number(query.get('per_page') ?? 30));
      return ok(
        log.map(({ sha, name: by, date, parents }) => ({
          sha,
          html_url: url.href,
          commit: { author: { name: by, date }, committer: { name: by, date } },
          parents: parents
            .split(' ')
            .filter(Boolean)
            .map((one) => ({ sha: one, html_url: url.href })),
        })),
      );
    },
    async 'GET /commits/(.+)'(revision) {
      const sha = await repository.commitAt(revision);
      return sha ? ok({ sha, html_url: url.href, commit: await commitJson(sha) }) : refused(422);
    },
    'GET /git/commits/(\\w+)': async (sha) => ok({ ...(await commitJson(sha)), html_url: url.href }),
    'GET /git/trees/(\\w+)': async (sha) => ok(await treeJson(sha)),
    async 'GET /git/blobs/(\\w+)'(sha) {
      const bytes = await git(folder, ['cat-file', 'blob', sha]);
      return ok({ sha, size: bytes.length, content: bytes.toString('base64').replace(/.{60}/g, '$&\n') });
    },
    'GET /tarball/(\\w+)': (sha) => ({ status: 302, headers: { location: `${storage}/${name}/${sha}` } }),
    async 'POST /git/trees'() {
      const { base_tree, tree } = body as { base_tree: string; tree: Record<'path' | 'mode' | 'content', string>[] };
      const base = await repository.git(...identity, 'commit-tree', base_tree, '-m', 'Base');
      const files = tree.map(({ path, mode, content }) => [
        path,
        mode === '100755' ? { executable: content } : content,
      ]);
      const draft = await writeCommit(folder, [base], 'Draft', Object.fromEntries(files));
      return created(await treeJson(await repository.git('rev-parse', `${draft}^{tree}`)));
    },
    async 'POST /git/commits'() {
      const { message, tree, parents } = body as { message: string; tree: string; parents: string[] };
      const from = parents.flatMap((parent) => ['-p', parent]);
      const sha = await repository.git(...identity, 'commit-tree', tree, ...from, '-m', message);
      return created({ ...(await commitJson(sha)), html_url: url.href });
    },
    async 'POST /git/refs'() {
      const { ref, sha } = body as { ref?: string; sha: string };
      return ref && (await repository.createRef(ref, sha)) ? created({ ref }) : refused(422);
    },
    'GET /pulls'() {
      const [owner, branch = ''] = url.searchParams.get('head')!.split(':');
      const pulls = owner === ownerOf(name) ? repository.from(branch, url.searchParams.get('base')) : [];
      const isShown = ({ state }: StoredPull): boolean => state === 'open' || url.searchParams.get('state') === 'all';
      return paged(url, pulls.filter(isShown).map(pullJson));
    },
    async 'POST /pulls'() {
      const { head, ...rest } = body as Record<'head' | 'base' | 'title' | 'body', string>;
      const pull = await repository.open({ branch: head, ...rest });
      return pull ? created(pullJson(pull)) : refused(422);
    },
    'GET /pulls/(\\d+)': (number) => pullOf(number) && ok(pullJson(pullOf(number)!)),
    'GET /issues/(\\d+)/comments': (number) =>
      paged(
        url,
        pullOf(number)!.comments.map((text, id) => ({ id, html_url: url.href, body: text })),
      ),
    'POST /issues/(\\d+)/comments': (number) =>
      created({ id: pullOf(number)!.comments.push((body as { body: string }).body), html_url: url.href }),
    async 'GET /compare/(\\w+)\\.\\.\\.(\\w+)'(base, head) {
      if (!(await repository.commitAt(base)) || !(await repository.commitAt(head))) return undefined;
      const behind_by = Number(await repository.git('rev-list', '--count', `${head}..${base}`));
      return ok({ behind_by, html_url: url.href });
    },
  };
}

/** The part of GitHub Enterprise Server's API that the bot uses, with only the fields that it reads. */
export async function startGitHub(): Promise<GitHub> {
  const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const grants = new Map<string, { repositories?: string[]; permissions: Record<string, string> }>();

  function isApp(token = ''): boolean {
    const [header, claims = '', signature = ''] = token.split('.');
    if (!verify('sha256', Buffer.from(`${header}.${claims}`), publicKey, Buffer.from(signature, 'base64url')))
      return false;
    const { iss, iat, exp } = JSON.parse(Buffer.from(claims, 'base64url').toString());
    const now = Date.now() / 1000;
    return String(iss) === APP_ID && iat <= now && exp > now && exp <= now + 600;
  }

  // Archives come from another origin, which must not be sent the token.
  const storage = await startStandIn('', async ({ url, token }) => {
    const [, name, sha] = /^\/(.+)\/(\w+)$/.exec(url.pathname)!;
    return token ? refused(500) : ok(await forge.repositories.get(name!)!.archive(sha!));
  });

  const forge: StandIn = await startStandIn('pull', async (request, { repositories, token, readOnlyToken }) => {
    const { method, url, body } = request;
    if (!url.pathname.startsWith('/api/v3/')) return refused(404);
    const path = url.pathname.slice('/api/v3'.length);
    if (isApp(request.token)) {
      const routes: Routes = {
        'GET /app/installations': () => paged(url, [{ id: 7, html_url: url.href }]),
        'GET /repos/(.+)/installation': (name) => repositories.get(name) && ok({ id: 7, html_url: url.href }),
        'POST /app/installations/7/access_tokens'() {
          const granted = `ghs_${randomBytes(16).toString('hex')}`;
          grants.set(granted, body as { permissions: {} });
          return created({ token: granted });
        },
      };
      return route(routes, method, path);
    }

    const grant = grants.get(request.token ?? '');
    if (!grant && request.token !== token && request.token !== readOnlyToken) return refused(401);
    const all = [...repositories.keys()].map(repositoryJson);
    if (path === (grant ? '/installation/repositories' : '/user/repos'))
      return grant ? ok({ repositories: all }) : paged(url, all);

    const [, owner, name = '', rest = ''] = /^\/repos\/([^/]+)\/([^/]+)(.*)$/.exec(path) ?? [];
    const repository = repositories.get(`${owner}/${name}`);
    if (!repository || grant?.repositories?.includes(name) === false) return refused(404);
    const right = rest.startsWith('/git/') ? 'contents' : 'pull_requests';
    if (method !== 'GET' && request.token !== token && grant?.permissions[right] !== 'write') return refused(403);
    return route(repositoryRoutes(repository, request, storage.url), method, rest);
  });

  return {
    ...forge,
    app: { id: APP_ID, privateKey: privateKey.export({ type: 'pkcs1', format: 'pem' }).toString() },
    stop: async () => {
      await Promise.all([forge.stop(), storage.stop()]);
    },
  };
}
