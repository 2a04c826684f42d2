import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { pino } from 'pino';
import { until } from '../../sandbox/wait.js';
import type { KubeClient } from '../../src/cluster/api/client.js';
import { listCluster } from '../../src/cluster/api/listing.js';
import { LiveCluster } from '../../src/cluster/api/live.js';
import { TIMINGS } from '../../src/common/timings.js';
import { FakeApi } from '../support/fake-api.js';

const BLIP_MS = 300;

let api: FakeApi;
let client: KubeClient;
let live: LiveCluster;
let logged: string[];

beforeEach(async () => {
  api = new FakeApi();
  api.items = { replicasets: [{ metadata: { name: 'web' } }] };
  client = await api.start();
  logged = [];
  live = new LiveCluster(client, pino({}, { write: (line) => logged.push(JSON.parse(line).msg) }), {
    ...TIMINGS,
    blipMs: BLIP_MS,
  });
});
afterEach(() => {
  live.stop();
  api.stop();
});

const hidden = () => [...live.cluster.hidden.keys()];
const failing = (failed: string, status: number) => (plural: string) => (plural === failed ? status : undefined);

async function failWith(refuse: FakeApi['refuse']) {
  await live.start();
  api.refuse = refuse;
  api.endWatches();
}

async function retries(plural: string, count: number) {
  const from = api.requests.length;
  await until(() => api.requests.slice(from).filter((asked) => asked === plural).length >= count);
}

test.each([500, 503, 429, 504])('a kind that answers %i is set aside, kept, and taken back', async (status) => {
  await failWith(failing('replicasets', status));
  await until(() => hidden().length > 0);
  await retries('replicasets', 1);
  expect([hidden(), live.staleSince, live.cluster.workloads.ReplicaSet.size]).toEqual([['ReplicaSet'], undefined, 1]);

  const { revision } = live;
  api.refuse = () => undefined;
  await until(() => hidden().length === 0);
  expect(live.revision).toBeGreaterThan(revision);
  expect(logged).toEqual([
    'Watch interrupted',
    'A kind cannot be read; diagnoses that need it will say so',
    'A kind can be read again',
  ]);
});

test('start-up does not wait for a failing kind', async () => {
  api.refuse = failing('storageclasses', 503);
  await live.start();
  expect([hidden(), live.synced, live.staleSince]).toEqual([['StorageClass'], true, undefined]);
});

test('a kind that lists but cannot be watched stays aside', async () => {
  await failWith((plural, isWatch) => (plural === 'replicasets' && isWatch ? 504 : undefined));
  await until(() => hidden().length > 0);
  await retries('replicasets', 2);
  expect([hidden(), live.staleSince]).toEqual([['ReplicaSet'], undefined]);
  expect(logged).not.toContain('A kind can be read again');
});

test('a kind that turns out not to be served is no longer hidden', async () => {
  api.refuse = failing('resourceclaims', 503);
  await live.start();
  api.refuse = failing('resourceclaims', 404);
  await until(() => hidden().length === 0);
  expect(live.staleSince).toBeUndefined();
});

test.each<[string, FakeApi['refuse']]>([
  ['the whole server', () => 503],
  ['pods', failing('pods', 503)],
  ['nodes', failing('nodes', 503)],
  ['all but the watches of pods and nodes', (plural) => (/^(pods|nodes)$/.test(plural) ? undefined : 503)],
])('a failure of %s makes the cache stale and hides nothing', async (_what, refuse) => {
  await failWith(refuse);
  await retries(
    ['pods', 'nodes', 'replicasets'].find((plural) => refuse(plural, true))!,
    4,
  );
  expect([hidden(), live.staleSince]).toEqual([[], expect.any(Number)]);
});

test('a single listing does without a failing kind, but not without pods', async () => {
  api.refuse = failing('replicasets', 503);
  expect([...(await listCluster(client, 'default')).hidden]).toEqual([['ReplicaSet', new Set()]]);
  api.refuse = failing('pods', 503);
  await expect(listCluster(client, 'default')).rejects.toThrow('503');
});
