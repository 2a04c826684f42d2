import type { Device, DeviceRequest } from '../../cluster/model/devices.js';
import { sortBy } from '../../common/collections.js';
import type { Search } from './allocator.js';
import type { NamedClaim } from './pod-claims.js';
import type { DeviceProblem } from './problem.js';
import type { DeviceSelectors } from './selectors.js';

const NEAREST_FIRST: readonly DeviceProblem['why'][] = ['held', 'too-few', 'no-match', 'no-device'];

/** With those in doubt, so that no shortage is claimed for want of an answer. */
const selected = (expressions: readonly string[], devices: readonly Device[], selectors: DeviceSelectors): Device[] =>
  devices.filter((device) => {
    const selection = selectors.select(expressions, device);
    return selection === true || selection === 'unknown';
  });

export const devicesOfClass = (
  name: string,
  devices: readonly Device[],
  { cluster, selectors }: Omit<Search, 'budget'>,
): Device[] => selected(cluster.deviceClasses.get(name)?.selectors ?? [], devices, selectors);

/** Why a search found nothing: the request that is furthest from being met by itself, else that they clash. */
export function shortageOf(
  claims: readonly NamedClaim[],
  devices: readonly Device[],
  isTaken: (device: Device) => boolean,
  search: Search,
): DeviceProblem {
  const tests = claims
    .flatMap(({ requests }) => requests.flat())
    .reduce((sum, one) => sum + 1 + one.selectors.length, 0);
  if (!search.budget.spend(tests * devices.length)) return { claimName: claims[0]!.name, why: 'unknown' };
  const shortageFor = (claimName: string, request: DeviceRequest): DeviceProblem | undefined => {
    const ofClass = devicesOfClass(request.deviceClass, devices, search);
    const matching = selected(request.selectors, ofClass, search.selectors);
    if (matching.length === 0) return { claimName, request, why: ofClass.length > 0 ? 'no-match' : 'no-device' };
    const wanted = request.count === 'all' ? matching.length : request.count;
    if (matching.length < wanted) return { claimName, request, why: 'too-few', matching: matching.length };
    const held = request.adminAccess ? [] : matching.filter(isTaken);
    const free = matching.length - held.length;
    if (free >= wanted) return undefined;
    const claim = search.cluster.resourceClaims.holders.get(held[0]!.id);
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
