import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { startRunbook, type LocalRunbook } from '../../sandbox/runbook.js';
import { CHANNELS, textOf } from '../../sandbox/slack/index.js';
import { apply } from '../../src/bot/approvals/apply.js';
import { running } from '../support/forecasts.js';
import { claim, deployment, node, pod, storageClass, volume, workload } from '../support/objects.js';
import { SECOND } from '../support/records.js';
import { Rig } from '../support/rig.js';
import { describeWithServers } from '../support/servers.js';

const MINUTE = 60 * SECOND;
const ALREADY = /a fix that was approved earlier already makes a place/;
const labels = { pool: 'general' };
const worker = (name: string, options = {}) => node(name, { labels, ...options });
const starting = (name: string) =>
  worker(name, { taints: ['node.kubernetes.io/not-ready'], conditions: [{ type: 'Ready', status: 'False' }] });
const FULL = [worker('old'), pod('filler', { nodeName: 'old', requests: { cpu: '4' } })];
/** Each pod needs a whole node, and waits where it is given none. */
const app = (nodes: (string | undefined)[], name = 'api') =>
  running(deployment(name, { replicas: nodes.length, requests: { cpu: '3' } }), nodes as string[]).map((one) =>
    one.kind === 'Pod' ? { ...one, status: undefined } : one,
  );
const waiting = (replicas: number, name?: string) => app(Array(replicas).fill(undefined), name);

