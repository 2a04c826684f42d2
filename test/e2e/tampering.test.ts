import { expect, test } from '@jest/globals';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { fleetSettings } from '../../sandbox/fleet.js';
import { CHANNELS, TEAM, textOf, USERS } from '../../sandbox/slack/index.js';
import { eventually, until } from '../../sandbox/wait.js';
import { newId } from '../../src/common/ids.js';
import { formatPublicKey, newReceiverKeys, signingKey } from '../../src/config/keys.js';
import type { Click } from '../../src/queue/request.js';
import { signed } from '../../src/queue/signature.js';
import { Seal } from '../../src/store/seal.js';
import { prefixFor } from '../../src/store/store.js';
import { unpend } from '../support/cli.js';
import { Lab } from '../support/lab.js';
import { deployment, node } from '../support/objects.js';
import { describeWithServers } from '../support/servers.js';

const [RECEIVER, AGENT] = fleetSettings(2);
const PREFIX = prefixFor('prod');
const keyOf = (offerId: string) => `${PREFIX}:offer:${offerId}`;

describeWithServers('someone who can write to Redis, and holds the keys of another cluster', (servers) => {
  const lab = new Lab(servers);
  let redis: Redis;

  /** Prod is an agent. The receiver watches the same control plane under another name, which is all that it is for. */
  async function offered() {
    await lab.given(
      [
        node('a', { taints: ['maintenance'] }),
        node('b', { taints: ['other'], labels: { for: 'other' } }),
        deployment('app', { nodeSelector: { 'kubernetes.io/hostname': 'a' } }),
        deployment('other', { nodeSelector: { for: 'other' } }),
      ],
      2,
    );
    await lab.start({ ...RECEIVER, UNPEND_CLUSTER_NAME: 'dev' });
    const agent = await lab.addBot({ ...lab.env, ...AGENT, UNPEND_CLUSTER_NAME: 'prod' });
    redis = new Redis(lab.redis.url);
    lab.onCleanUp(async () => redis.disconnect());
    const thread = await lab.ask('app --cluster prod');
    return { agent, thread, id: thread.buttons('approve')[0].value! };
  }

  /** Queues a job for prod, and waits until it has been run. */
  async function run(data: { type: string; [field: string]: unknown }) {
    const queue = new Queue(data.type === 'click' ? 'people' : 'fixes', { connection: redis, prefix: PREFIX });
    const job = await queue.add(data.type, data);
    await eventually(async () => expect(await job.getState()).toBe('completed'));
  }

  const answerTo = async (click: Click) => textOf(await lab.whisperAfter(() => run(click)));
  const clickOn = (action: string, value: string, user: string = USERS.approver): Click => ({
    type: 'click',
    id: newId(),
    at: Date.now(),
    from: { user, team: TEAM.id, channel: CHANNELS.ops },
    cluster: 'prod',
    action,
    value,
  });
  /** The last click of that kind that the receiver really signed and passed on. */
  const overheard = (action: string) =>
    until(async () => {
      const jobs = await new Queue('people', { connection: redis, prefix: PREFIX }).getCompleted();
      return jobs.map(({ data }) => data as Click).find((data) => data.action === action && data.signature);
    });
  const writes = async () => [await lab.botWrites('a'), await lab.botWrites('b')];

  test('cannot make up a click, alter a real one, use an old one, or pass as a receiver', async () => {
    const { thread, id } = await offered();
    const otherId = (await lab.ask('other --cluster prod')).buttons('approve')[0].value!;
    await lab.whisperAfter(() => thread.click('approve', { user: USERS.member }));
    const byMember = await overheard('approve');
    await thread.click('reject');
    const rejection = await overheard('reject');

    const ownKey = signingKey.parse(newReceiverKeys().UNPEND_SIGNING_KEY);
    const [members] = await redis.keys('*:fleet:*:members');
    const prod = JSON.parse((await redis.hget(members, 'prod'))!);
    const posing = { isReceiver: true, signsWith: formatPublicKey(ownKey), clusterApprovers: [USERS.member] };
    await redis.hset(members, 'prod', JSON.stringify({ ...prod, ...posing }));
    await redis.set(members.replace(/members$/, 'version'), '"changed"');

    const forged = [
      clickOn('approve', otherId),
      signed(clickOn('approve', otherId), ownKey),
      { ...clickOn('approve', otherId), signature: rejection.signature },
      { ...byMember, from: rejection.from },
      { ...rejection, action: 'approve' },
      { ...rejection, value: otherId },
      { ...rejection, at: Date.now() },
      { ...rejection, id: newId() },
      { ...rejection, from: { ...rejection.from, channel: CHANNELS.team, threadTs: undefined } },
      clickOn('undo', id),
    ];
    for (const click of forged)
      expect(await answerTo(click)).toContain('could not confirm that the click came from Slack');
    expect(await answerTo(byMember)).toContain('Only an approver');
    const old = { ...clickOn('approve', otherId), at: Date.now() - 6 * 60_000 };
    expect(await answerTo(signed(old, signingKey.parse(RECEIVER.UNPEND_SIGNING_KEY)))).toContain('five minutes old');
    for (const offerId of [id, otherId]) for (const type of ['apply', 'verify']) await run({ type, offerId });
    expect(await writes()).toEqual([0, 0]);
  });

  test('cannot change an offer, move one, or bring one from another cluster', async () => {
    const { thread, id } = await offered();
    const otherId = (await lab.ask('other --cluster prod')).buttons('approve')[0].value!;
    // Once the bot finds an offer gone, it takes the buttons away.
    const approve = lab.slack.click.bind(lab.slack, structuredClone(thread.detail), 'approve');
    const genuine = (await redis.get(keyOf(id)))!;
    const { seal, ...offer } = JSON.parse(genuine);
    const other = JSON.parse((await redis.get(keyOf(otherId)))!);
    const approved = {
      ...offer,
      state: 'approved',
      approvers: [USERS.approver],
      clusterApproved: true,
      decidedAt: Date.now(),
    };
    const changes = [{ change: other.change }, { risk: 'low' }, { namespaces: [] }, { expiresAt: offer.expiresAt + 1 }];

    for (const record of [
      JSON.stringify(approved),
      JSON.stringify({ ...approved, seal }),
      new Seal(RECEIVER.UNPEND_SEAL_KEY).close(keyOf(id), approved),
      JSON.stringify(other),
      ...changes.map((change) => JSON.stringify({ ...offer, ...change, seal })),
      'not JSON',
      'null',
    ]) {
      await redis.set(keyOf(id), record);
      await run({ type: 'apply', offerId: id });
      expect(textOf(await lab.whisperAfter(() => approve()))).toContain('This offer is gone');
    }
    expect(await writes()).toEqual([0, 0]);

    await redis.set(keyOf(id), genuine);
    await approve();
    await thread.says('now Running');

    // An undo writes what its record holds, with no plan to compare it with.
    const applied = JSON.parse((await redis.get(keyOf(id)))!);
    const undo = { ...applied.change.undo, labels: [{ key: 'planted', value: 'yes' }] };
    await redis.set(keyOf(id), JSON.stringify({ ...applied, change: { ...applied.change, undo } }));
    expect(textOf(await lab.whisperAfter(() => thread.click('undo')))).toContain('This offer is gone');
    expect(await writes()).toEqual([1, 0]);
  });

  test('cannot use an approval or an undo twice by putting records back', async () => {
    const { agent, thread, id } = await offered();
    const open = (await redis.get(keyOf(id)))!;
    await thread.click('approve');
    await thread.says('now Running');
    const applied = (await redis.get(keyOf(id)))!;
    await thread.click('undo');
    await thread.says(/undid|undone/i);
    const [approval, undo] = [await overheard('approve'), await overheard('undo')];

    await redis.set(keyOf(id), open);
    await run(approval);
    await until(() => agent.output().includes('"reason":"replayed"'));

    await lab.patchNode('a', { spec: { taints: null } });
    await redis.set(keyOf(id), applied);
    expect(await answerTo(undo)).toContain('has been used before');
    // By the time that the cluster drops its Events, the click is too old.
    await lab.cluster.kubectl('delete', 'events', '--all');
    const old = { ...clickOn('undo', id), at: Date.now() - 6 * 60_000 };
    expect(await answerTo(signed(old, signingKey.parse(RECEIVER.UNPEND_SIGNING_KEY)))).toContain('five minutes old');
    expect(await writes()).toEqual([2, 0]);
  });

  test('doctor fails an agent that may write without keys, or that does not know its receiver', async () => {
    await offered();
    const doctor = (keys: object) =>
      unpend(['doctor'], { env: { ...lab.env, ...AGENT, UNPEND_CLUSTER_NAME: 'prod', ...keys } });
    const none = { UNPEND_RECEIVER_KEYS: '', UNPEND_SEAL_KEY: '' };
    const says = (code: number, text: string) => ({ code, stdout: expect.stringContaining(text) });
    expect(await doctor({})).toMatchObject(says(0, 'need a signed click and a sealed offer'));
    expect(await doctor(none)).toMatchObject(says(1, 'has no keys'));
    expect(await doctor({ ...none, UNPEND_APPROVERS: '' })).toMatchObject(says(0, 'with dev'));
    expect(await doctor(fleetSettings(2)[1])).toMatchObject(says(1, 'the receiver dev does not sign'));
  });
});
