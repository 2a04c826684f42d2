import type { Cluster } from '../cluster/cluster.js';
import type { Node } from '../cluster/model/node.js';
import type { Pod } from '../cluster/model/pod.js';
import { deriveSpec } from '../cluster/pod-spec.js';
import { isGpu, type Resources } from '../cluster/quantity.js';
import { minBy, sortBy } from '../common/collections.js';
import { NODES_BETWEEN_PAUSES, pausingMap, type Work } from '../common/work.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import { copiesThatFit } from '../simulation/fit.js';
import { roomOn, templatesFor } from '../simulation/node-plan.js';
import { poolVerdictsFor } from '../simulation/pools/answer.js';
import type { PoolVerdict, Pool } from '../simulation/pools/pool.js';
import { poolsOf } from '../simulation/pools/pools.js';
import { nodesLeft } from '../simulation/pools/room.js';
import { groupsOf, type Group } from './capacity.js';
import type { ForecastOutcome, ScaleUpForecast } from './forecast.js';
import { freeRoomIn, isUsable, reservationOf, workersOf, type FreeOn } from './free-room.js';
import { isCopied, isWithinLimits, leastShareOf, SAFE_SHARE, templatesOf } from './pool-limits.js';
import { scaleUpForecastOf } from './scale-up.js';

/** Stands for the whole GPUs of any vendor. */
export const ANY_GPU = 'gpu';

/** Whether `count` pods fit that have requests and no other rule. */
export interface PodFit {
  outcome: ForecastOutcome;
  requests: Resources;
  count: number;
  /** How many fit without a toleration. */
  copies: number;
  /** Those that have room, the reserved ones too. */
  groups: (Omit<Group, 'nodes'> & { nodes: string[]; copies: number })[];
  /** The open node that lacks the least, if none has room. */
  nearest?: { node: string; free: Resources };
  /** If none has room, those that have the resources and still take no pod. */
  closed: string[];
  doubts: Phrase[];
  scaleUp?: ScaleUpForecast;
  limitedBy?: Pool[];
  /** What stops the nearest pool that grows, if none would add a node. */
  refusal?: { answer: PoolVerdict; pod: Pod };
}

const resourceOn = ({ allocatable }: Node, resource: string): string =>
  resource === ANY_GPU
    ? ([...allocatable].find(([name, amount]) => amount > 0n && isGpu(name) && !name.includes('/mig-'))?.[0] ??
      'nvidia.com/gpu')
    : resource;

const copiesOn = (node: Node, requests: Resources, freeOn: FreeOn): number =>
  Math.min(
    Number(freeOn(node, 'pods')),
    ...Array.from(requests, ([resource, amount]) => Number(freeOn(node, resourceOn(node, resource)) / amount)),
  );

/** What the pools would add for `count` such pods, or else those whose limit is too low. */
function* growthFor(
  asked: Resources,
  count: number,
  pools: readonly Pool[],
  cluster: Cluster,
): Work<Pick<PodFit, 'scaleUp' | 'limitedBy' | 'refusal'>> {
  const source = { namespace: '', containers: [], tolerations: [], gates: [], pullSecrets: [], disks: [] };
  const requests = new Map(Array.from(asked, ([name, amount]) => [name === ANY_GPU ? 'nvidia.com/gpu' : name, amount]));
  const spec = { ...deriveSpec({ ...source, resizeInfeasible: false }), requests };
  const blank = { namespace: '', name: '', uid: '', labels: new Map(), claims: [], createdAt: 0, deleting: false };
  const pod: Pod = { ...blank, phase: 'Pending', spec };
  const all = poolVerdictsFor(pod, cluster, pools);
  const answers = all.filter(({ verdict }) => verdict !== 'no');
  if (answers.length === 0) return { refusal: all[0] && { answer: all[0], pod } };
  const templates = yield* templatesFor([pod], cluster);
  let most = 0;
  for (const answer of answers) {
    const own = templatesOf(answer.pool, templates);
    const copies = own.map((template) => ({ template, each: copiesThatFit(pod, (name) => roomOn(template, name)) }));
    const useful = sortBy(
      copies.filter(({ each }) => each > 0),
      ({ each }) => [-each],
    );
    const plan = useful
      .map(({ template, each }) => [{ template, count: Math.ceil(count / each) }])
      .find(isWithinLimits);
    if (plan) return { scaleUp: scaleUpForecastOf([answer], plan) };
    const share = leastShareOf([answer.pool], (resource) => requests.get(resource) ?? 0n);
    const isExact = isCopied(answer, pod, own);
    if (!isExact && share * count <= SAFE_SHARE && useful.length === 0)
      return { scaleUp: scaleUpForecastOf([answer], []) };
    most += isExact
      ? Math.max(0, ...useful.map(({ template, each }) => each * nodesLeft(answer.pool, template)))
      : 1 / share;
  }
  if (most >= count) return { scaleUp: scaleUpForecastOf(answers, [], 'near-limit') };
  return { limitedBy: answers.map(({ pool }) => pool).filter(({ limits }) => limits.length > 0) };
}

