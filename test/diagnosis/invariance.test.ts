import { expect, test } from '@jest/globals';
import { sortBy } from '../../src/common/collections.js';
import { causeKey } from '../../src/diagnosis/cause-key.js';
import { disk, down, filler, GPU, HOST, running, ZONE } from '../support/companies.js';
import { node, pod, podRule } from '../support/objects.js';
import { explained } from '../support/offline.js';
import { type Random, randomFrom } from '../support/random.js';

const SEEDS = Array.from({ length: 400 }, (_, at) => at + 1000 * Number(process.env.SEED ?? 0));
const TAINTS = [
  'maintenance',
  'team=payments',
  'dedicated=db',
  'node-role.kubernetes.io/control-plane',
  'node.cilium.io/agent-not-ready',
];
const PORT = { ports: [{ containerPort: 80, hostPort: 80 }] };

function randomNode(r: Random, name: string, fixed: any = {}) {
  const fields = {
    labels: { pool: r.pick(['web', 'batch']), [ZONE]: r.pick(['z1', 'z2']), ...fixed.labels },
    allocatable: { cpu: r.pick(['1', '4', '4']), [GPU]: r.pick(['0', '2']), ...fixed.allocatable },
    cordoned: r.chance(0.25),
  };
  return [
    r.chance(0.15) ? down(name, fields) : node(name, { ...fields, taints: r.subset(TAINTS, 0.18) }),
    ...(r.chance(0.5) ? [filler(name)] : []),
    ...(r.chance(0.3) ? [running(`ledger-${name}`, name, { tolerations: [{ key: 'team', operator: 'Exists' }] })] : []),
    ...(r.chance(0.3) ? [running(`proxy-${name}`, name, { labels: { app: 'proxy' }, ...PORT })] : []),
  ];
}

/** The same seed gives the same cluster, whatever its nodes are called. */
function randomCluster(seed: number, nameOf: (at: number) => string) {
  const r = randomFrom(`invariance ${seed}`);
  const nodes = r.several(2, 6, (at) => randomNode(r, nameOf(at)));
  const needs = r.pick([undefined, undefined, `${ZONE} In z1`, `${HOST} In ${nameOf(0)}`]);
  const spec = {
    nodeSelector: r.maybe(0.5, () => ({ pool: 'batch' })),
    requests: { cpu: r.pick(['500m', '2']), [GPU]: r.pick(['0', '0', '1']) },
    claims: needs && ['data'],
    affinity: r.maybe(0.3, () => podRule(r.pick(['podAffinity', 'podAntiAffinity']), 'proxy')),
    ...r.maybe(0.3, () => PORT),
  };
  return { r, nodes, spec, needs, rest: [...(needs ? disk('data', needs) : []), pod('app', spec)] };
}

/** What must stay the same: the cause, and what it is about. */
function storyOf(objects: object[]) {
  const answer = explained(objects);
  const [cause] = answer.causes;
  return {
    cause,
    key: causeKey(answer).replace(/(node|host)-\d/g, 'NODE'),
    isUnmet: Boolean(answer.placement?.candidates.unmet),
  };
}

test('renaming and reordering the nodes never changes the cause', () => {
  const causes = new Set<string>();
  for (const seed of SEEDS) {
    const [one, other] = [(at: number) => `node-${at}`, (at: number) => `host-${9 - at}`].map((nameOf) =>
      randomCluster(seed, nameOf),
    );
    const story = storyOf([...one.nodes.flat(), ...one.rest]);
    expect([seed, storyOf([...other.nodes.reverse().flat(), ...other.rest])]).toEqual([seed, story]);
    causes.add(story.cause);
  }
  expect(causes.size).toBeGreaterThanOrEqual(9);
});

test('the order of nodes and pods changes neither the cause nor the remedies', () => {
  const answerTo = (objects: object[]) => {
    const { remedies, offered } = explained(objects);
    return { ...storyOf(objects), offered, remedies: remedies.map(({ kind, risk, outcome }) => [kind, risk, outcome]) };
  };
  for (const seed of SEEDS.slice(0, 200)) {
    const { r, nodes, rest } = randomCluster(seed, (at) => `node-${at}`);
    const objects = [...nodes.flat(), ...rest];
    const shuffled = sortBy(
      objects.map((object) => ({ object, place: r.int(0, 1e6) })),
      ({ place }) => [place],
    ).map(({ object }) => object);
    expect([seed, answerTo(shuffled)]).toEqual([seed, answerTo(objects)]);
  }
});

test('adding nodes that are no candidates never changes the cause', () => {
  let compared = 0;
  for (const seed of SEEDS) {
    const { r, nodes, spec, needs, rest } = randomCluster(seed, (at) => `node-${at}`);
    const story = storyOf([...nodes.flat(), ...rest]);
    const ways = [
      ...(spec.nodeSelector ? [{ labels: { pool: 'web' } }] : []),
      // Where nothing meets a requirement, a node that meets it and fails a later one rightly moves the blame.
      ...(needs && !story.isUnmet ? [{ labels: { [ZONE]: 'z2' } }] : []),
      ...(spec.requests[GPU] !== '0' && !story.isUnmet ? [{ allocatable: { [GPU]: '0' } }] : []),
    ];
    if (ways.length === 0) continue;
    const strangers = r.several(1, 4, (at) => randomNode(r, `a-stranger-${at}`, r.pick<object>(ways)));
    expect([seed, storyOf([...strangers.flat(), ...nodes.flat(), ...rest])]).toEqual([seed, story]);
    compared++;
  }
  expect(compared).toBeGreaterThan(200);
});
