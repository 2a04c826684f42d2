import type { Cluster } from '../../cluster/cluster.js';
import type { Pod } from '../../cluster/model/pod.js';
import { formatSelector } from '../../cluster/model/selectors.js';
import type { ClusterEvent } from '../../cluster/model/workload.js';
import { taintOwner } from '../../cluster/owned-keys.js';
import { sortBy, unique } from '../../common/collections.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { partialPodOf } from '../partial-pod.js';
import { fullPoolsIn, karpenterStated, saysTooSmall } from './karpenter-message.js';
import { repellingTaint, suits, tightestLimit, unmetBy } from './node-pools.js';
import { cloudProblemIn, type ScaleUp } from './scale-up.js';

const controller = 'karpenter';
/** A node usually takes pods within three minutes. Karpenter itself starts over only after fifteen. */
const LATE_AFTER_MS = 10 * 60_000;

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

  const { stage, reason = '', message = '' } = claim?.pending ?? {};
  const pool = poolOf(name);
  const common = { controller, pool, claim: name } as const;
  if (!PROGRESS.test(reason)) {
    const said = message ? `${reason}: ${message}` : reason;
    return stage === 'launch' ? cloudRefusal(pool, said) : { ...common, state: 'unknown', messages: [said] };
  }
  const refusal = (!claim || stage === 'launch') && !node ? refused(nominations, cluster) : undefined;
  if (refusal) return refusal;

  // Each claim that times out is replaced by another, and the pod has waited for all of them.
  const since = Math.min(claim?.createdAt || Infinity, ...nominations.filter(claimIn).map(({ firstAt }) => firstAt));
  return now - since > LATE_AFTER_MS
    ? { ...common, state: 'late', waitedMs: now - since, stage, messages: [message, newest.message].filter(Boolean) }
    : { ...common, state: 'coming', since, messages: [newest.message] };
}

/** From the pools themselves: since 1.5 the message does not say which error is whose. */
export function poolsRuleOut(pod: Pod, cluster: Cluster, messages: string[] = []): ScaleUp | undefined {
  const pools = sortBy(cluster.nodePools.values(), (pool) => [unmetBy(pool, pod).length, pool.name]);
  const suitable = pools.filter((pool) => suits(pool, pod));
  const [nearest] = pools;
  if (!nearest || suitable.some(({ skipped }) => !skipped)) return undefined;
  const [broken] = suitable;
  if (broken) {
    const { fault, message } = broken.skipped!;
    return { controller, state: 'pool-not-ready', pool: broken.name, fault, messages: message ? [message] : messages };
  }
  const keys = unique(unmetBy(nearest, pod).map(({ key }) => key));
  // Among pools that have never heard of the label, the first by name is no nearer than the next.
  const isTied = pools[1] && unmetBy(pools[1], pod).length === unmetBy(nearest, pod).length;
  const isNearer = !isTied || nearest.requirements.some(({ key }) => keys.includes(key));
  return keys.length > 0
    ? { controller, state: 'no-match', pool: isNearer ? nearest.name : undefined, keys, messages }
    : { controller, state: 'tainted', pool: nearest.name, taint: repellingTaint(nearest, pod)!, messages };
}

/** The message has one error for each pool. That of the pool which the pod could use is the one that matters. */
export function karpenterDeclined(
  { message }: ClusterEvent,
  nominations: readonly ClusterEvent[],
  pod: Pod,
  cluster: Cluster,
): ScaleUp {
  const common = { controller, messages: [message] } satisfies Partial<ScaleUp>;
  const ruledOut = poolsRuleOut(pod, cluster, common.messages);
  if (ruledOut) return ruledOut;

  // A limit is checked before taints and labels, so a full pool is blamed even if the pod could never use it.
  for (const name of fullPoolsIn(message)) {
    const pool = cluster.nodePools.get(name);
    if (!pool || suits(pool, pod)) return { ...common, state: 'limit', pool: name, usage: pool && tightestLimit(pool) };
  }
  if (/filtered out all|required offering/.test(message) && !saysTooSmall(message))
    return refused(nominations, cluster) ?? { ...common, state: 'declined' };
  const stated = karpenterStated(message, partialPodOf(pod));
  // With the pools in sight, one suits the pod, so the rest of the message is about the others.
  const isOfOthers = cluster.nodePools.size > 0 && stated.state !== 'too-small' && stated.state !== 'unknown';
  return isOfOthers ? { ...common, state: 'declined' } : stated;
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
