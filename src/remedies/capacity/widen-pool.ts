import type { Change } from '../../cluster/change.js';
import type { NodePool } from '../../cluster/model/karpenter.js';
import type { Node } from '../../cluster/model/node.js';
import type { Pod } from '../../cluster/model/pod.js';
import { accepts, type Labels } from '../../cluster/model/selectors.js';
import { equalities } from '../../cluster/prune/common.js';
import { sortBy, unique } from '../../common/collections.js';
import { phrase } from '../../i18n/phrase.js';
import { poolVerdictOf } from '../../simulation/pools/answer.js';
import { listedIn, onKey, ZONE } from '../../simulation/pools/labels.js';
import { isMachineKey } from '../../simulation/pools/machines.js';
import type { Pool } from '../../simulation/pools/pool.js';
import { poolsOf } from '../../simulation/pools/pools.js';
import type { WorkloadContext } from '../context.js';
import { raising } from '../instructions.js';
import type { Proposal } from '../remedy.js';

const CAPACITY_TYPE = 'karpenter.sh/capacity-type';
const ARCH = 'kubernetes.io/arch';
/** Of the labels that follow from a machine's type, only these may gain a value. Any other is a bound that someone meant. */
const NAMES_A_KIND = /\/(instance|sku)-(type|name|family|category|size)$/;
const ACCELERATOR = /gpu|neuron/;

/** Machines that the pool could be allowed. They differ from its own in the labels whose keys are `about`. */
interface Option {
  about: (key: string) => boolean;
  labels: Labels;
  sibling?: string;
}

const ON_DEMAND: Option = { about: (key) => key === CAPACITY_TYPE, labels: new Map([[CAPACITY_TYPE, 'on-demand']]) };

const listed = ({ nodePool }: Pool, key: string): readonly string[] =>
  listedIn(onKey(key, nodePool!.requirements)) ?? [];

/** An accelerator that the pod does not ask for would be paid for and stand idle. */
const isRightFor = ({ spec: { requests } }: Pod, { allocatable }: Node): boolean =>
  [...requests].every(([resource, amount]) => amount <= (allocatable.get(resource) ?? 0n)) &&
  [...allocatable].every(([resource, amount]) => !amount || !ACCELERATOR.test(resource) || requests.has(resource));

/** A family has machines of many sizes, so one that a sibling lists counts even while that sibling has no node. */
function listedFamilies(sibling: Pool): Labels[] {
  const { requirements, taints } = sibling.nodePool!;
  const [arch, ...others] = listed(sibling, ARCH);
  if (!arch || others.length > 0 || taints.some(({ key }) => ACCELERATOR.test(key))) return [];
  return requirements
    .filter(({ key }) => NAMES_A_KIND.test(key) && /(family|category)$/.test(key))
    .flatMap(({ key }) => listed(sibling, key).map((value) => new Map([[ARCH, arch]]).set(key, value)));
}

/** The smallest come first. The pod's images may be for one architecture only, so that stays as it is. */
function machinesOf(siblings: readonly Pool[], pool: Pool, pod: Pod): Option[] {
  const inUse = pool.nodes.length > 0 ? pool.nodes.map(({ labels }) => labels.get(ARCH)) : listed(pool, ARCH);
  const arch = inUse.length === 0 || inUse.includes('amd64') ? 'amd64' : inUse[0];
  const machines = siblings.flatMap((sibling) => [
    ...sibling.nodes
      .filter((node) => isRightFor(pod, node))
      .map(({ labels, capacity }) => ({ labels, sibling: sibling.name, cpu: Number(capacity.get('cpu')) })),
    ...listedFamilies(sibling).map((labels) => ({ labels, sibling: sibling.name, cpu: Infinity })),
  ]);
  return sortBy(machines, ({ cpu }) => [cpu])
    .filter(({ labels }) => labels.get(ARCH) === arch)
    .map(({ labels, sibling }) => ({ labels, sibling, about: isMachineKey }));
}

