import type { Cluster } from '../../cluster/cluster.js';
import { HOSTNAME, type Node } from '../../cluster/model/node.js';
import type { Pod } from '../../cluster/model/pod.js';
import { accepts, type Requirement } from '../../cluster/model/selectors.js';
import { namesManagedPool } from '../../cluster/pools.js';
import { isGpu } from '../../cluster/quantity.js';
import { isOnePerNode } from '../../cluster/workload-traits.js';
import { isNonEmpty, minBy, sortBy } from '../../common/collections.js';
import { untoleratedTaints } from '../../scheduler/tolerations.js';
import { nodeGroupsOf, nodeTemplateOf, roomOn, type NodeGroup, type NodeTemplate } from '../node-groups.js';
import { karpenterOutcome } from './karpenter.js';
import { isWellKnown } from './labels.js';
import { needsOf, type Needs } from './needs.js';
import type { PoolVerdict, Obstacle, PoolOutcome, Pool } from './pool.js';
import { poolsOf } from './pools.js';
import { inZoneOf, limitPassedBy } from './room.js';

const ORDER = ['labels', 'taint', 'volume', 'size', 'min-values', 'not-for-new-nodes', 'skipped', 'limit', 'fixed'];

const knownGroups = new WeakMap<Pool, NodeGroup[]>();

const groupsOf = (pool: Pool): NodeGroup[] =>
  knownGroups.get(pool) ?? knownGroups.set(pool, nodeGroupsOf(pool.nodes)).get(pool)!;

const unmetOn = ({ labels }: Node, wanted: readonly Requirement[]): Requirement[] =>
  wanted.filter((one) => !accepts(one, labels.get(one.key)));

/** What stops the pod on a copy of a node that the pool has. */
function obstaclesOn(template: Pick<NodeTemplate, 'node' | 'daemons'>, { spec }: Pod, needs: Needs): Obstacle[] {
  const { node } = template;
  const unmet = unmetOn(node, needs.labels);
  const [taint] = untoleratedTaints(spec.tolerations, node);
  const obstacles: (Obstacle | false | undefined)[] = [
    unmet.length > 0 && { why: 'labels', unmet },
    taint && { why: 'taint', taint },
    ...needs.volumes.map(({ claim, terms }): Obstacle | false => {
      const lacking = minBy(
        terms.map((term) => unmetOn(node, term)),
        ({ length }) => [length],
      )!;
      const isLocal = terms.every((term) =>
        term.some(({ values }) => values.includes(node.labels.get(HOSTNAME) ?? node.name)),
      );
      return lacking.length > 0 ? { why: 'volume', claim, unmet: lacking } : isLocal && { why: 'not-for-new-nodes' };
    }),
    ...[...spec.requests].map(([resource, wanted]): Obstacle | false => {
      const most = roomOn(template, resource);
      return wanted > most && { why: 'size', resource, wanted, most: most > 0n ? most : 0n };
    }),
  ];
  return obstacles.flatMap((one) => one || []);
}

/** What a pool whose nodes are all alike says before it looks at the pod. */
function stateOf(pool: Pool): PoolOutcome {
  const { grower, groups, nodes } = pool;
  const limit = limitPassedBy({ capacity: new Map() }, pool);
  if (!grower || limit) return { obstacles: [limit ? { why: 'limit', limit } : { why: 'fixed' }] };
  const isHeld = groups?.every(({ backoff, isUnhealthy, size, max }) => backoff || isUnhealthy || size >= max);
  const why = nodes.length === 0 ? 'empty-group' : grower === 'unseen' ? 'autoscaler-unseen' : isHeld && 'backoff';
  return { obstacles: [], unknown: why ? { why } : undefined };
}

/** Little is known of a group without nodes. An event gives no taint's effect, so any toleration of its key will do. */
function emptyOutcome(pool: Pool, { spec }: Pod, { labels }: Needs): PoolOutcome {
  const { obstacles, unknown } = stateOf(pool);
  const { taint, otherPools = [] } = pool.groups?.[0] ?? {};
  // Only a provider's own label belongs to one pool alone. Several may share one such as `pool=web`.
  const isOthers = (key: string, value: string): boolean =>
    namesManagedPool(key) && otherPools.some((node) => node.labels.get(key) === value);
  const unmet = labels.filter(
    ({ key, operator, values }) => operator === 'In' && values.every((one) => isOthers(key, one)),
  );
  if (taint && !spec.tolerations.some(({ key }) => !key || key === taint.key))
    obstacles.unshift({ why: 'taint', taint });
  return { obstacles: unmet.length > 0 ? [{ why: 'labels', unmet }, ...obstacles] : obstacles, unknown };
}

