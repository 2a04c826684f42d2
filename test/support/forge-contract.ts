import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { fail, type ForgeProxy, loseAnswer, startForgeProxy } from '../../sandbox/gitops/forge-proxy.js';
import type { SandboxForge } from '../../sandbox/gitops/gitea.js';
import { firstOf, type ForgeSettings } from '../../src/gitops/forges/driver.js';
import { accountOf, forgesOf } from '../../src/gitops/forges/forges.js';

export interface Contender {
  sandbox: SandboxForge;
  settings: Pick<ForgeSettings, 'kind' | 'tokenEnv' | 'app'>;
  env: NodeJS.ProcessEnv;
  /** A credential that may only read. */
  readOnly: Pick<Contender, 'settings' | 'env'>;
}

const VALUES = '# 中文\r\nreplicas: 1\r\n';
const MANY = Object.fromEntries(Array.from({ length: 1050 }, (_, at) => [`many/${at}.yaml`, `n: ${at}\n`]));

/** What every forge must do. It is reached under a sub-path, on another port than its own. */
export function forgeContract(start: () => Promise<Contender>, name = 'acme/deploy') {
  let contender: Contender;
  let sandbox: SandboxForge;
  let proxy: ForgeProxy;
  const settings = (as: Contender['readOnly'] = contender) => ({
    ...as.settings,
    url: proxy.url,
    repositories: ['acme/*'],
  });
  const connect = (repository = name, as: Contender['readOnly'] = contender) =>
    forgesOf({ forges: [settings(as)] }, as.env)(`${proxy.url}/${repository}.git`);
  const sent = (pattern: RegExp) => proxy.requests.filter(({ method, path }) => pattern.test(`${method} ${path}`));
  const commitOn = async (branch: string, path = 'app/values.yaml') => ({
    branch,
    parent: (await sandbox.filesAt(name)).commit,
    message: `Change ${branch}\n\nBecause.`,
    file: { path, text: `${VALUES}by: ${branch}\r\n` },
  });
  const request = (branch: string) => ({ branch, base: 'main', title: 'A title', body: 'A body' });
  const LAST_STEP = /POST .*\/(contents|git\/refs|repository\/commits)$/;

  beforeAll(async () => {
    contender = await start();
    sandbox = contender.sandbox;
    proxy = await startForgeProxy(sandbox, { subPath: '/git' });
    await sandbox.createRepository(name, {
      'app/values.yaml': VALUES,
      'app/a #?中.yaml': 'odd',
      'run.sh': { executable: 'true\n' },
      empty: '',
      link: { link: '../../outside' },
      module: { submodule: 'a'.repeat(40) },
    });
  }, 120_000);
  afterEach(() => {
    proxy.heal();
    proxy.requests.length = 0;
  });
  afterAll(async () => {
    await proxy.stop();
    await sandbox.stop();
  });

  test("tells of a folder's latest commits, and reads the tree before one", async () => {
    const made = [];
    for (const path of ['log/a', 'log/b', 'elsewhere']) made.push(await sandbox.commit(name, 'log', { [path]: 'x' }));
    const { history } = await connect().tree('log');
    expect(await history!.commitsTo('log', 1)).toEqual([
      { id: made[1], parent: made[0], author: 'Reviewer', at: expect.closeTo(Date.now(), -6) },
    ]);
    expect((await history!.commitsTo('', 2)).map(({ id }) => id)).toEqual([made[2], made[1]]);
    const { sizes } = await history!.treeAt(made[0]);
    expect([sizes.has('log/a'), sizes.has('log/b')]).toEqual([true, false]);
  });

  test('reads files byte for byte, and never a link', async () => {
    const tree = await connect().tree();
    const { commit, files } = await sandbox.filesAt(name);
    expect(tree).toMatchObject({ commit, branch: 'main', links: new Set(['link', 'module']) });
    expect(await tree.readLinks!()).toEqual(new Map([['link', '../../outside']]));
    // GitLab lists no sizes.
    const sizeOf = (path: string) =>
      tree.sizes.get(path) === 0 ? 0 : Buffer.byteLength(files[path as keyof typeof files]);
    expect(tree.sizes).toEqual(new Map(Object.keys(files).map((path) => [path, sizeOf(path)])));
    const read = await tree.read([...tree.sizes.keys(), 'link', 'absent']);
    expect(Object.fromEntries([...read].map(([path, bytes]) => [path, String(bytes)]))).toEqual(files);
  });

  test('tells a branch from a tag, a commit, nothing, and a repository that it may not see', async () => {
    const { commit } = await sandbox.filesAt(name);
    await sandbox.tag(name, 'v1');
    const head = await sandbox.commit(name, 'env/prod', { new: 'x' });
    expect(await connect().tree('env/prod')).toMatchObject({ commit: head, branch: 'env/prod' });
    for (const pinned of ['v1', commit]) {
      const tree = await connect().tree(pinned);
      expect([tree.commit, tree.branch]).toEqual([commit, undefined]);
    }
    await expect(connect().tree('nothing')).rejects.toMatchObject({ reason: 'unreadable-input' });
    await expect(connect('acme/absent').tree('main')).rejects.toMatchObject({ reason: 'forbidden' });
  });

  test('reads a paged tree from one archive, and singly what the archive leaves out or changes', async () => {
    const files = { ...MANY, 'many/1.yaml': 'n: $Format:%H$\n' };
    const attributes = 'many/0.yaml export-ignore\nmany/1.yaml export-subst\n';
    await sandbox.createRepository('acme/many', { ...files, '.gitattributes': attributes });
    const forge = connect('acme/many');
    for (let round = 0; round < 2; round++) {
      const read = await (await forge.tree()).read(Object.keys(files));
      expect(Object.fromEntries([...read].map(([path, bytes]) => [path, String(bytes)]))).toEqual(files);
    }
    expect([sent(/archive|tarball/).length, sent(/\/blobs\//).length]).toEqual([1, 2]);
  });

  test('keeps all the YAML of an archive, so that a proof needs only one', async () => {
    const files = Object.fromEntries(Array.from({ length: 60 }, (_, at) => [`deploy/${at}.yaml`, `n: ${at}`]));
    await sandbox.createRepository('acme/mono', files);
    const tree = await connect('acme/mono').tree();
    const paths = Object.keys(files);
    expect([(await tree.read(paths.slice(0, 30))).size, (await tree.read(paths)).size]).toEqual([30, 60]);
    expect([sent(/archive|tarball/).length, sent(/\/blobs\//).length]).toEqual([1, 0]);
  });

  test('starts a branch at the given commit though the base has moved, and never moves one', async () => {
    const wanted = await commitOn('unpend/one');
    const before = await sandbox.filesAt(name);
    await sandbox.commit(name, 'main', { later: 'x' });
    const commit = await connect().createBranch(wanted);
    const made = { commit, files: { ...before.files, 'app/values.yaml': wanted.file.text } };
    expect(await sandbox.filesAt(name, 'unpend/one')).toEqual(made);
    expect(await connect().headOf('unpend/one')).toEqual({ commit, message: expect.stringContaining(wanted.message) });
    expect(await connect().headOf('unpend')).toBeUndefined();

    // Someone makes the branch just after the bot has looked.
    for (const isRace of [false, true]) {
      if (isRace) proxy.next(/GET .*branches\/unpend.*one$/, fail(404));
      expect(await connect().createBranch({ ...wanted, parent: commit!, file: { path: 'x', text: 'x' } })).toBe(
        undefined,
      );
      expect(await sandbox.filesAt(name, 'unpend/one')).toEqual(made);
    }
  });

  test('leaves no branch without its commit, and one commit after a lost answer', async () => {
    const wanted = await commitOn('unpend/two', 'app/new.yaml');
    proxy.next(LAST_STEP, fail());
    proxy.next(/^DELETE/, fail());
    await expect(connect().createBranch(wanted)).rejects.toMatchObject({ reason: 'unreachable' });
    expect(await connect().headOf(wanted.branch)).toBeUndefined();
    proxy.next(LAST_STEP, loseAnswer);
    expect(await connect().createBranch(wanted)).toBeUndefined();
    expect((await sandbox.filesAt(name, wanted.branch)).files['app/new.yaml']).toBe(wanted.file.text);
    expect((await sandbox.filesAt(name, `${wanted.branch}~1`)).commit).toBe(wanted.parent);
    await expect(sandbox.filesAt(name, `unpend/two-from-${wanted.parent.slice(0, 12)}`)).rejects.toThrow('no revision');
  });

  test('opens one pull request and comments once, through lost answers, and follows it to its merge', async () => {
    const forge = connect();
    const wanted = await commitOn('unpend/three');
    const headCommit = (await forge.createBranch(wanted))!;
    expect(await forge.findPullRequest(wanted.branch, 'main')).toBeUndefined();
    proxy.next(/POST .*(pulls|merge_requests)$/, loseAnswer);
    const opened = await forge.openPullRequest(request(wanted.branch));
    expect(await forge.openPullRequest(request(wanted.branch))).toEqual(opened);
    const [seen, ...others] = await sandbox.pullRequests(name);
    expect([seen, others]).toMatchObject([request(wanted.branch), []]);
    expect(opened).toEqual({ number: seen!.number, url: seen!.url, state: 'open', headCommit });

    proxy.next(/POST .*(comments|notes)$/, loseAnswer);
    await expect(forge.comment(opened.number, 'Hello', 'a')).rejects.toMatchObject({ reason: 'unreachable' });
    await forge.comment(opened.number, 'Hello', 'a');
    await forge.comment(opened.number, 'Again', 'a-->');
    expect(await sandbox.comments(name, opened.number)).toEqual([
      expect.stringMatching(/^Hello\n\n<!-- \S+ -->$/),
      expect.stringMatching(/^Again/),
    ]);

    expect(await forge.readPullRequest(opened.number)).toEqual(opened);
    await sandbox.merge(name, opened.number, 'squash');
    await sandbox.deleteBranch(name, wanted.branch);
    const { commit: mergeCommit } = await sandbox.filesAt(name);
    expect(await forge.readPullRequest(opened.number)).toEqual({ ...opened, state: 'merged', mergeCommit });
    expect(await forge.findPullRequest(wanted.branch, 'main')).toMatchObject({ state: 'merged', mergeCommit });

    const later = await sandbox.commit(name, 'main', { after: 'x' });
    const answers = [
      await forge.contains(later, mergeCommit),
      await forge.contains(mergeCommit, later),
      await forge.contains(later, headCommit),
      await forge.contains('b'.repeat(40), later),
    ];
    expect(answers).toEqual([true, false, false, false]);
  });

  test('finds the latest of several pull requests from a branch', async () => {
    const forge = connect();
    await forge.createBranch(await commitOn('unpend/four'));
    for (let round = 0; round < 2; round++) {
      const { number } = await forge.openPullRequest(request('unpend/four'));
      expect(await forge.findPullRequest('unpend/four', 'main')).toMatchObject({ number, state: 'open' });
      await sandbox.close(name, number);
      expect(await forge.findPullRequest('unpend/four', 'main')).toMatchObject({ number, state: 'closed' });
    }
    expect(await forge.findPullRequest('unpend/four', 'env/prod')).toBeUndefined();
  });

  test('knows its repositories and its rights, and whether a branch is protected', async () => {
    const account = accountOf(settings(), contender.env);
    const names = [];
    for await (const repository of account.repositories()) names.push(repository);
    expect(names).toContain(name);
    const stranger = accountOf(settings(contender.readOnly), { TOKEN: 'f'.repeat(40) });
    await expect(firstOf(stranger.repositories(), Boolean)).rejects.toMatchObject({ status: 401 });
    expect(await account.driverFor(name).mayWrite()).toBe(true);
    expect(await accountOf(settings(contender.readOnly), contender.readOnly.env).driverFor(name).mayWrite()).toBe(
      false,
    );
    await expect(connect(name, contender.readOnly).createBranch(await commitOn('no'))).rejects.toMatchObject({
      reason: 'forbidden',
      detail: new URL(proxy.url).host,
    });

    const driver = accountOf(settings(), contender.env).driverFor(name);
    expect((await driver.branch('main'))?.isProtected).toBe(false);
    await sandbox.protect(name);
    expect((await driver.branch('main'))?.isProtected).toBe(true);
  });
}
