import { expect, jest, test } from '@jest/globals';
import type { Cluster } from '../../src/cluster/cluster.js';
import { keyOf, type Pod } from '../../src/cluster/model/pod.js';
import { nodeChange } from '../../src/cluster/node-change.js';
import { PodIndex } from '../../src/cluster/pod-index.js';
import { prunePod } from '../../src/cluster/prune/pod.js';
import { finish } from '../../src/common/work.js';
import { runFilters } from '../../src/scheduler/verdicts.js';
import { Fit } from '../../src/simulation/fit.js';
import { Snapshot } from '../../src/simulation/snapshot.js';
import { deployment, node, pod, podRule } from '../support/objects.js';
import { clusterOf, explained } from '../support/offline.js';
import { HOST, labelsFrom, NODE_LABELS, randomPod, ZONE } from '../support/random-pods.js';
import { type Random, randomFrom } from '../support/random.js';

const { SNAPSHOTS = '100', SEED = '1' } = process.env;
const SEEDS = Array.from({ length: Number(SNAPSHOTS) }, (_, at) => Number(SEED) + at);

const randomNode = (r: Random, name: string) =>
  node(name, {
    labels: labelsFrom(r, NODE_LABELS, 0.9),
    cordoned: r.chance(0.1),
    taints: r.subset(['dedicated'], 0.1),
    allocatable: { cpu: r.pick(['2', '8']), pods: r.pick(['3', '110']), 'ephemeral-storage': '100Gi' },
  });

function randomWorld(r: Random) {
  const nodeNames = r.several(2, 7, (at) => `node-${at}`);
  const make = (name: string, sociable: number) => {
    const made = randomPod(r, name, { namespace: 'default', nodeNames, claims: [], sociable, old: false });
    if (r.chance(0.7))
      Object.assign(made.spec, { nodeSelector: {}, affinity: { ...made.spec.affinity, nodeAffinity: undefined } });
    return made;
  };
  const placed = r.several(0, 5, (at) => make(`placed-${at}`, 0.2));
  for (const one of placed) one.spec.nodeName = r.pick(nodeNames);
  const nominees = r.several(0, 2, (at) => ({
    ...make(`nominee-${at}`, 0.5),
    status: { phase: 'Pending', nominatedNodeName: r.pick(nodeNames) },
  }));
  const cache = clusterOf([...nodeNames.map((name) => randomNode(r, name)), ...placed, ...nominees]);
  // The cache knows none of these, and some differ in their labels alone.
  const kinds = r
    .several(2, 3, (at) => prunePod(make(`kind-${at}`, 1.5)))
    .flatMap((one) => [
      one,
      { ...one, labels: new Map(Object.entries(labelsFrom(r, { app: ['web', 'db'], track: ['old', 'new'] }, 0.6))) },
    ]);
  return { cache, kinds };
}

function afresh(cluster: Cluster): Cluster {
  const pods = new PodIndex();
  for (const one of cluster.pods.values()) pods.set(keyOf(one), one);
  return { ...cluster, pods };
}

const fitting = (one: Pod, cluster: Cluster) =>
  runFilters(one, cluster).flatMap(({ node, blockers }) => (blockers.length === 0 ? node.name : []));

const stateOf = (cluster: Cluster, kinds: Pod[]) => ({
  pods: [...cluster.pods.values()].map(({ name, nodeName }) => `${name} ${nodeName}`).sort(),
  loads: [...cluster.nodes.values()].map(({ name, labels, cordon }) => {
    const { pods, requested } = cluster.pods.on(name);
    return [name, [...labels].join(), Boolean(cordon), pods.size, requested.get('cpu') ?? 0n].join();
  }),
  fitting: kinds.map((one) => fitting(one, cluster).join()),
});

test('after any steps, kept filters agree with fresh ones, and no other snapshot or the cache has changed', () => {
  const verdicts = { fits: 0, refused: 0 };
  for (const seed of SEEDS) {
    const r = randomFrom(`snapshot ${seed}`);
    const { cache, kinds } = randomWorld(r);
    const snapshots = [new Snapshot(cache)];
    const expected = new Map([cache, snapshots[0].cluster].map((cluster) => [cluster, stateOf(cluster, kinds)]));
    for (let step = 0; step < 15; step++) {
      const snapshot = r.pick(snapshots);
      const { cluster } = snapshot;
      const [target, pods] = [r.pick([...cluster.nodes.values()]), [...cluster.pods.values()]];
      const { name } = target;
      const bind = () => snapshot.bind({ ...r.pick(kinds), name: `bound-${step}` }, target);
      r.pick<() => unknown>([
        bind,
        bind,
        bind,
        () => pods.length > 0 && snapshot.bind(r.pick(pods), target),
        () => pods.length > 0 && snapshot.evict(r.pick(pods)),
        () => snapshot.apply(nodeChange(target, [{ action: 'label-node', node: name, key: ZONE, value: 'a' }])),
        () => snapshot.apply(nodeChange(target, [{ action: 'uncordon', node: name }])),
        () => snapshot.addNode(clusterOf([randomNode(r, `new-${step}`)]).nodes.get(`new-${step}`)!),
        () => expected.set(snapshots[snapshots.push(snapshot.fork()) - 1].cluster, expected.get(cluster)!),
      ])();
      const fresh = stateOf(afresh(cluster), kinds);
      expected.set(cluster, fresh);
      const nodes = [...cluster.nodes.values()];
      const kept = kinds.map((one) => nodes.filter((each) => snapshot.fits(one, each)).map((each) => each.name));
      expect([seed, step, kept.map(String)]).toEqual([seed, step, fresh.fitting]);
      verdicts.fits += kept.flat().length;
      verdicts.refused += kinds.length * nodes.length - kept.flat().length;
    }
    for (const [cluster, state] of expected) expect([seed, stateOf(cluster, kinds)]).toEqual([seed, state]);
  }
  expect(Math.min(verdicts.fits, verdicts.refused)).toBeGreaterThan(20 * SEEDS.length);
});

