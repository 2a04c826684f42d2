import type { Cluster } from '../../cluster/cluster.js';
import type { Device, DeviceRequest } from '../../cluster/model/devices.js';
import { sortBy } from '../../common/collections.js';
import type { NamedClaim } from './pod-claims.js';
import type { DeviceProblem } from './problem.js';
import { select } from './selectors.js';

const NEAREST_FIRST: readonly DeviceProblem['why'][] = ['held', 'too-few', 'no-match', 'no-device'];

export const devicesOfClass = (name: string, devices: readonly Device[], cluster: Cluster): Device[] =>
  devices.filter((device) => select(cluster.deviceClasses.get(name)?.selectors ?? [], device) === true);

/** Why a search found nothing: the request that is furthest from being met by itself, else that they clash. */
export function shortageOf(
  claims: readonly NamedClaim[],
  devices: readonly Device[],
  isTaken: (device: Device) => boolean,
  cluster: Cluster,
): DeviceProblem {
  const shortageFor = (claimName: string, request: DeviceRequest): DeviceProblem | undefined => {
    const ofClass = devicesOfClass(request.deviceClass, devices, cluster);
    const matching = ofClass.filter((device) => select(request.selectors, device) === true);
    if (matching.length === 0) return { claimName, request, why: ofClass.length > 0 ? 'no-match' : 'no-device' };
    const wanted = request.count === 'all' ? matching.length : request.count;
    if (matching.length < wanted) return { claimName, request, why: 'too-few', matching: matching.length };
    const held = request.adminAccess ? [] : matching.filter(isTaken);
    const free = matching.length - held.length;
    if (free >= wanted) return undefined;
    const claim = cluster.resourceClaims.holders.get(held[0]!.id);
    const heldBy = claim && { namespace: claim.namespace, name: claim.user ?? claim.name };
    return { claimName, request, why: 'held', matching: matching.length, free, heldBy };
  };
  const nearestFirst = (problems: DeviceProblem[]): DeviceProblem[] =>
    sortBy(problems, ({ why }) => [NEAREST_FIRST.indexOf(why)]);
  const unmet = claims.flatMap(({ name, requests }) =>
    requests.flatMap((alternatives) => {
      const problems = alternatives.flatMap((request) => shortageFor(name, request) ?? []);
      return problems.length < alternatives.length ? [] : nearestFirst(problems).slice(0, 1);
    }),
  );
  return nearestFirst(unmet).at(-1) ?? { claimName: claims[0]!.name, why: 'no-combination' };
}
