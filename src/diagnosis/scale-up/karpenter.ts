import type { Cluster } from '../../cluster/cluster.js';
import type { NodeClaim } from '../../cluster/model/karpenter.js';
import type { Pod } from '../../cluster/model/pod.js';
import { formatSelector } from '../../cluster/model/selectors.js';
import type { ClusterEvent } from '../../cluster/model/workload.js';
import { taintOwner } from '../../cluster/owned-keys.js';
import { minBy, sortBy } from '../../common/collections.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { poolVerdictsFor, suits } from '../../simulation/pools/answer.js';
import type { PoolVerdict, Limit } from '../../simulation/pools/pool.js';
import { partialPodOf } from '../partial-pod.js';
import { fullPoolsIn, karpenterStated, saysTooSmall } from './karpenter-message.js';
import { obstacleOf, scaleUpOf } from './meant-pool.js';
import { cloudProblemIn, type ScaleUp } from './scale-up.js';

const controller = 'karpenter';
/** A node usually takes pods within three minutes. Karpenter itself starts over only after fifteen. */
export const LATE_AFTER_MS = 10 * 60_000;

/** What a claim's conditions say on the way to being ready. */
const PROGRESS =
  /^(|AwaitingReconciliation|(Node)?Not(Found|Ready|Launched|Registered)|\w+TaintsExist|ResourceNotRegistered|DRADriverPoolsNotPublished)$/;

const claimIn = ({ message }: ClusterEvent): string | undefined => /nodeclaim\/([\w.-]+)/.exec(message)?.[1];

const poolOf = (claim: string): string => claim.replace(/-[a-z0-9]{5}$/, '');

/** A claim that the cloud refuses is deleted at once, and only its event is left. */
const refusalOf = (name: string, { events }: Cluster): ClusterEvent | undefined =>
  events
    .about({ kind: 'NodeClaim', namespace: 'default', name }, '')
    .find(({ reason }) => reason === 'InsufficientCapacityError');

const cloudRefusal = (pool: string, message: string): ScaleUp => ({
  controller,
  pool,
  state: 'cloud',
  problem: cloudProblemIn(message),
  messages: [message],
});

function refused(nominations: readonly ClusterEvent[], cluster: Cluster): ScaleUp | undefined {
  const [refusal] = nominations.flatMap((event) => refusalOf(claimIn(event) ?? '', cluster) ?? []);
  return refusal && cloudRefusal(poolOf(refusal.about.name), refusal.message);
}

/** How far a claim has come, for a pod that has waited for it since then. */
function progressOf(name: string, claim: NodeClaim | undefined, since: number, now: number): ScaleUp {
  const { stage, reason = '', message = '' } = claim?.pending ?? {};
  const common = { controller, pool: poolOf(name), claim: name } as const;
  if (!PROGRESS.test(reason)) {
    const said = message ? `${reason}: ${message}` : reason;
    return stage === 'launch' ? cloudRefusal(common.pool, said) : { ...common, state: 'unknown', messages: [said] };
  }
  return now - since > LATE_AFTER_MS
    ? { ...common, state: 'late', waitedMs: now - since, stage, messages: message ? [message] : [] }
    : { ...common, state: 'coming', since, messages: [] };
}

/** With no event to name the pod's claim, it is the first that the pool has begun since the pod was made. */
export function karpenterLaunching(
  { pool }: PoolVerdict,
  pod: Pick<Pod, 'createdAt'>,
  cluster: Cluster,
  now: number,
): ScaleUp | undefined {
  const claims = [...cluster.nodeClaims.values()].filter(
    ({ name, pending, createdAt }) => pending && poolOf(name) === pool.nodePool?.name && createdAt >= pod.createdAt,
  );
  const claim = minBy(claims, ({ createdAt }) => [createdAt]);
  return claim && progressOf(claim.name, claim, claim.createdAt, now);
}

/** `nominations` are newest first. Nothing if the pod was nominated to a node that is already in service. */
export function karpenterNominated(
  nominations: readonly ClusterEvent[],
  cluster: Cluster,
  now: number,
): ScaleUp | undefined {
  const newest = nominations[0]!;
  const name = claimIn(newest);
  if (name === undefined) return undefined;
  const claim = cluster.nodeClaims.get(name);
  const node = cluster.nodes.get(/[ ,]node\/([\w.-]+)/.exec(newest.message)?.[1] ?? '');
  const isInService = claim ? !claim.pending : node && !node.taints.some(({ key }) => taintOwner(key));
  if (isInService) return undefined;

  // Each claim that times out is replaced by another, and the pod has waited for all of them.
  const since = Math.min(claim?.createdAt || Infinity, ...nominations.filter(claimIn).map(({ firstAt }) => firstAt));
  const progress = progressOf(name, claim, since, now);
  if (progress.state !== 'coming' && progress.state !== 'late') return progress;
  const refusal = (!claim || claim.pending?.stage === 'launch') && !node ? refused(nominations, cluster) : undefined;
  return refusal ?? { ...progress, messages: [...progress.messages, newest.message] };
}