function expectPlacedWhileAnyFits(what: unknown, cache: Cluster, pods: Pod[]) {
  const placed = new Map(finish(new Snapshot(cache).placeAll(pods)).map((one) => [one.name, one]));
  const replay = afresh(cache);
  for (const one of pods) {
    const [bound, nodes] = [placed.get(one.name), fitting(one, replay)];
    expect([what, one.name, bound ? nodes.filter((name) => name === bound.nodeName) : nodes]).toEqual([
      what,
      one.name,
      bound ? [bound.nodeName] : [],
    ]);
    if (bound) replay.pods.set(keyOf(bound), bound);
  }
  return placed.size;
}

test('each pod is placed where it fits, and is left out only if no node fits at its turn', () => {
  const totals = { placed: 0, left: 0 };
  for (const seed of SEEDS) {
    const r = randomFrom(`placing ${seed}`);
    const { cache, kinds } = randomWorld(r);
    const made = r.several(10, 30, (at) => ({ ...r.pick(kinds), name: `new-${at}` }));
    const nominees = [...cache.pods.pending].filter(({ nodeName }) => !nodeName);
    const pods = made.toSpliced(r.int(0, made.length), 0, ...nominees);
    const placed = expectPlacedWhileAnyFits(seed, cache, pods);
    totals.placed += placed;
    totals.left += pods.length - placed;
  }
  expect(Math.min(totals.placed, totals.left)).toBeGreaterThan(2 * SEEDS.length);
});

const spreadBy = (topologyKey: string) => [
  { topologyKey, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', labelSelector: { matchLabels: { app: 'app' } } },
];

test('a pod that found no node is no reason to give up on its like, once their companion has been placed', () => {
  const follower = (name: string) => pod(name, { labels: {}, affinity: podRule('podAffinity', 'db') });
  const pods = [follower('early'), pod('db'), follower('late')];
  const cache = clusterOf([node('a'), ...pods]);
  expect(expectPlacedWhileAnyFits('', cache, [...cache.pods.pending])).toBe(2);
});

test("a nominee closes its own node to a spread rule, and not the rest of that node's zone", () => {
  const cache = clusterOf([
    ...['a', 'b'].map((name) => node(name, { labels: { [ZONE]: 'one' } })),
    node('c', { labels: { [ZONE]: 'two' }, cordoned: true }),
    pod('nominee', { labels: { app: 'app' }, status: { phase: 'Pending', nominatedNodeName: 'a' } }),
  ]);
  const app = prunePod(pod('app', { topologySpreadConstraints: spreadBy(ZONE) }));
  expect(new Snapshot(cache).place(app)?.nodeName).toBe('b');
});

test('a plan counts 4,000 replicas spread over 1,000 nodes exactly, and its filter calls grow linearly', () => {
  const planFor = (nodes: number) => {
    const spec = { topologySpreadConstraints: spreadBy(HOST), requests: { cpu: '100m' } };
    const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'Deployment', name: 'app', controller: true }];
    const replica = { ...spec, labels: { app: 'app' }, metadata: { ownerReferences } };
    const calls = jest.spyOn(Fit.prototype, 'firstBlocker');
    const { remedies } = explained([
      ...Array.from({ length: nodes }, (_, at) => node(`node-${at}`, { taints: ['dedicated'] })),
      deployment('app', { ...spec, replicas: 4 * nodes }),
      ...Array.from({ length: 4 * nodes }, (_, at) => pod(`app-${at}`, replica)),
    ]);
    const { length } = calls.mock.calls;
    calls.mockRestore();
    return { calls: length, schedules: remedies.find(({ kind }) => kind === 'toleration')!.outcome!.schedules };
  };
  const [small, large] = [planFor(250), planFor(1000)];
  expect([small.schedules, large.schedules]).toEqual([1000, 4000]);
  expect(large.calls).toBeGreaterThanOrEqual(4000);
  expect(large.calls).toBeLessThan(4.5 * small.calls);
});
