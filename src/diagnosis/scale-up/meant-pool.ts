import type { Cluster } from '../../cluster/cluster.js';
import { labelsAskedBy, type Pod } from '../../cluster/model/pod.js';
import { isPoolKey } from '../../cluster/pools.js';
import { isGpu } from '../../cluster/quantity.js';
import { ADD_ONS_ONLY } from '../../cluster/reservations.js';
import { minBy } from '../../common/collections.js';
import { obstaclesIn, poolVerdictOf, poolVerdictsFor, suits } from '../../simulation/pools/answer.js';
import type { PoolVerdict, Obstacle, Pool } from '../../simulation/pools/pool.js';
import { isDevice } from '../candidates/requirements.js';
import { cloudProblemIn, type ScaleUp } from './scale-up.js';

export const obstacleOf = <Why extends Obstacle['why']>(
  answer: PoolVerdict,
  why: Why,
): Extract<Obstacle, { why: Why }> | undefined =>
  obstaclesIn(answer).find((one): one is Extract<Obstacle, { why: Why }> => one.why === why);

export const isLargeEnough = (answer: PoolVerdict): boolean => !obstacleOf(answer, 'size');

export const poolsNamedBy = (pod: Pod): string[] =>
  labelsAskedBy(pod).flatMap(({ key, operator, values }) => (operator === 'In' && isPoolKey(key) ? values : []));

/** An application does not belong among the cluster's add-ons just because their pool has its kind of machine. */
export const isKeptForAddOns = ({ key }: { key: string }, pod: Pod): boolean =>
  key === ADD_ONS_ONLY && pod.namespace !== 'kube-system' && poolsNamedBy(pod).length === 0;

/** An empty group shows no labels and so refuses no pod, but a pod that names another pool is not meant for it. */
function withoutStrayGroups(answers: PoolVerdict[], pod: Pod): PoolVerdict[] {
  const names = poolsNamedBy(pod);
  const isNamed = ({ pool }: PoolVerdict): boolean => names.some((name) => pool.name?.includes(name));
  if (!answers.some(isNamed)) return answers;
  return answers.filter((one) => isNamed(one) || !one.pool.groups || one.pool.nodes.length > 0);
}

const isOpen = (answer: PoolVerdict): boolean => suits(answer) && isLargeEnough(answer);

/** Nothing shows that the pool has what the pod needs, so a pool that is made for the pod comes first, even if tainted. */
const isGuess = (answer: PoolVerdict): boolean =>
  answer.verdict === 'unknown' &&
  (answer.unknown.why === 'empty-group' || (answer.unknown.why === 'size' && isDevice(answer.unknown.resource)));

/** A Fargate profile gives a pod this scheduler when the pod is created. No pod gets it later. */
export const isForFargate = ({ spec }: Pod): boolean => spec.schedulerName === 'fargate-scheduler';

/** Most pools offer these, and any zone, so a pod does not select a pool by asking for one. */
const ORDINARY_VALUE = /^(linux|amd64|on-demand|[a-z]+-[a-z]+-?\d-?[a-z])$/;

/** Whether only its taint keeps the pod from a pool that has what the pod asks for, and not just any tainted pool. */
function isBehindTaint(answer: PoolVerdict, answers: readonly PoolVerdict[], pod: Pod, cluster: Cluster): boolean {
  const { pool } = answer;
  const taint = obstacleOf(answer, 'taint')?.taint;
  if (!taint || isKeptForAddOns(taint, pod)) return false;
  const tolerations = [{ operator: 'Exists' }];
  const tolerated = poolVerdictOf(pool, { ...pod, spec: { ...pod.spec, tolerations } }, cluster);
  if (!isOpen(tolerated)) return false;
  if (pool.grower === 'karpenter' && answers.every((one) => obstacleOf(one, 'taint'))) return true;
  const devices = [...pod.spec.requests.keys()].filter(isDevice);
  const hasSome = (device: string): boolean => pool.nodes.some(({ allocatable }) => allocatable.get(device));
  const isForGpus = /gpu/i.test(`${taint.key} ${taint.value}`);
  if (devices.length > 0) return devices.every((one) => one === taint.key || hasSome(one) || (isForGpus && isGpu(one)));
  if (answers.some(suits)) return !isForGpus && tolerated.verdict === 'yes';
  // A pool that was changed after it made its nodes is still the one that the pod belongs in.
  const home = answers.find(
    ({ pool: { nodes } }) => nodes[0] && suits(poolVerdictOf({ nodes, limits: [] }, pod, cluster)),
  );
  if (home) return home === answer;
  const isSpecial = (value: string): boolean =>
    !ORDINARY_VALUE.test(value) || `${pool.name} ${taint.key} ${taint.value}`.includes(value);
  const offered = pool.nodePool?.requirements ?? [];
  return labelsAskedBy(pod).some(({ key, values }) =>
    offered.some((one) => one.key === key && one.values.some((value) => values.includes(value) && isSpecial(value))),
  );
}

