import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, jest, test } from '@jest/globals';
import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { startRedis } from '../../sandbox/redis.js';
import { withNewProofs } from '../../sandbox/release/proofs.js';
import { readJson, readKeys, readRecording } from '../../sandbox/release/recording.js';
import { dumpRedis, recordsOf, type RedisDump, restoreRedis } from '../../sandbox/release/redis-dump.js';
import { CLUSTER_NAMES, prefixOf } from '../../sandbox/release/stage.js';
import { startRedisCluster } from '../../sandbox/replicated-redis.js';
import { CHANNELS, textOf, USERS } from '../../sandbox/slack/index.js';
import { eventually, until } from '../../sandbox/wait.js';
import { connectRedis } from '../../src/app/connect-redis.js';
import { isOlderRunning, Migration } from '../../src/app/migration.js';
import { audit } from '../../src/bot/approvals/audit.js';
import { Fleet } from '../../src/bot/fleet/fleet.js';
import { checkFleet } from '../../src/cli/doctor/fleet.js';
import { emptyCluster } from '../../src/cluster/cluster.js';
import { put } from '../../src/cluster/kinds.js';
import { uniqueBy } from '../../src/common/collections.js';
import { TIMINGS } from '../../src/common/timings.js';
import { rulesOf } from '../../src/config/load-rules.js';
import { parseSettingsFile } from '../../src/config/settings-file.js';
import { readSettings } from '../../src/config/settings.js';
import { QUEUE_NAMES, Queues } from '../../src/queue/queues.js';
import { FleetStore } from '../../src/store/fleet-store.js';
import { Seal } from '../../src/store/seal.js';
import { prefixFor, Store } from '../../src/store/store.js';
import { node } from '../support/objects.js';
import { DAY } from '../support/records.js';
import { Rig } from '../support/rig.js';
import { describeWithServers } from '../support/servers.js';

const NAME = CLUSTER_NAMES.receiver;
const [OLD, NEW] = [prefixOf(NAME), prefixFor(NAME)];
const KEYS = readKeys('0.3.0');
const SEAL = new Seal(KEYS.receiver.UNPEND_SEAL_KEY);
const DELIVERIES = withNewProofs(readJson<any>('0.3.0', 'deliveries.json'), KEYS);
const RECORDINGS: [string, any][] = [
  ...['0.1.0', '0.2.0', '0.3.0'].map((release): [string, any] => [release, readRecording(release)]),
  ['a fleet of 0.2.0', readJson('0.2.0', 'fleet.json')],
  ['the deliveries of 0.3.0', DELIVERIES],
];

const only = (dump: RedisDump, keep: (key: string, entry: any) => unknown): any =>
  Object.fromEntries(Object.entries(dump).filter(([key, entry]) => keep(key, entry)));
const kindOf = (key: string) => key.split(':')[3];

/** What a release left, once the locks of its dead workers have lapsed. */
const remainsOf = ({ records, jobs }: any): RedisDump =>
  only({ ...records, ...jobs }, (key, { ttlMs = Infinity }) => key.startsWith(OLD) && ttlMs > 60_000);

const shortened = ([key, { hash, zset, ...rest }]: [string, any]) => [
  key,
  {
    ...rest,
    ...(hash && { hash: Object.fromEntries(Object.entries(hash).slice(0, 2)) }),
    ...(zset && { zset: zset.slice(0, 2) }),
  },
];

/** One short record of each kind, and every job that had not finished. */
const SAMPLE = remainsOf({
  records: Object.fromEntries(uniqueBy(Object.entries(DELIVERIES.records), ([key]) => kindOf(key)).map(shortened)),
  jobs: only(DELIVERIES.jobs, (key, { hash, ttlMs }) => !hash?.finishedOn && !ttlMs && !key.endsWith(':completed')),
});