/** A template is costly, so only the likeliest of a pool's groups get one. */
const MOST_TRIED = 6;

/** For a pool whose new nodes are like those that it has. */
function copyOutcomes(pool: Pool, pod: Pod, needs: Needs, cluster: Cluster): PoolOutcome[] {
  if (pool.nodes.length === 0) return [emptyOutcome(pool, pod, needs)];
  const groups = sortBy(groupsOf(pool), ({ nodes }) => [
    ...distanceOf(obstaclesOn({ node: nodes[0], daemons: [] }, pod, needs)),
    stateOf(inZoneOf(nodes[0], pool)).obstacles.length,
    ...['memory', 'cpu'].map((name) => -(nodes[0].allocatable.get(name) ?? 0n)),
  ]);
  const templates = groups.slice(0, MOST_TRIED).map((group) => nodeTemplateOf(group, cluster));
  return (templates.length > 0 ? templates : [{ node: pool.nodes[0]!, daemons: [] }]).map((template) => {
    const { obstacles, unknown } = stateOf(inZoneOf(template.node, pool));
    return { obstacles: [...obstaclesOn(template, pod, needs), ...obstacles], unknown };
  });
}

const FARGATE = { key: 'eks.amazonaws.com/compute-type', value: 'fargate', effect: 'NoSchedule' };
const NO_PROFILE: PoolOutcome = { obstacles: [{ why: 'taint', taint: FARGATE }] };

/** Fargate takes the pods that a profile selects. Profiles cannot be read, but each covers a namespace. */
const mayBeForFargate = ({ nodes }: Pool, { namespace, labels, spec }: Pod, cluster: Cluster): boolean =>
  spec.schedulerName === 'fargate-scheduler' ||
  labels.has('eks.amazonaws.com/fargate-profile') ||
  nodes.length === cluster.nodes.size ||
  nodes.some(({ name }) => [...cluster.pods.on(name).pods].some((pod) => pod.namespace === namespace));

export const COMPUTE_CLASS = 'cloud.google.com/compute-class';

/** The largest ordinary pods. The clouds raise these at times, so a larger one is only in doubt. */
const LARGEST = { autopilot: { cpu: 30_000n, memory: 110n << 30n }, fargate: { cpu: 16_000n, memory: 120n << 30n } };

function madeToFit(maker: keyof typeof LARGEST, { spec }: Pod, { labels }: Needs): PoolOutcome {
  // Autopilot sets a custom label only together with a taint of that key, unless a compute class brings it.
  const custom = labels.filter(
    (one) => !accepts(one, undefined) && !/(kubernetes|gke)\.io\/|google\.com/.test(one.key),
  );
  const unmet = custom.filter((one) => !spec.tolerations.some(({ key }) => !key || key === one.key));
  if (maker === 'autopilot' && unmet.length > 0 && !labels.some(({ key }) => key === COMPUTE_CLASS))
    return { obstacles: [{ why: 'labels', unmet }] };
  const [gpu, wanted] = [...spec.requests].find(([name, amount]) => isGpu(name) && amount > 0n) ?? [];
  if (maker === 'fargate' && wanted) return { obstacles: [{ why: 'size', resource: gpu!, wanted, most: 0n }] };
  const [resource] = Object.entries(LARGEST[maker]).find(([name, most]) => spec.requests.get(name)! > most) ?? [];
  return { obstacles: [], unknown: resource ? { why: 'size', resource } : { why: 'made-to-fit' } };
}

function outcomesOf(pool: Pool, pod: Pod, needs: Needs, cluster: Cluster): PoolOutcome[] {
  if (pool.nodePool) return [karpenterOutcome(pool, pod, needs, cluster)];
  const copies = copyOutcomes(pool, pod, needs, cluster);
  if (pool.grower === 'autopilot') return [...copies, madeToFit('autopilot', pod, needs)];
  // GKE's node auto-provisioning names its pools so, and makes a new one for a pod that fits none.
  if (pool.grower && pool.name?.startsWith('nap-'))
    return [...copies, { obstacles: [], unknown: { why: 'made-to-fit' } }];
  if (pool.grower === 'fargate')
    return [mayBeForFargate(pool, pod, cluster) ? madeToFit('fargate', pod, needs) : NO_PROFILE];
  if (pool.grower !== 'karpenter') return copies;
  // Without its NodePool, only a taint or a custom label says what the pool would not make.
  return copies.map(({ obstacles }) => ({
    obstacles: obstacles.filter(
      (one) =>
        one.why === 'taint' ||
        ('unmet' in one && one.unmet.some(({ key }) => key.endsWith('/nodepool') || !isWellKnown(key))),
    ),
    unknown: { why: 'pool-unseen' },
  }));
}

