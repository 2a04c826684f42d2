import { expect, test } from '@jest/globals';
import { CHANNELS, textOf } from '../../sandbox/slack/index.js';
import { lengthOf, wholeAlerts, type PastAlert } from '../../src/report/past-alert.js';
import { claim, deployment, node, pod, volume } from '../support/objects.js';
import { MINUTE } from '../support/records.js';
import { Rig } from '../support/rig.js';
import { describeWithServers } from '../support/servers.js';

test('spells that overlap count once, and one that was stored again has its ending', () => {
  const spell = (since: number, resolvedAt: number, endedBy?: 'room'): PastAlert => ({
    id: 'a',
    cluster: 'lab',
    workloads: [],
    since,
    resolvedAt,
    endedBy,
  });
  const alerts = wholeAlerts([spell(50, 60), spell(0, 10), spell(5, 20), spell(50, 60, 'room')]);
  expect(alerts).toMatchObject([{ since: 0, resolvedAt: 60, endedBy: 'room' }]);
  expect([lengthOf(alerts[0]), alerts[0].spells!.length]).toEqual([30, 2]);
});

describeWithServers('a past alert', (servers) => {
  const rig = new Rig(servers);
  async function privately(text: string) {
    await rig.ask(text);
    return rig.slack.privateMessages().at(-1)!;
  }
  const minutesOf = (alert: PastAlert) => Math.floor(lengthOf(alert) / MINUTE);

  test('that reopened has the time of all its spells, what ended the last, and a link to its thread', async () => {
    rig.cluster.put(node('a', { cordoned: true }), pod('api'));
    await rig.pass(60 * MINUTE, 30);
    rig.cluster.remove('api');
    await rig.pass(4 * MINUTE, 16);
    rig.cluster.put(pod('api'));
    await rig.pass(10 * MINUTE);
    const [alert, ...others] = rig.threads();
    await rig.click(alert, 'recheck');
    await rig.click(alert, 'approve');
    rig.cluster.put(node('a'));
    rig.cluster.schedule('api', 'a');
    await rig.settle();

    // The first spell ended before this period began.
    const past: PastAlert[] = await rig.bot.store.pastAlerts(rig.clock.now() - 5 * MINUTE);
    expect([others, past.map(minutesOf)]).toEqual([[], [70]]);
    const reply = await privately('incidents');
    expect(textOf(reply)).toMatch(/1 alert has ended[^]*1 h 1\d min, in 2 spells\nA fix approved by/);
    const link = { type: 'link', url: await rig.bot.slack.linkTo(CHANNELS.alerts, alert.head.ts), text: 'Thread' };
    expect(JSON.stringify(reply.blocks)).toContain(JSON.stringify(link));
    expect(textOf(await privately('incidents --lang zh'))).toMatch(/共发生 2 次\n ?批准的修复\n消息列/);
  });

  test('that is back within a minute says so, and its break is not told as waiting', async () => {
    rig.cluster.put(node('a', { cordoned: true }));
    rig.cluster.deploy(deployment('api'));
    await rig.pass(10 * MINUTE, 40);
    const removePods = () => rig.cluster.remove(...rig.cluster.all('Pod').map(({ metadata }) => metadata.name));
    removePods();
    await rig.pass(MINUTE / 2);
    const backAt = rig.clock.now();
    rig.cluster.deploy(deployment('api'));
    await rig.pass(MINUTE / 2);
    const [incident] = (await rig.bot.store.incidents.all()).values();
    expect([incident.resolvedAt, incident.since]).toEqual([undefined, backAt]);
    expect(textOf(await privately('incidents'))).toContain('Pending again now');
    removePods();
    await rig.settle();
    expect(textOf(await privately('incidents'))).toMatch(/in 2 spells\nPods deleted/);
  });

  test('is kept for each workload of a digest, with its own time and ending', async () => {
    const names = ['a', 'b', 'c', 'd', 'e', 'f'].map((letter) => `app-${letter}`);
    rig.cluster.put(node('one'), ...names.map((name) => pod(name, { claims: [`${name}-data`] })));
    await rig.pass(10 * MINUTE, 20);
    const { members } = [...(await rig.bot.store.incidents.all()).values()].find(({ kind }) => kind === 'digest');
    const [first, second, third] = members.map(({ subject }: any) => subject.name);
    const past = async () =>
      (await rig.bot.store.pastAlerts(0)).map((alert: PastAlert) => [
        alert.workloads.map(({ name }) => name),
        minutesOf(alert),
        alert.endedBy,
      ]);

    rig.cluster.remove(first);
    await rig.pass(10 * MINUTE, 20);
    expect(await past()).toEqual([[[first], 10, 'deletion']]);
    rig.cluster.schedule(second, 'one');
    await rig.pass(10 * MINUTE, 20);
    rig.cluster.remove(third);
    await rig.settle();
    await rig.repeatJobs();
    expect(await past()).toEqual([
      [[third], 30, 'deletion'],
      [[second], 20, 'room'],
      [[first], 10, 'deletion'],
    ]);
    expect(textOf(await privately('incidents')).match(/^Thread$/gm)).toHaveLength(3);
  });

  const running = (name: string, nodeName: string) =>
    pod(name, { nodeName, status: { phase: 'Running', startTime: new Date(rig.clock.now()).toISOString() } });
  const MIXED = /no longer Pending[^]*No single fix ended it/;

  /** Six pods, each of which waits for a cordoned node of its own. Returns the three that share a digest. */
  async function digestOfThree() {
    for (const name of ['ant', 'bee', 'cat', 'dog', 'eel', 'fox'])
      rig.cluster.put(
        node(name, { cordoned: true, labels: { for: name } }),
        pod(name, { nodeSelector: { for: name } }),
      );
    await rig.pass(5 * MINUTE, 20);
    const { members } = [...(await rig.bot.store.incidents.all()).values()].find(({ kind }) => kind === 'digest');
    const digest = rig.threads().find(({ head }) => textOf(head).includes('3 '))!;
    return { digest, names: members.map(({ subject }: any) => subject.name) as string[] };
  }
  async function end(name: string, by: string) {
    if (by === 'fix') await rig.click(await rig.ask(name), 'approve');
    rig.cluster.put(node(name, { labels: { for: name } }), running(name, name));
    await rig.pass(MINUTE);
  }

  test.each([
    ['fix', 'room', 'room'],
    ['room', 'room', 'fix'],
    ['fix', 'fix', 'fix'],
  ])('a digest whose workloads end by %s, %s and %s credits no one fix', async (...ways) => {
    const { digest, names } = await digestOfThree();
    for (const [at, name] of names.entries()) await end(name, ways[at]);
    await rig.repeatJobs();
    expect(textOf(digest.head)).toMatch(MIXED);
    const past: PastAlert[] = await rig.bot.store.pastAlerts(0);
    expect(past.map(({ endedBy }) => endedBy).reverse()).toEqual(ways);
  });

  test('a digest that a fix and a merge end has the time at which each stopped waiting', async () => {
    const forge = await rig.addForge();
    const { sync } = await forge.manage(rig.cluster, deployment('web', { nodeSelector: { web: 'sdd' } }));
    rig.cluster.put(node('web', { labels: { web: 'ssd' } }), node('eel', { cordoned: true, labels: { for: 'eel' } }));
    rig.cluster.put(pod('eel', { nodeSelector: { for: 'eel' } }));
    // Those with more pods get the alerts of their own.
    for (const name of ['ant', 'bee', 'cat'])
      rig.cluster.deploy(deployment(name, { replicas: 2, nodeSelector: { [name]: 'none' } }));
    await rig.pass(3 * MINUTE, 12);
    const digest = rig.threads().find(({ head }) => textOf(head).includes('2 more'))!;
    await rig.click(await rig.ask('web'), 'pull-request');
    await end('eel', 'fix');
    await forge.github.merge('acme/web', 1);
    await sync({ on: 'web' });
    await rig.pass(1000, 1);
    const endedAt = rig.clock.now();
    await rig.pass(MINUTE, 12);
    expect(textOf(digest.head)).toMatch(MIXED);
    expect(await rig.bot.store.pastAlerts(0)).toMatchObject([
      { endedBy: 'pull-request', resolvedAt: endedAt },
      { endedBy: 'fix' },
    ]);
  });

  test.each(['has left the digest', 'is still named in it'])(
    'a workload that %s is listed as soon as it stops waiting, with that time',
    async (how) => {
      const { names } = await digestOfThree();
      const [first] = names;
      const starting = (name: string) => pod(name, { nodeName: name, status: { phase: 'Pending' } });
      rig.cluster.put(...(how === 'has left the digest' ? [first] : names).map(starting));
      await rig.pass(20_000, 4);
      rig.cluster.put(running(first, first));
      await rig.pass(1000, 1);
      const endedAt = rig.clock.now();
      const ends = async () => (await rig.bot.store.pastAlerts(0)).map(({ resolvedAt }: PastAlert) => resolvedAt);
      expect(await ends()).toEqual([endedAt]);
      await rig.pass(20_000, 4);
      for (const name of names.slice(1)) await end(name, 'room');
      expect((await ends()).slice(2)).toEqual([endedAt]);
    },
  );

  test('a shared alert does not credit its fix for a workload that had gone before', async () => {
    rig.cluster.put(node('a', { cordoned: true }), pod('api'), pod('web'));
    await rig.settle();
    rig.cluster.remove('web');
    await rig.settle();
    await rig.click(rig.threads()[0], 'approve');
    rig.cluster.put(node('a'), running('api', 'a'));
    await rig.settle();
    expect(textOf(rig.threads()[0].head)).toMatch(MIXED);
    expect(textOf(await privately('incidents'))).toContain('Different changes');
  });

  test('a shared alert credits the fix that let all in, though one has finished before the last starts', async () => {
    rig.cluster.put(node('a', { cordoned: true }), pod('api'), pod('web'));
    await rig.settle();
    await rig.click(rig.threads()[0], 'approve');
    rig.cluster.put(node('a'), running('web', 'a'));
    await rig.pass(4000, 2);
    rig.cluster.remove('web');
    rig.cluster.put(running('api', 'a'));
    await rig.settle();
    expect(textOf(rig.threads()[0].head)).toMatch(/2 workloads[^]*It ended after the fix that/);
  });

  test('the history says which node a chosen label went on', async () => {
    rig.cluster.put(
      node('one'),
      node('two'),
      pod('db', { claims: ['data'] }),
      claim('data', { volumeName: 'pv', status: { phase: 'Bound' } }),
      volume('pv', { needs: 'data In here' }),
    );
    const thread = await rig.ask('db');
    const { action_id: action, value } = thread.buttons('approve').find(({ label }: any) => label.includes('two'))!;
    await rig.request({ type: 'click', action, value });
    expect(textOf(await privately('history'))).toMatch(
      /the node that holds the data[^]*`two` was labelled `data=here`/,
    );
  });
});