const zonesOf = (sibling: Pool): Option[] =>
  unique([...sibling.nodes.flatMap(({ labels }) => labels.get(ZONE) ?? []), ...listed(sibling, ZONE)]).map((zone) => ({
    about: (key) => key === ZONE,
    labels: new Map([[ZONE, zone]]),
    sibling: sibling.name,
  }));

/** The values that the pool's lists must gain. There are none if it allows the option already, or forbids it outright. */
function additionsFor({ about, labels }: Option, { writtenRequirements }: NodePool): Map<string, string> {
  const unmet = writtenRequirements.filter(
    ({ key, operator, values = [] }) => about(key) && !accepts({ key, operator, values }, labels.get(key)),
  );
  const mayGain = unmet.every(
    ({ key, operator }) => operator === 'In' && labels.has(key) && (NAMES_A_KIND.test(key) || !isMachineKey(key)),
  );
  return new Map(mayGain ? unmet.map(({ key }) => [key, labels.get(key)!]) : []);
}

/** Asks the pool as if it had only the new machines, since those that it allows today are not to be had. */
function takesPod({ about, labels }: Option, pool: Pool, pod: Pod, { cluster }: WorkloadContext): boolean {
  const requirements = [
    ...pool.nodePool!.requirements.filter(({ key }) => !about(key)),
    ...equalities(Object.fromEntries([...labels].filter(([key]) => about(key)))),
  ];
  return (
    poolVerdictOf({ ...pool, nodePool: { ...pool.nodePool!, requirements, minValues: [] } }, pod, cluster).verdict !==
    'no'
  );
}

function widening({ name, writtenRequirements: before }: NodePool, additions: Labels): Change {
  const after = before.map((one) => {
    const value = one.operator === 'In' && additions.get(one.key);
    return value && !one.values?.includes(value) ? { ...one, values: [...(one.values ?? []), value] } : one;
  });
  const path = ['spec', 'template', 'spec', 'requirements'];
  return { target: { kind: 'NodePool', name }, edits: [{ path, before, after }] };
}

/** For a pod whose NodePool allows only machines that the cloud has run out of. */
export function widenPool(context: WorkloadContext): Proposal[] {
  const { pod, scaleUp } = context.diagnosis;
  if (!pod || !scaleUp?.leads || scaleUp.state !== 'cloud' || scaleUp.problem !== 'capacity') return [];
  const pools = poolsOf(context.cluster).filter(({ nodePool }) => nodePool);
  const pool = pools.find(({ name }) => name === scaleUp.pool);
  if (!pool?.nodePool) return [];
  const { nodePool } = pool;
  const siblings = pools.filter((other) => other !== pool);
  const options = [ON_DEMAND, ...machinesOf(siblings, pool, pod), ...siblings.flatMap(zonesOf)]
    .map((option) => ({ ...option, additions: additionsFor(option, nodePool) }))
    .filter(({ additions }) => additions.size > 0);
  const best = sortBy(options, ({ additions }) => [additions.size]).find((one) => takesPod(one, pool, pod, context));
  if (!best) return [];

  const { sibling, additions } = best;
  const values = Array.from(additions, ([key, value]) => `${key}=${value}`);
  const forReviewers = [phrase('advice.widen.cost')];
  const says = [
    sibling
      ? phrase('advice.widen.like-sibling', { pool: nodePool.name, values, sibling })
      : phrase('advice.widen.on-demand', { pool: nodePool.name }),
    ...forReviewers,
    ...(sibling && !options[0]!.sibling ? [phrase('advice.widen.not-on-demand')] : []),
  ];
  const remedy = raising('widen-pool', { says }, widening(nodePool, additions), nodePool.manager, context);
  // An application should not be starved for a shortage that passes.
  return [{ ...remedy, forReviewers, isEvident: true, supersedes: ['scale-up', 'lower-requests'] }];
}