/** A DaemonSet's pod is pinned too, once it exists. */
function pinObstacles({ nodes }: Pool, { owner }: Pod, { pins }: Needs): Obstacle[] {
  if (pins.length === 0 && !isOnePerNode(owner)) return [];
  const isNamed = ({ name, labels }: Node): boolean => pins.every((pin) => accepts(pin, labels.get(pin.key) ?? name));
  const elsewhere: Obstacle[] = pins.length === 0 || nodes.some(isNamed) ? [] : [{ why: 'labels', unmet: pins }];
  return [...elsewhere, { why: 'not-for-new-nodes' }];
}

const distanceOf = (obstacles: readonly Obstacle[]): number[] =>
  ORDER.slice(0, 4).map((why) => obstacles.filter((one) => one.why === why).length);

/** Whether the pool could add a node that takes the pod. Rules about other pods, such as spread, take a simulation. */
export function poolVerdictOf(pool: Pool, pod: Pod, cluster: Cluster): PoolVerdict {
  const outcomes = needsOf(pod, cluster).flatMap((needs) =>
    outcomesOf(pool, pod, needs, cluster).map(({ obstacles, unknown }) => ({
      obstacles: sortBy([...obstacles, ...pinObstacles(pool, pod, needs)], ({ why }) => [ORDER.indexOf(why)]),
      unknown: unknown ?? (pod.spec.source.claimsDevices ? { why: 'devices' as const } : undefined),
    })),
  );
  const { obstacles, unknown } = minBy(outcomes, (one) => [
    ...distanceOf(one.obstacles),
    one.obstacles.length,
    !!one.unknown,
    // Of nodes that are all too small, the largest says how far off the pod is.
    one.obstacles.reduce((sum, each) => sum - (each.why === 'size' ? Number(each.most) / Number(each.wanted) : 0), 0),
  ])!;
  if (isNonEmpty(obstacles)) return { pool, verdict: 'no', obstacles };
  return unknown ? { pool, verdict: 'unknown', unknown } : { pool, verdict: 'yes' };
}

export const isMissingDevice = (one: Obstacle): boolean =>
  one.why === 'size' && one.most === 0n && one.resource.includes('/');

export const obstaclesIn = (answer: PoolVerdict): readonly Obstacle[] =>
  answer.verdict === 'no' ? answer.obstacles : [];

/** Whether the pool is for such a pod, even if it is full, fixed or too small. */
export const suits = (answer: PoolVerdict): boolean => !distanceOf(obstaclesIn(answer)).slice(0, 3).some(Boolean);

/** Every pool's answer, beginning with the pool that is meant for the pod. */
export function poolVerdictsFor(pod: Pod, cluster: Cluster, pools: readonly Pool[] = poolsOf(cluster)): PoolVerdict[] {
  const answers = pools.map((pool) => poolVerdictOf(pool, pod, cluster));
  return sortBy(answers, (answer) => {
    const obstacles = obstaclesIn(answer);
    const [labels, taints, volumes, sizes] = distanceOf(obstacles);
    const isGuess = answer.verdict === 'unknown' && answer.unknown.why === 'empty-group';
    return [
      labels!,
      // A pod that asks for a device is meant for the pool that has it, whatever taint guards that pool.
      obstacles.some(isMissingDevice),
      taints!,
      isGuess,
      volumes!,
      answer.verdict === 'no',
      sizes!,
      answer.verdict !== 'yes',
      !answer.pool.grower,
    ];
  });
}

/** The pool that only its limit keeps from adding a node for the pod. */
export const fullPoolFor = (pod: Pod, cluster: Cluster, pools?: readonly Pool[]): Pool | undefined =>
  poolVerdictsFor(pod, cluster, pools).find(
    (one) =>
      obstaclesIn(one)
        .map(({ why }) => why)
        .join() === 'limit',
  )?.pool;
