import { expect, test } from '@jest/globals';
import { statusOf } from '../../sandbox/gitops/controller.js';
import { startGitea } from '../../sandbox/gitops/gitea.js';
import { layOut } from '../../sandbox/gitops/layouts.js';
import { renderingOf } from '../../sandbox/gitops/rendering.js';
import { textOf } from '../../sandbox/slack/index.js';
import { node, workload } from '../support/objects.js';
import { SECOND } from '../support/records.js';
import { toolsIn } from '../support/renders.js';
import { rollingOut, waitingFor } from '../support/revisions.js';
import { Rig } from '../support/rig.js';
import { describeWithServers } from '../support/servers.js';

const withContainer = (fields: object, more = {}, kind = 'Deployment') => {
  const made = workload(kind, 'api', { replicas: kind === 'StatefulSet' ? 2 : 1 });
  Object.assign(made.spec.template.spec, { containers: [{ name: 'main', image: 'api:v1', ...fields }], ...more });
  return made;
};

const NO_IMAGE = waitingFor('ImagePullBackOff', 'Back-off pulling image "api:v2": not found');
const NO_KEY = waitingFor('CreateContainerConfigError', "couldn't find key url in Secret default/db");
const INIT = { initContainers: [{ name: 'migrate', image: 'api:v1' }] };
const initStatus = (restartCount: number, state: object) => ({
  ...waitingFor('PodInitializing', ''),
  initContainerStatuses: [{ name: 'migrate', restartCount, state }],
});

describeWithServers('a revision that breaks a workload', (servers) => {
  const rig = new Rig(servers);

  test.each([
    ['a missing image', withContainer({ image: 'api:v2' }), NO_IMAGE, true],
    ['a missing key', withContainer({}), NO_KEY, true],
    ["a StatefulSet's missing key", withContainer({}, {}, 'StatefulSet'), NO_KEY, true],
    [
      'a failing init container',
      withContainer({}, INIT),
      initStatus(4, { waiting: { reason: 'CrashLoopBackOff' } }),
      true,
    ],
    ['too large a request', withContainer({ resources: { requests: { cpu: '400' } } }), undefined, true],
    ['a new init container that hangs', withContainer({}, INIT), initStatus(0, { running: {} }), true],
    ['an image that it did not change', withContainer({}), NO_IMAGE, false],
  ])('with %s has `rollout undo` on the first screen, if it is to blame', async (_name, newest, status, isToBlame) => {
    rig.cluster.put(node('a'), ...rollingOut(withContainer({}, {}, newest.kind), newest, 'a', status));
    await rig.pass(600 * SECOND, 1);
    const screen = textOf((await rig.ask('api')).detail);
    expect(screen.includes('rollout undo')).toBe(isToBlame);
  });

  test('is not blamed for an init container that only waits, and that the previous one had too', async () => {
    const [previous, newest] = [withContainer({}, INIT), withContainer({ image: 'api:v2' }, INIT)];
    rig.cluster.put(node('a'), ...rollingOut(previous, newest, 'a', initStatus(0, { running: {} })));
    await rig.pass(600 * SECOND, 1);
    const screen = textOf((await rig.ask('api')).detail);
    expect(screen).toContain('migrate');
    expect(screen).not.toContain('rollout undo');
  });

  test('is undone by a pull request on Gitea, which names the commit, and is followed to running pods', async () => {
    const gitea = await startGitea(servers);
    try {
      const forges = [{ kind: 'gitea', url: gitea.url, tokenEnv: 'FORGE_TOKEN', repositories: ['acme/*'] }];
      rig.start(JSON.stringify({ pullRequests: { forges } }), undefined, {
        FORGE_TOKEN: gitea.token,
        ...toolsIn(servers),
      });
      const good = withContainer({ env: [{ name: 'DB', value: 'hunter2' }] });
      const bad = withContainer({ env: [{ name: 'DB', valueFrom: { secretKeyRef: { name: 'db', key: 'url' } } }] });
      const [first, second] = [good, bad].map((one) =>
        layOut(one, { source: 'directory', url: `${gitea.url}/acme/api.git` }),
      );
      const {
        file,
        objects: [application],
      } = first;
      await gitea.createRepository('acme/api', first.files);
      const { sha } = await gitea.api<any>('GET', `/repos/acme/api/contents/${file}`);
      const content = Buffer.from(second.files[file].replace('level: info', 'level: debug')).toString('base64');
      const author = { name: '@channel #1 Ann', email: 'ann@example.com' };
      const { commit } = await gitea.api<any>('PUT', `/repos/acme/api/contents/${file}`, { sha, content, author });
      const sync = async () => {
        const rendering = await renderingOf(application, servers, {
          snapshotOf: () => gitea.filesAt('acme/api'),
        } as any);
        rig.cluster.put({ ...application, status: statusOf(application, rendering, rendering) });
        return rendering.objects.find(({ kind }) => kind === 'Deployment');
      };
      rig.cluster.put(node('a'), ...rollingOut(good, await sync(), 'a', NO_KEY));

      const thread = await rig.ask('api');
      expect(thread.text).toContain(`before commit \`${commit.sha.slice(0, 12)}\`, by \`@channel #1 Ann\``);
      expect(thread.text).not.toContain('rollout undo');
      await rig.click(thread, 'pull-request');
      const [{ branch, title, body }] = await gitea.pullRequests('acme/api');
      expect((await gitea.filesAt('acme/api', branch)).files[file]).toBe(
        first.files[file].replace('level: info', 'level: debug'),
      );
      expect([title, body]).toEqual([
        'Roll back: default/api',
        expect.stringContaining('`@\u2060channel #\u20601 Ann`'),
      ]);

      const { store } = rig.bot;
      const stored = JSON.stringify([thread.detail, body, await store.openPullRequests(), await store.readAudit()]);
      expect([stored.includes('"shortDiff"'), stored.includes('hunter2')]).toEqual([true, false]);

      await gitea.merge('acme/api', 1);
      await rig.pass(60 * SECOND);
      expect(thread.text).toContain('waiting for the Application `api` to sync');
      rig.cluster.deploy(await sync(), { on: 'a' });
      await rig.pass(600 * SECOND);
      expect(thread.text).toContain('It is merged and synced. 1 of 1 pod is Running.');
    } finally {
      await gitea.stop();
    }
  }, 120_000);
});