describeWithServers('the migration from format v1', (servers) => {
  let server: Awaited<ReturnType<typeof startRedis>>;
  let redis: Redis;
  let store: Store;
  let now: number;
  let logged: any[];
  const cleanUps: (() => unknown)[] = [];
  const log: any = Object.fromEntries(['info', 'warn'].map((level) => [level, (...line: any[]) => logged.push(line)]));

  beforeAll(async () => {
    server = await startRedis(servers);
    redis = new Redis(server.url);
    store = new Store(redis, NEW, SEAL);
  });
  beforeEach(async () => {
    await redis.flushall();
    [now, logged] = [DELIVERIES.index.recordedAt, []];
  });
  afterEach(async () => {
    for (const cleanUp of cleanUps.splice(0)) await cleanUp();
  });
  afterAll(async () => {
    redis?.disconnect();
    await server?.stop();
  });

  function replica({ client = redis as any, name = NAME, cluster = emptyCluster() } = {}) {
    const clock = { now: () => now, clusterNow: () => now };
    const bot: any = {
      rules: { clusterName: name, offerLifetimeMs: 3_600_000 },
      store: new Store(client, prefixFor(name), SEAL),
      queues: new Queues(client, prefixFor(name), clock, log, TIMINGS),
      live: { cluster },
      clock,
      log,
    };
    return new Migration(bot, SEAL);
  }

  /** A connection that calls `before` ahead of each command that may write, and does not send it if that rejects. */
  async function intercepted(before: () => Promise<unknown>) {
    const client: any = new Redis(server.url);
    cleanUps.push(() => client.disconnect());
    await client.ping();
    const send = client.sendCommand.bind(client);
    client.sendCommand = (command: any) => {
      if (!/^(eval|hset)/.test(command.name)) return send(command);
      void before().then(() => send(command), command.reject);
      return command.promise;
    };
    return client;
  }

  const queuedJobs = async () =>
    Object.values<any>(only(await dumpRedis(redis), (key, { hash }) => key.startsWith(NEW) && hash?.data)).map(
      ({ hash }) => ({ ...hash.data, delay: Number(hash.delay) }),
    );

  async function outcome() {
    const records = only(await dumpRedis(redis), (key) => !QUEUE_NAMES.includes(kindOf(key) as any));
    return {
      records: Object.entries<any>(records).map(([key, { ttlMs, ...value }]) => [key, value, ttlMs > 0]),
      jobs: new Set((await queuedJobs()).map((job) => JSON.stringify(job))),
    };
  }

  const oldKeysLeft = async () => (await redis.keys(`${OLD}:*`)).filter((key) => !/:(meta|completed|owner)$/.test(key));
  const writes = async () => /rdb_changes_since_last_save:(\d+)/.exec(await redis.info('persistence'))![1];

  test.each(RECORDINGS)('keeps every record of %s, with its lifetime, and every job with its delay', async (_, old) => {
    now = old.index.recordedAt;
    const remains: any = remainsOf(old);
    await restoreRedis(redis, remains);
    expect(await replica().step()).toBe(true);

    const current: any = await dumpRedis(redis);
    const sizeOf = ({ hash, zset }: any) => zset?.length ?? Object.keys(hash ?? { one: 1 }).length;
    const sizes = (dump: RedisDump) => Object.values(dump).reduce((sum, entry) => sum + sizeOf(entry), 0);
    // Of a queue's keys, none expires.
    const records = only(remains, (key, { ttlMs }) => ttlMs && !/:(owner|sightings:.*)$/.test(key));
    const migrated = only(current, (key, { ttlMs }) => key.startsWith(NEW) && ttlMs && kindOf(key) !== 'migrated');
    expect(sizes(migrated)).toBe(sizes(records));
    for (const [key, { ttlMs }] of Object.entries<any>(records)) {
      const twin = current[key.replace(OLD, NEW)];
      if (twin) expect(Math.abs(twin.ttlMs - ttlMs)).toBeLessThan(60_000);
    }

    const expected = Object.entries<any>(remains).flatMap(([key, { list, zset }]): string[] => {
      const [, queue, state] = /^(.*):(wait|active|delayed)$/.exec(key) ?? [];
      const listed = state ? (zset ?? list.map((member: string) => ({ member, score: 0 }))) : [];
      return listed.map(({ member, score }: any) => {
        const delay = Math.max(0, Math.floor(score / 4096) - now);
        return `${remains[`${queue}:${member}`].hash.name} ${delay}`;
      });
    });
    expect((await queuedJobs()).map(({ type, delay }) => `${type} ${delay}`).sort()).toEqual(expected.sort());
    expect([await oldKeysLeft(), logged.length]).toEqual([[], 1]);
  });

  test('killed before any one of its writes, it ends just the same at the next start', async () => {
    await restoreRedis(redis, SAMPLE);
    let [sent, allowed] = [0, Infinity];
    const client = await intercepted(async () => {
      if (++sent > allowed) throw new Error('killed');
    });
    await replica({ client }).step();
    const [whole, steps] = [await outcome(), sent];
    expect(steps).toBeGreaterThan(30);

    for (allowed = 0; allowed < steps - QUEUE_NAMES.length; allowed++) {
      await redis.flushall();
      await restoreRedis(redis, SAMPLE);
      sent = 0;
      await expect(replica({ client }).step()).rejects.toThrow('killed');
      await replica().step();
      expect({ allowed, ...(await outcome()), left: await oldKeysLeft() }).toEqual({ allowed, ...whole, left: [] });
    }
  });

  test('a replica that stalls halfway overwrites nothing that another has done since', async () => {
    await restoreRedis(redis, SAMPLE);
    const [{ id }] = recordsOf<any>(SAMPLE, 'offer');
    let resume!: () => void;
    const stall = new Promise<void>((resolve) => (resume = resolve));
    const client = await intercepted(async () => {});
    const send = client.eval.bind(client);
    const stalled = jest.fn(() => stall);
    client.eval = async (...all: any[]) => (all.at(-1).includes(`:offer:${id}`) && (await stalled()), send(...all));
    const slow = replica({ client }).step();
    await until(() => stalled.mock.calls.length > 0);

    await replica().step();
    await store.offers.set(id, { ...(await store.offers.get(id))!, approvers: ['U0LATER'] });
    resume();
    expect(await slow).toBe(true);
    expect((await store.offers.get(id))?.approvers).toEqual(['U0LATER']);
  });

  test('seals again only what was sealed, under that very key', async () => {
    const [good, altered, bare, moved] = recordsOf<any>(DELIVERIES.records, 'offer').filter(({ id }) => id);
    const stored = [good, { ...altered, expiresAt: altered.expiresAt + 1 }, { ...bare, seal: undefined }];
    for (const offer of stored) await redis.set(`${OLD}:offer:${offer.id}`, JSON.stringify(offer));
    await redis.set(`${OLD}:offer:elsewhere`, JSON.stringify(moved));
    await replica().step();
    const trusted = await store.offers.getAll([...stored.map(({ id }) => id), 'elsewhere']);
    expect(trusted.map(({ id }) => id)).toEqual([good.id]);
  });

  test('leaves out a malformed record or job, and goes on', async () => {
    await restoreRedis(redis, SAMPLE);
    await redis.mset(`${OLD}:offer:a`, '{', `${OLD}:thread:b`, '{}', `${OLD}:writer:c`, '"a"');
    await redis.hset(`${OLD}:people:d`, 'data', 'null');
    await redis.lpush(`${OLD}:people:wait`, 'd', 'without-data');
    expect(await replica().step()).toBe(true);
    expect(logged.flatMap(([{ key }]): string[] => key ?? []).sort()).toEqual(['offer:a', 'people', 'thread:b']);
    expect(await oldKeysLeft()).toEqual([]);
    expect(await store.offers.get(recordsOf<any>(SAMPLE, 'offer')[0].id)).toBeDefined();
  });

  test("touches no other cluster's keys, whatever its own name", async () => {
    await restoreRedis(redis, SAMPLE);
    await redis.hset(`${prefixOf('prod*')}:languages`, 'C1', '"zh-CN"');
    await replica({ name: 'prod*' }).step();
    expect(await new Store(redis, prefixFor('prod*')).channelLanguages.get('C1')).toBe('zh-CN');
    expect((await redis.keys(`${OLD}:*`)).sort()).toEqual(Object.keys(SAMPLE).sort());
  });

  test('does nothing under a name that is taken, and waits for a Redis that is away', async () => {
    await restoreRedis(redis, SAMPLE);
    const stop = new AbortController();
    cleanUps.push(() => stop.abort());
    const before = await writes();
    await expect(replica().run(stop.signal, () => Promise.reject(new Error('taken')))).rejects.toThrow('taken');
    expect(await writes()).toBe(before);

    const isAway = () => logged.length === 0;
    const client = await intercepted(() => (isAway() ? Promise.reject(new Error('away')) : Promise.resolve()));
    await replica({ client }).run(stop.signal, async () => {});
    expect(logged[0][0]).toEqual({ reason: 'away' });
    expect(await oldKeysLeft()).toEqual([]);
  });

  test('an older instance finishes its job, takes no other, and has its requests forwarded while it lives', async () => {
    const connection = new Redis(server.url, { maxRetriesPerRequest: null });
    const queue = new Queue('people', { connection, prefix: OLD });
    const taken: string[] = [];
    let finish!: () => void;
    const work = async ({ data }: any) => {
      taken.push(data.id);
      await new Promise<void>((resolve) => (finish = resolve));
      await redis.hset(`${OLD}:languages`, 'C1', '"zh-CN"');
    };
    const worker = new Worker('people', work, { connection, prefix: OLD, concurrency: 8, stalledInterval: 250 });
    cleanUps.push(() => worker.close(true).then(() => connection.disconnect()));
    const click = (id: string) => queue.add('click', { type: 'click', id, signature: 's' }, { jobId: `request-${id}` });
    await click('first');
    await until(() => taken.length > 0);

    const migration = replica();
    expect([await migration.isPending(), await migration.step(), migration.isHeldUp]).toEqual([true, false, false]);
    await click('second');
    now += 60_000;
    expect([await migration.step(), migration.isHeldUp, await redis.keys(`${NEW}:*`)]).toEqual([false, true, []]);

    finish();
    await until(() => migration.step());
    expect(await store.channelLanguages.get('C1')).toBe('zh-CN');
    await until(() => isOlderRunning(redis, NAME));
    // Its sweep goes on too.
    await Promise.all([click('third'), redis.hset(`${OLD}:incidents`, 'late', '{}')]);
    await migration.step();
    const forwarded = ['second', 'third'].map((id) => ({ type: 'click', id, signature: 's', delay: 0 }));
    expect([await queuedJobs(), taken]).toEqual([forwarded, ['first']]);
    // It would tell whoever approved that a job which it cannot find has been lost.
    expect(await queue.getJobState('request-third')).toBe('completed');

    await worker.close();
    await eventually(async () => expect([await migration.step(), await oldKeysLeft()]).toEqual([true, []]));
    const atRest = await writes();
    await Promise.all([migration.step(), replica().step()]);
    expect([await writes(), await queue.isPaused(), await migration.isPending()]).toEqual([atRest, true, false]);
    expect(await store.incidents.all()).toEqual(new Map());
  });

  test('works in a Redis Cluster, whichever server has the name', async () => {
    const sharded = await startRedisCluster(servers);
    const client = await connectRedis(sharded.url, {});
    cleanUps.push(
      () => client.disconnect(),
      () => sharded.stop(),
    );
    for (const name of ['a', 'b', 'c']) {
      await restoreRedis(client as any, JSON.parse(JSON.stringify(SAMPLE).replaceAll(OLD, prefixOf(name))));
      expect(await replica({ client, name }).step()).toBe(true);
      const { incidents } = new Store(client, prefixFor(name));
      expect([(await incidents.all()).size > 0, await client.exists(`${prefixOf(name)}:incidents`)]).toEqual([true, 0]);
    }
  });

  test('a receiver that is behind stays in the fleet with its limits, and `doctor` names it', async () => {
    const env = { SLACK_BOT_TOKEN: 'xoxb-1', REDIS_URL: server.url, UNPEND_ROLE: 'agent' };
    const settings = readSettings(env);
    const rules = rulesOf(settings, parseSettingsFile(''), 'edge');
    const [[key, { hash }]] = Object.entries<any>(only(DELIVERIES.records, (one) => one.endsWith(':members')));
    const receiver = { ...hash[NAME], channels: { C1: { namespaces: ['shop'], hideTaints: false } } };
    await restoreRedis(redis, {
      [key]: { hash: { [NAME]: receiver } },
      [key.replace(/members$/, 'version')]: { string: '"v"' },
    });
    const records = new FleetStore(redis, /\{(.*)\}/.exec(key)![1]);
    const self: any = { rules, store, log, live: { synced: true, cluster: emptyCluster() } };
    const fleet = new Fleet(records, () => self, rules);
    await fleet.sync();
    expect(['shop', 'bank'].map(fleet.accessIn('C1').limits.sees!)).toEqual([true, false]);
    const failures = async () =>
      checkFleet(settings, false, [...(await records.members.all()).values()]).filter(
        ({ state }) => state === 'failure',
      );
    const named = [{ finding: expect.stringContaining(`the receiver ${NAME} is behind`) }];
    expect(await failures()).toMatchObject(named);

    // An old replica of this cluster restarts, and saves its own record once more.
    await records.save({ ...fleet.own, format: undefined });
    await fleet.sync();
    expect(await failures()).toMatchObject(named);
  });

  describe('converts', () => {
    test.each(RECORDINGS)(
      'the audit of %s, which a retried job does not repeat, and logs as before',
      async (release, old) => {
        const lists = only(old.records, (key) => key.startsWith(OLD) && /audit|refusals/.test(kindOf(key)));
        await restoreRedis(redis, lists);
        await replica().step();
        const entries = await store.readAudit();
        const metric = { inc() {} };
        const bot: any = { rules: { clusterName: NAME }, store, log, metrics: { fixes: metric, pullRequests: metric } };
        const repeat = async ({ cluster: _cluster, offer, incident, subject, change, risk, shown, ...details }: any) =>
          shown ?? audit(bot, { id: offer, threadId: incident, subject, change, risk } as any, details);
        // 0.1.0 had no list of refusals, so one of its refused clicks that runs again is listed twice.
        for (const entry of entries) if (release !== '0.1.0' || entry.event !== 'refused') await repeat(entry);
        expect(await store.readAudit()).toEqual(entries);

        await redis.flushall();
        logged = [];
        for (const entry of entries) await repeat({ ...entry, shown: undefined });
        const released = Object.values<any>(lists).flatMap(({ zset }) => zset.map(({ member }: any) => member));
        expect(logged).toHaveLength(released.length);
        expect(logged.map(([line]) => JSON.parse(JSON.stringify(line.audit)))).toEqual(
          expect.arrayContaining(released.map(({ shown: _shown, ...entry }) => entry)),
        );
      },
    );

    test("a runbook's call, which keeps its key and knows the nodes that were there before it", async () => {
      const call = recordsOf<any>(DELIVERIES.records, 'offer').find(({ writing }) => writing);
      const [{ path, value: before }] = call.workloadChange.undo;
      const cluster = emptyCluster();
      for (let at = 0; at <= before; at++) {
        const joined: any = node(`node-${at}`, { labels: { 'eks.amazonaws.com/nodegroup': path[1] } });
        put(cluster, 'Node', { ...joined, metadata: { ...joined.metadata, uid: `uid-${at}` } });
      }
      await redis.set(`${OLD}:offer:${call.id}`, JSON.stringify(call));
      await replica({ cluster }).step();
      const nodes = Array.from({ length: before }, (_, at) => `uid-${at}`);
      expect(await store.offers.get(call.id)).toMatchObject({ write: { key: call.id, nodes } });
    });

    test('queued requests, which keep no secret that was sent with them', async () => {
      const manifest: any = Object.values<any>(DELIVERIES.jobs).find(({ hash }) => hash?.name === 'manifest').hash.data;
      const [draft] = manifest.manifest.drafts;
      const drafts = [{ ...draft, object: { ...draft.object, data: { password: 'hunter2-hunter2' } } }];
      const queue = new Queue('people', { connection: redis, prefix: OLD });
      const messages = [{ speaker: 'kubelet', text: 'Failed to pull https://ci:hunter2-hunter2@registry.example.com' }];
      await queue.add('command', { type: 'command', id: 'a', text: 'api\nDB_PASSWORD=hunter2-hunter2' });
      await queue.add('paste', { type: 'paste', id: 'b', pods: [{ messages, said: [] }] });
      await queue.add('manifest', { ...manifest, id: 'c', manifest: { ...manifest.manifest, drafts } });
      await replica().step();
      const jobs = await queuedJobs();
      expect(jobs).toMatchObject([{ text: 'api' }, { type: 'paste' }, { type: 'manifest' }]);
      expect(jobs[2].manifest.drafts[0].object.spec.template).toEqual(draft.object.spec.template);
      expect(JSON.stringify(jobs)).not.toContain('hunter2');
    });

    test("a snooze of 0.2.0, whose coarser keys still cover the thread's workloads", async () => {
      const thread = recordsOf<any>(readRecording('0.2.0').records, 'thread').find(({ snooze }) => snooze);
      const members = [{ subject: { namespace: 'ml', kind: 'Job', name: 'train-gpt2' } }];
      const snooze = { by: 'U1', covers: ['ml/Job/train'] };
      await redis.set(`${OLD}:thread:t`, JSON.stringify({ ...thread, members, told: { members }, snooze }));
      await replica().step();
      expect((await store.threads.get('t'))?.snooze?.covers).toContain('ml/Job/train-gpt2');
    });
  });
});

