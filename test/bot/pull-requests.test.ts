import { expect, jest, test } from '@jest/globals';
import { CHANNELS, textOf, USERS } from '../../sandbox/slack/index.js';
import { deployment, node } from '../support/objects.js';
import { SECOND } from '../support/records.js';
import { Rig } from '../support/rig.js';
import { describeWithServers } from '../support/servers.js';

describeWithServers('the life of a pull request', (servers) => {
  const rig = new Rig(servers);
  const lastWhisper = () => textOf(rig.slack.privateMessages().at(-1)!);

  /** A Deployment whose selector has a typo, with a node that only it wants. */
  async function managed(source?: 'flux-overlay' | 'values-file', pullRequests = {}) {
    const forge = await rig.addForge(pullRequests);
    rig.cluster.put(node('web', { labels: { web: 'ssd' } }));
    const web = deployment('web', { replicas: 2, nodeSelector: { web: 'sdd' } });
    return { github: forge.github, ...(await forge.manage(rig.cluster, web, source)) };
  }

  test('it is followed through a merge and a sync that each take hours', async () => {
    const { github, sync } = await managed();
    const thread = await rig.ask('web');
    await rig.click(thread, 'pull-request');
    await rig.pass(3 * 3600 * SECOND);
    expect(thread.text).toContain('waiting to be reviewed');
    await github.merge('acme/web', 1);
    await rig.pass(3 * 3600 * SECOND);
    expect(thread.text).toMatch(/It is merged(?! and synced)/);
    await sync({ on: 'web' });
    await rig.pass(600 * SECOND);
    expect(thread.text).toContain('It is merged and synced. 2 of 2 pods are Running.');
    expect(await github.pullRequests('acme/web')).toHaveLength(1);
  });

  test('it is not opened while another replica may be opening it', async () => {
    const { github } = await managed();
    const thread = await rig.ask('web');
    jest.spyOn(rig.bot.store, 'stillHolds').mockImplementation(async (lock: string) => !lock.startsWith('opening:'));
    await expect(rig.click(thread, 'pull-request')).rejects.toThrow('Another replica');
    expect(await github.pullRequests('acme/web')).toEqual([]);
  });

  test('the offer and the pull request name another workload that the edit reaches', async () => {
    const { github } = await managed('values-file');
    const { files } = await github.filesAt('acme/web');
    const twin = files['charts/app/templates/deployment.yaml'].replaceAll('{{ .Release.Name }}', 'twin');
    await github.commit('acme/web', 'main', { 'charts/app/templates/twin.yaml': twin });
    const thread = await rig.ask('web');
    expect(thread.text).toContain('the same key for `Deployment/twin`');
    await rig.click(thread, 'pull-request');
    expect((await github.pullRequests('acme/web'))[0].body).toContain('the same key for `Deployment/twin`');
  });

  test('a closed one stays closed until someone asks, its branch is left alone, and a needless one is told so', async () => {
    const { github } = await managed('flux-overlay', { anyoneMayOpen: true });
    const thread = await rig.ask('web');
    const offer = thread.detail;
    await rig.click(thread, 'pull-request', { user: USERS.outsider });
    expect(lastWhisper()).toContain('Only members of this workspace');
    await rig.click(thread, 'pull-request', { user: USERS.member });
    expect(thread.text).toContain('waiting to be reviewed');
    const [{ branch }] = await github.pullRequests('acme/web');
    const pushed = await github.commit('acme/web', branch, { 'NOTES.md': 'Mine\n' });
    await github.close('acme/web', 1);
    await rig.pass(30 * SECOND);
    expect(thread.text).toContain('It was closed without being merged');
    expect(thread.buttons('pull-request')).toEqual([]);
    await rig.click(offer, 'pull-request');
    expect(lastWhisper()).toContain('already has');

    await rig.click(thread, 'recheck');
    await rig.pass(30 * SECOND);
    await rig.click(offer, 'pull-request');
    expect(lastWhisper()).toContain('an earlier edit');
    await rig.click(thread, 'pull-request');
    expect(thread.text).toContain('`acme/web#2` was opened');
    expect((await github.pullRequests('acme/web')).map(({ state }) => state)).toEqual(['closed', 'open']);
    expect((await github.filesAt('acme/web', branch)).commit).toBe(pushed);
    await rig.ask('history');
    expect(lastWhisper()).toContain('Open pull requests: `acme/web#2`');

    rig.cluster.put(node('web', { labels: { web: 'sdd' } }));
    rig.cluster.schedule('web', 'web');
    await rig.pass(30 * SECOND);
    expect(thread.text).toContain('it may not be needed');
    expect(await github.comments('acme/web', 2)).toEqual([expect.stringContaining('no longer wait')]);
  });

  test('one that was not needed stays so while the pod of its own sync waits', async () => {
    const { github, sync } = await managed();
    const thread = await rig.ask('web');
    const [id] = (await rig.bot.store.incidents.all()).keys();
    await rig.pass(30 * SECOND);
    await rig.click(thread, 'pull-request');
    rig.cluster.put(node('web', { labels: { web: 'sdd' } }));
    rig.cluster.schedule('web', 'web');
    await rig.pass(30 * SECOND);
    await github.merge('acme/web', 1);
    await sync();
    await rig.pass(120 * SECOND);
    expect(await rig.bot.store.pullRequestsIn(id)).toMatchObject([{ isNeedless: true, syncedAt: expect.any(Number) }]);
  });

  test("a limited channel gets its own pull request, and loses it when the source becomes another team's", async () => {
    const { github } = await managed();
    rig.start(`channels: {${CHANNELS.team}: {namespaces: [default]}}`);
    const thread = await rig.ask('web', CHANNELS.team);
    const offer = thread.detail;
    const [application] = rig.cluster.all('Application');
    const movedWith = (namespaces: string[]) => ({
      ...application,
      spec: { ...application.spec, destination: { ...application.spec.destination, namespace: 'payments' } },
      status: {
        ...application.status,
        resources: namespaces.map((namespace) => ({ kind: 'Deployment', namespace, name: 'web' })),
      },
    });

    rig.cluster.put(movedWith(['payments', 'default']));
    await rig.click(offer, 'pull-request');
    expect(lastWhisper()).toContain('may not see where that workload is deployed from');
    rig.cluster.put(movedWith(['payments']));
    await rig.click(offer, 'pull-request');
    expect(lastWhisper()).toContain('does not list this object');
    await rig.click(thread, 'recheck');
    await rig.pass(30 * SECOND);
    expect([thread.buttons('pull-request'), thread.text]).toEqual([[], expect.not.stringContaining('acme/web')]);
    expect(await github.repositories.get('acme/web')!.git('branch', '--format=%(refname:short)')).toBe('main');
  });
});