export function* fitOf(requests: Resources, count: number, cluster: Cluster, among = workersOf(cluster)): Work<PodFit> {
  const freeOn = yield* freeRoomIn(cluster);
  const usable = among.filter(isUsable);
  const open = usable.filter((node) => reservationOf(node).length === 0);
  const room = new Map(
    yield* pausingMap(usable, (node) => [node, copiesOn(node, requests, freeOn)] as const, NODES_BETWEEN_PAUSES),
  );
  const sumOn = (nodes: readonly Node[]): number => nodes.reduce((sum, one) => sum + room.get(one)!, 0);
  const roomy = sortBy(usable, (node) => [-sumOn([node]), node.name]).filter((node) => sumOn([node]) > 0);
  const copies = sumOn(open);
  const freeOf = (node: Node): Resources =>
    new Map(Array.from(requests.keys(), (resource) => [resource, freeOn(node, resourceOn(node, resource))]));
  const scarcestShare = (node: Node): number =>
    Math.min(...Array.from(freeOf(node), ([resource, free]) => Number(free) / Number(requests.get(resource))));
  const withSlot = copies > 0 ? [] : open.filter((node) => freeOn(node, 'pods') > 0n && scarcestShare(node) > 0);
  const nearest = minBy(withSlot, (node) => [-scarcestShare(node), node.name]);
  const closed =
    copies > 0 ? [] : among.filter((node) => scarcestShare(node) >= 1 && !(isUsable(node) && sumOn([node]) > 0));
  yield;
  const fits = copies >= count;
  const asked = new Set(among);
  const isWhole = workersOf(cluster).every((node) => asked.has(node));
  const pools = poolsOf(cluster).filter(
    ({ grower, nodes }) => grower && (isWhole || nodes.some((node) => asked.has(node))),
  );
  const growth = fits ? {} : yield* growthFor(requests, count - copies, pools, cluster);
  const mayGetDevices = !fits && [...requests.keys()].some(isGpu) && cluster.deviceClasses.size > 0;
  const mayBeAtZero =
    growth.refusal && isWhole && roomy.length === 0 && pools.some(({ grower }) => grower === 'unseen');
  const doubts = [
    ...(mayBeAtZero ? [phrase('forecast.doubt.group-at-zero')] : []),
    ...(fits && cluster.hidden.has('Pod') ? [phrase('capacity.partial')] : []),
    ...(mayGetDevices ? [phrase('fit.devices')] : []),
  ];
  return {
    ...growth,
    outcome: growth.scaleUp || doubts.length > 0 ? 'unsure' : fits ? 'fits' : 'stuck',
    requests,
    count,
    copies,
    groups: groupsOf(roomy).map((group) => ({
      ...group,
      nodes: group.nodes.map(({ name }) => name),
      copies: sumOn(group.nodes),
    })),
    nearest: nearest && { node: nearest.name, free: freeOf(nearest) },
    closed: closed.map(({ name }) => name),
    doubts,
  };
}