describeWithServers('a fleet with an agent that is behind', (servers) => {
  const rig = new Rig(servers);

  const addAgent = async () => {
    const { redis } = rig.bot.store;
    await rig.bot.fleet.sync();
    await new FleetStore(redis, 'app').save({
      ...rig.bot.fleet.own,
      name: 'edge',
      isReceiver: false,
      format: undefined,
    });
  };

  test('names it in the weekly summary, even if the other clusters had no alert', async () => {
    await addAgent();
    await rig.ask('incidents weekly on');
    await rig.pass(7 * DAY, 1);
    await rig.settle();
    expect(rig.slack.messages(CHANNELS.ops).map(textOf)).toEqual([
      expect.stringMatching(/edge`? runs an earlier version/),
    ]);
  });

  test('names it where its records are missing, and when one of its buttons is clicked', async () => {
    await addAgent();
    await rig.bot.store.redis.set(`${prefixOf('edge')}:thread:abc`, '{}');
    for (const text of ['history', 'incidents']) await rig.request({ type: 'command', text });
    await rig.request({ type: 'click', action: 'recheck', value: 'abc' });
    const naming = rig.slack
      .privateMessages(USERS.approver)
      .map(textOf)
      .filter((text) => /earlier version|your click/.test(text));
    expect(naming).toEqual(
      [/edge`? runs an earlier version/, /edge`? runs an earlier version/, /edge`? is not answering/].map((words) =>
        expect.stringMatching(words),
      ),
    );
  });
});
