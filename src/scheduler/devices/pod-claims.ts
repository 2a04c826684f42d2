import { sees, type Cluster } from '../../cluster/cluster.js';
import type { DeviceClaim, DeviceClass, ResourceClaim } from '../../cluster/model/devices.js';
import type { Node } from '../../cluster/model/node.js';
import { keyOf, type Pod, type ResourceClaimUse } from '../../cluster/model/pod.js';
import { minBy } from '../../common/collections.js';
import type { DeviceProblem } from './problem.js';

export type NamedClaim = DeviceClaim & { name: string };

const CLASS_PREFIX = 'deviceclass.resource.kubernetes.io/';

/** The class whose devices stand in for an extended resource on nodes that advertise none of it. */
export function classServing(resource: string, { deviceClasses }: Cluster): DeviceClass | undefined {
  if (resource.startsWith(CLASS_PREFIX)) return deviceClasses.get(resource.slice(CLASS_PREFIX.length));
  const serving = [...deviceClasses.values()].filter(({ extendedResource }) => extendedResource === resource);
  return minBy(serving, ({ createdAt, name }) => [-createdAt, name]);
}

/** The claims that the scheduler would make for the pod's extended resources, each named for its resource. */
export const extendedResourceClaims = (pod: Pod, cluster: Cluster): NamedClaim[] =>
  [...pod.spec.requests].flatMap(([name, amount]) => {
    const deviceClass = amount > 0n ? classServing(name, cluster)?.name : undefined;
    if (!deviceClass) return [];
    const request = { name, deviceClass, selectors: [], count: Number(amount), adminAccess: false };
    return { name, requests: [[request]], constraints: [], isModelled: true };
  });

export const isAdvertised = ({ name }: NamedClaim, node: Node): boolean => Boolean(node.allocatable.get(name));

/** A dump with neither kind may just have left them out. */
const seesDevices = (cluster: Cluster): boolean =>
  sees(cluster, 'ResourceSlice') &&
  sees(cluster, 'DeviceClass') &&
  !(cluster.assumedEmpty.has('ResourceSlice') && cluster.assumedEmpty.has('DeviceClass'));

function lookUp(
  { alias, template, name }: ResourceClaimUse,
  pod: Pod,
  cluster: Cluster,
): ResourceClaim | DeviceProblem {
  if (!name) return { claimName: template ?? alias, why: 'not-created' };
  const { namespace } = pod;
  const claim = cluster.resourceClaims.get(keyOf({ namespace, name }));
  if (!claim) return { claimName: name, why: sees(cluster, 'ResourceClaim', namespace) ? 'absent' : 'unknown' };
  if (claim.deleting) return { claimName: name, why: 'deleting' };
  if (template && claim.owner?.name !== pod.name) return { claimName: name, why: 'not-owned' };
  if (claim.allocation) return claim;
  if (!seesDevices(cluster) || !claim.isModelled) return { claimName: name, why: 'unknown' };
  const request = claim.requests.flat().find(({ deviceClass }) => !cluster.deviceClasses.has(deviceClass));
  return request ? { claimName: name, why: 'no-class', request } : claim;
}

/** The pod's claims, and what is wrong with the others whatever the node. */
export function resourceClaimsOf(pod: Pod, cluster: Cluster): { claims: ResourceClaim[]; problems: DeviceProblem[] } {
  const found = [...new Set((pod.trouble?.resourceClaims ?? []).map((use) => lookUp(use, pod, cluster)))];
  return {
    claims: found.filter((one): one is ResourceClaim => !('why' in one)),
    problems: found.filter((one): one is DeviceProblem => 'why' in one),
  };
}