describeWithServers('one remedy happens once', (servers) => {
  const rig = new Rig(servers);
  let runbook: LocalRunbook;
  const keys = () => runbook.requests.map(({ idempotencyKey }) => idempotencyKey);
  const counts = () => runbook.requests.map(({ addNodes }) => addNodes[0].count);
  const buy = async (name = 'api') => {
    const thread = await rig.ask(name);
    await rig.click(thread, 'runbook');
    return thread;
  };

  beforeAll(async () => {
    runbook = Object.assign(await startRunbook(undefined as any), { addsNodes: false });
    process.env.GROW_SECRET = runbook.secret;
  });
  beforeEach(() => {
    Object.assign(runbook, { requests: [], reply: 202 });
    rig.start(`runbooks: [{name: grow, url: "${runbook.url}", secretEnv: GROW_SECRET, pools: [general], maxNodes: 5}]`);
  });
  afterAll(() => runbook?.stop());

  describe('a second approval', () => {
    /** One thread offers to uncordon `a`, and another to remove the taint of `b`. */
    async function twoOffers(objects: object[]) {
      rig.cluster.put(node('b', { taints: ['x'] }), ...objects);
      const second = await rig.ask('api', CHANNELS.team);
      const offered = second.detail;
      rig.cluster.put(node('a', { cordoned: true }));
      return { first: await rig.ask('api'), second, approveSecond: () => rig.click(offered, 'approve') };
    }

    test('labels no second node for one volume, though the cache has not heard of the first', async () => {
      rig.cluster.put(
        node('a'),
        node('b'),
        storageClass('local', {
          provisioner: 'kubernetes.io/no-provisioner',
          volumeBindingMode: 'WaitForFirstConsumer',
        }),
        volume('pv', { needs: 'data In here', storageClassName: 'local', status: { phase: 'Available' } }),
        claim('data', { storageClassName: 'local' }),
        pod('api', { claims: ['data'] }),
      );
      const thread = await rig.ask('api');
      const offered = thread.detail;
      const [, forB] = thread.buttons('approve');
      await rig.click(offered, 'approve');
      rig.cluster.putUnwatched(node('a', { labels: { data: 'here' } }));
      await rig.click(offered, forB.action_id);
      expect([rig.cluster.writes, thread.text]).toEqual([['a'], expect.stringMatching(ALREADY)]);
    });

    test('waits for the lock while the first is being written', async () => {
      const { first, second, approveSecond } = await twoOffers(waiting(1));
      rig.cluster.onWrite = async () => {
        rig.cluster.onWrite = undefined;
        await approveSecond();
        rig.cluster.putUnwatched(node('a'));
      };
      await rig.click(first, 'approve');
      await rig.pass(4 * SECOND);
      expect([rig.cluster.writes, second.text]).toEqual([['a'], expect.stringMatching(ALREADY)]);
    });

    test('waits to learn what came of a first whose worker died', async () => {
      const { first, second, approveSecond } = await twoOffers(waiting(1));
      rig.cluster.losesAnswers = true;
      await expect(rig.click(first, 'approve')).rejects.toThrow('socket hang up');
      const { offer } = (await rig.bot.store.readAudit()).at(-1);
      await approveSecond();
      expect(rig.cluster.writes).toEqual(['a']);
      rig.cluster.putUnwatched(node('a'));
      await apply(rig.bot, offer);
      await rig.pass(4 * SECOND);
      expect([rig.cluster.writes, second.text]).toEqual([['a'], expect.stringMatching(ALREADY)]);
    });

    test.each([0, 1])('goes through for the pod that the first left, when that placed pod %d', async (placed) => {
      const { first, approveSecond } = await twoOffers(waiting(2));
      await rig.click(first, 'approve');
      rig.cluster.putUnwatched(node('a'));
      await approveSecond();
      expect(rig.cluster.writes).toEqual(['a']);
      rig.cluster.put(...app([undefined, undefined].with(placed, 'a' as any)));
      await rig.pass(4 * SECOND);
      expect(rig.cluster.writes).toEqual(['a', 'b']);
    });

    test.each([
      ['runbook', 'approve', [], 1],
      ['approve', 'runbook', ['a'], 0],
    ])('is declined after %s, where it is %s', async (one, other, writes, calls) => {
      rig.cluster.put(...FULL, ...waiting(1));
      const buying = await rig.ask('api');
      const allocatable = { cpu: '5' };
      rig.cluster.put(node('a', { cordoned: true, allocatable }));
      const opening = await rig.ask('api', CHANNELS.team);
      const [first, second] = one === 'runbook' ? [buying, opening] : [opening, buying];
      await rig.click(first, one);
      if (one === 'approve') rig.cluster.putUnwatched(node('a', { allocatable }));
      await rig.click(second, other);
      expect([rig.cluster.writes, keys().length, second.text]).toEqual([writes, calls, expect.stringMatching(ALREADY)]);
    });

    test("is declined for any workload that an alert's runbook call was for", async () => {
      rig.cluster.put(...FULL, ...waiting(1, 'web'));
      await rig.pass(SECOND);
      rig.cluster.put(...waiting(1));
      await rig.settle();
      await rig.click(rig.threads()[0], 'runbook');
      rig.cluster.put(node('a', { cordoned: true }));
      const thread = await rig.ask('web');
      await rig.click(thread, 'approve');
      expect([counts(), rig.cluster.writes, thread.text]).toEqual([[2], [], expect.stringMatching(ALREADY)]);
    });
  });

  describe('nodes that are starting', () => {
    test.each(['question', 'alert'])('are waited for in a %s, until they are overdue', async (kind) => {
      rig.cluster.put(...FULL, ...waiting(2));
      await rig.settle();
      const thread = kind === 'alert' ? rig.threads()[0] : await rig.ask('api');
      await rig.click(thread, 'runbook');
      rig.cluster.put(starting('new-1'), starting('new-2'));
      await rig.pass(14 * MINUTE, 14);
      expect(textOf(thread.head)).toContain('2 new nodes are on their way');
      expect([thread.buttons('runbook'), thread.text]).toEqual([[], expect.not.stringMatching(/Repair/)]);
      await rig.pass(2 * MINUTE);
      expect(textOf(thread.detail)).toContain('Repair the node');
    });

    test('leave only the rest to be bought for the other workloads of an alert', async () => {
      rig.cluster.put(...FULL, ...waiting(1), ...waiting(2, 'web'));
      await rig.pass(30 * MINUTE);
      rig.cluster.put(starting('new-1'));
      await rig.settle();
      expect(textOf(rig.threads()[0].head)).toMatch(/2 workloads[^]*on its way/);
      await rig.click(rig.threads()[0], 'runbook');
      expect(counts()).toEqual([2]);
    });
  });

  describe("the report on a runbook's nodes", () => {
    test("counts the pods of all of an alert's workloads, as the offer did", async () => {
      rig.cluster.put(...FULL, ...waiting(1), ...waiting(2, 'web'));
      await rig.settle();
      expect(rig.threads()[0].text).toContain('schedules 3 of 3 pods');
      await rig.click(rig.threads()[0], 'runbook');
      rig.cluster.put(worker('new-1'), worker('new-2'), ...app(['new-1', 'new-2'], 'web'));
      await rig.pass(MINUTE);
      expect(rig.threads()[0].text).toMatch(/2 of 3 pods found a place/);
    });

    test('is like that on a node fix, which an alert also offers for all of its workloads', async () => {
      rig.cluster.put(node('a', { cordoned: true, allocatable: { cpu: '6' } }), ...waiting(1), ...waiting(2, 'web'));
      await rig.settle();
      expect(rig.threads()[0].text).toContain('2 of 3 pods');
      await rig.click(rig.threads()[0], 'approve');
      rig.cluster.put(...app(['a', 'a'], 'web'));
      await rig.pass(MINUTE);
      expect(rig.threads()[0].text).toMatch(/2 of 3 pods found a place/);
    });

    test('counts the replicas that a StatefulSet makes later, as the offer did', async () => {
      const db = (nodes: any[]) =>
        running(workload('StatefulSet', 'db', { replicas: 2, requests: { cpu: '3' } }), nodes).map((one) =>
          one.kind === 'Pod' && !one.spec.nodeName ? { ...one, status: undefined } : one,
        );
      rig.cluster.put(...FULL, ...db([undefined]));
      const thread = await buy('db');
      expect([counts(), thread.text]).toEqual([[2], expect.stringContaining('schedules 2 of 2 pods')]);
      rig.cluster.put(worker('new-1'), worker('new-2'), ...db(['new-1', 'new-2']));
      await rig.pass(MINUTE);
      expect(thread.text).toContain('All 2 pods were scheduled');
    });

    test('names beforehand a workload that is ahead', async () => {
      rig.cluster.put(...FULL, ...waiting(1, 'web'));
      await rig.pass(SECOND);
      rig.cluster.put(...waiting(1));
      const thread = await buy();
      expect([counts(), thread.text]).toEqual([[2], expect.stringContaining('includes room for `web`')]);
    });

    test('says who took them', async () => {
      rig.cluster.put(...FULL, ...waiting(1));
      const thread = await buy();
      rig.cluster.put(worker('new-1'), ...app(['new-1'], 'web'));
      await rig.pass(MINUTE);
      expect(thread.text).toMatch(/node has joined\. The scheduler gave room there to `web`\. .* not placed any/);
    });
  });

  describe("a runbook's request", () => {
    beforeEach(() => rig.cluster.put(...FULL, ...waiting(2)));

    test('keeps its key when Redis is emptied', async () => {
      await buy();
      await rig.bot.store.redis.flushall();
      await buy();
      expect(keys()).toEqual([keys()[0], keys()[0]]);
    });

    test('is not followed by one for the rest when Redis is emptied while its nodes come', async () => {
      await buy();
      await rig.bot.store.redis.flushall();
      rig.cluster.put(starting('new-1'));
      expect([(await buy()).text, counts()]).toEqual([expect.stringContaining('may yet come'), [2]]);
    });

    test('has a new key once the pool has grown and shrunk again, and for a later shortage', async () => {
      await buy();
      rig.cluster.put(starting('new-1'), starting('new-2'));
      await rig.pass(20 * SECOND);
      rig.cluster.remove('new-1', 'new-2');
      await buy();
      await rig.pass(20 * MINUTE);
      await rig.bot.store.redis.flushall();
      rig.cluster.put(
        ...waiting(2).map((one) => ({ ...one, metadata: { ...one.metadata, uid: `${one.metadata.name}'` } })),
      );
      await buy();
      expect(new Set(keys()).size).toBe(3);
    });

    test('that 0.3.0 made is repeated only under its key, even after a refusal', async () => {
      await buy();
      const { offers } = rig.bot.store;
      const offer = await offers.get((await rig.bot.store.readAudit()).at(-1).offer);
      await offers.set(offer.id, { ...offer, write: { ...offer.write, key: offer.id } });
      await buy();
      expect(keys()).toHaveLength(1);
      await rig.pass(20 * MINUTE);
      for (runbook.reply of [400, 202]) await buy();
      expect(keys().slice(1)).toEqual([offer.id, offer.id]);
    });

    test.each(['new-2', 'old'])(
      'for one more goes through when its nodes have joined and %s is reclaimed',
      async (lost) => {
        rig.cluster.put(...waiting(3));
        await buy();
        rig.cluster.put(worker('new-0'), worker('new-1'), worker('new-2'), ...app(['new-0', 'new-1', 'new-2']));
        await rig.pass(20 * SECOND);
        rig.cluster.remove(lost);
        rig.cluster.put(
          ...app(['new-0', 'new-1', lost === 'old' ? 'new-2' : undefined]),
          ...(lost === 'old' ? waiting(1, 'web') : []),
        );
        await buy(lost === 'old' ? 'web' : 'api');
        expect(counts()).toEqual([3, 1]);
      },
    );
  });
});