/** What the pod asks for and no NodePool allows, by the pool that lacks least among those that would let it in. */
export function noNodePoolFor(pod: Pod, cluster: Cluster): ScaleUp | undefined {
  if (cluster.nodePools.size === 0) return undefined;
  const mismatches = poolVerdictsFor(pod, cluster).filter((one) => one.pool.nodePool && obstacleOf(one, 'labels'));
  const lacks = (one: PoolVerdict): number => obstacleOf(one, 'labels')!.unmet.length;
  const nearest = minBy(mismatches, (one) => [Boolean(obstacleOf(one, 'taint')), lacks(one)]);
  const scaleUp = nearest && scaleUpOf(nearest);
  if (scaleUp?.state !== 'no-match') return undefined;
  // A pool that has never heard of the label, or that is kept for other pods, is no nearer than the next.
  const isNear =
    !obstacleOf(nearest!, 'taint') &&
    (cluster.nodePools.size === 1 ||
      nearest!.pool.nodePool!.requirements.some(({ key }) => scaleUp.keys.includes(key)));
  return { ...scaleUp, pool: isNear ? scaleUp.pool : undefined };
}

/** The limit that is most nearly used up. A pool can be stuck below it, when no instance type fits in the rest. */
const tightest = (limits: readonly Limit[]): Limit | undefined =>
  minBy(limits, ({ used, limit }) => [limit > 0n, -Number(used) / Number(limit || 1n)]);

/** The message has one error for each pool, and since 1.5 does not say which is whose. Only that of `meant` matters. */
export function karpenterDeclined(
  { message }: ClusterEvent,
  nominations: readonly ClusterEvent[],
  meant: PoolVerdict | undefined,
  pod: Pod,
  cluster: Cluster,
): ScaleUp {
  const common = { controller, pool: meant?.pool.nodePool?.name, messages: [message] } satisfies Partial<ScaleUp>;
  const stated = karpenterStated(message, partialPodOf(pod));
  // A limit is checked before taints and labels, so a full pool is blamed even if the pod could never use it.
  const answers = poolVerdictsFor(pod, cluster);
  for (const name of fullPoolsIn(message)) {
    const full = answers.find(({ pool }) => pool.grower === controller && pool.name === name);
    if (!full || suits(full))
      return { ...common, state: 'limit', pool: name, usage: tightest(full?.pool.limits ?? []) };
  }
  if (/filtered out all|required offering/.test(message) && !saysTooSmall(message)) {
    // The pool has found machines before, so the cloud has run out of them.
    const isShortage = /filtered out all/.test(message) && common.pool && meant!.pool.nodes.length > 0;
    const otherwise: ScaleUp = isShortage
      ? { ...common, state: 'cloud', problem: 'capacity' }
      : { ...common, state: 'declined' };
    return refused(nominations, cluster) ?? otherwise;
  }
  if (stated.state === 'too-small' || stated.state === 'unknown') return { ...stated, pool: common.pool };
  // One pool suits the pod, so the rest of the message is about the others.
  return common.pool || stated.state === 'limit' ? { ...common, state: 'declined' } : stated;
}

/** What the pools allow in place of what the pod asks for, and whether they could be seen at all. */
export function scaleUpNotes(scaleUp: ScaleUp, cluster: Cluster): Phrase[] {
  if (scaleUp.controller !== 'karpenter') return [];
  if (cluster.nodePools.size === 0) return [phrase('note.node-pools-unseen')];
  if (scaleUp.state !== 'no-match') return [];
  const pools = sortBy(cluster.nodePools.values(), ({ name }) => [name !== scaleUp.pool, name]).flatMap(
    ({ name, requirements }) => {
      const allowed = requirements.filter(({ key }) => scaleUp.keys.includes(key));
      return allowed.length > 0
        ? phrase('item.nodes-and-reason', { nodes: name, reason: formatSelector(allowed) })
        : [];
    },
  );
  return pools.length > 0 ? [phrase('note.node-pools-allow', { pools })] : [];
}