/** The pool that the pod is meant for, with its answer. Nothing if every pool is for other pods. */
export function meantPool(pod: Pod, cluster: Cluster, pools?: readonly Pool[]): PoolVerdict | undefined {
  const answers = withoutStrayGroups(poolVerdictsFor(pod, cluster, pools), pod).filter(
    ({ pool }) => pod.isImagined || (pool.grower === 'fargate') === isForFargate(pod),
  );
  const open = minBy(answers.filter(isOpen), (one) => [
    isGuess(one),
    one.verdict !== 'yes',
    (one.pool.grower ?? 'unseen') === 'unseen',
    one.verdict === 'no',
    Boolean(one.pool.nodePool?.skipped),
  ]);
  if (open && !isGuess(open)) return open;
  const behindTaint = answers.filter((one) => isBehindTaint(one, answers, pod, cluster));
  return (
    minBy(behindTaint, (one) => [/gpu/i.test(obstacleOf(one, 'taint')!.taint.key)]) ??
    open ??
    minBy(answers.filter(suits), (one) => [-obstacleOf(one, 'size')!.most]) ??
    answers.find((one) => one.pool.nodePool && !obstacleOf(one, 'labels') && !obstacleOf(one, 'taint'))
  );
}

/** What a pool's answer says of its autoscaler. Nothing if it has none that Unpend can see. */
export function scaleUpOf(answer: PoolVerdict): ScaleUp | undefined {
  const { name, grower: controller, nodePool, groups = [] } = answer.pool;
  if (!controller || controller === 'unseen') return undefined;
  const common = { controller, pool: name, messages: [] };
  const [obstacle] = obstaclesIn(answer);
  switch (obstacle?.why) {
    case 'labels':
    case 'volume': {
      const { unmet, why } = obstacle;
      return { ...common, state: 'no-match', keys: unmet.map(({ key }) => key), unmet, isOfVolume: why === 'volume' };
    }
    case 'taint':
      return { ...common, state: 'tainted', taint: obstacle.taint };
    case 'size':
      return { ...common, state: 'too-small', size: obstacle };
    case 'min-values':
      return { ...common, state: 'declined' };
    case 'skipped': {
      const { fault, message } = nodePool!.skipped!;
      return { ...common, state: 'pool-not-ready', fault, messages: message ? [message] : [] };
    }
    case 'not-for-new-nodes':
    case 'fixed':
      return undefined;
    case 'limit':
    case undefined:
  }
  const usable = groups.filter(({ backoff, isUnhealthy }) => !backoff && !isUnhealthy);
  // A node that has been asked for counts against the maximum before it has joined.
  if (usable.some(({ size, registered }) => size > registered)) return { ...common, state: 'expected', isAsked: true };
  if (obstacle) return { ...common, state: 'limit', usage: obstacle.limit };
  if (answer.verdict !== 'unknown') return { ...common, state: 'expected' };
  const backoff = groups.find((group) => group.backoff)?.backoff;
  if (backoff) {
    const said = [backoff.code, backoff.message].filter(Boolean).join(': ');
    const messages = said ? [said] : [];
    return { ...common, state: 'cloud', problem: cloudProblemIn(said), isBackingOff: true, messages };
  }
  if (groups.length > 0 && usable.length === 0) return { ...common, state: 'unhealthy' };
  const { why } = answer.unknown;
  if (why === 'made-to-fit') return { ...common, state: 'expected' };
  return why === 'size' || why === 'labels' ? { ...common, state: 'unsure' } : undefined;
}
