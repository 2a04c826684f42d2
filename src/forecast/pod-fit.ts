import type { Cluster } from '../cluster/cluster.js';
import type { Node } from '../cluster/model/node.js';
import type { Pod } from '../cluster/model/pod.js';
import { deriveSpec } from '../cluster/pod-spec.js';
import { isGpu, type Resources } from '../cluster/quantity.js';
import { minBy, sortBy } from '../common/collections.js';
import type { Work } from '../common/work.js';
import { openPoolFor, showsClusterAutoscaler } from '../diagnosis/scale-up/presence.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import { groupsOf, type Group } from './capacity.js';
import type { ForecastOutcome } from './forecast.js';
import { freeRoomIn, isUsable, reservationOf, workersOf, type FreeOn } from './free-room.js';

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

/** The autoscaler that may add an open node for such a pod. */
function autoscalerFor(asked: Resources, open: readonly Node[], cluster: Cluster): string | undefined {
  const source = { namespace: '', containers: [], tolerations: [], gates: [], pullSecrets: [], disks: [] };
  const requests = new Map(Array.from(asked, ([name, amount]) => [name === ANY_GPU ? 'nvidia.com/gpu' : name, amount]));
  const spec = { ...deriveSpec({ ...source, resizeInfeasible: false }), requests };
  const blank = { namespace: '', name: '', uid: '', labels: new Map(), claims: [], createdAt: 0, deleting: false };
  const pod: Pod = { ...blank, phase: 'Pending', spec };
  if (openPoolFor(pod, cluster)) return 'Karpenter';
  const fitsIfEmpty = (node: Node): boolean =>
    copiesOn(node, asked, (_node, name) => node.allocatable.get(name) ?? 0n) > 0;
  return open.some(fitsIfEmpty) && showsClusterAutoscaler(cluster) ? 'cluster-autoscaler' : undefined;
}

export function* fitOf(requests: Resources, count: number, cluster: Cluster, among = workersOf(cluster)): Work<PodFit> {
  const freeOn = yield* freeRoomIn(cluster);
  const usable = among.filter(isUsable);
  const open = usable.filter((node) => reservationOf(node).length === 0);
  const sumOn = (nodes: readonly Node[]): number =>
    nodes.reduce((sum, one) => sum + copiesOn(one, requests, freeOn), 0);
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
  const fits = copies >= count;
  const autoscaler = !fits && autoscalerFor(requests, open, cluster);
  const mayGetDevices = !fits && [...requests.keys()].some(isGpu) && cluster.deviceClasses.size > 0;
  const doubts = [
    ...(fits && cluster.hidden.has('Pod') ? [phrase('capacity.partial')] : []),
    ...(autoscaler ? [phrase('fit.autoscaler', { autoscaler: { plain: autoscaler } })] : []),
    ...(mayGetDevices ? [phrase('fit.devices')] : []),
  ];
  return {
    outcome: doubts.length > 0 ? 'unsure' : fits ? 'fits' : 'stuck',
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
