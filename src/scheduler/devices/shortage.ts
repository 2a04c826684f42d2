import type { NodeDevices } from '../../cluster/device-index.js';
import type { Device, DeviceRequest } from '../../cluster/model/devices.js';
import { sortBy } from '../../common/collections.js';
import type { Search } from './allocator.js';
import { countersLeft, hasCountersFor } from './partitions.js';
import type { NamedClaim } from './pod-claims.js';
import type { DeviceProblem } from './problem.js';
import type { DeviceSelectors } from './selectors.js';
import { repellingTaintOf, type DeviceTaint } from './taints.js';

const NEAREST_FIRST: readonly DeviceProblem['why'][] = ['held', 'tainted', 'too-few', 'no-match', 'no-device'];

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
  { devices, slices }: NodeDevices,
  isTaken: (device: Device) => boolean,
  search: Search,
): DeviceProblem {
  const tests = claims
    .flatMap(({ requests }) => requests.flat())
    .reduce((sum, one) => sum + 1 + one.selectors.length + search.cluster.deviceTaintRules.size, 0);
  if (!search.budget.spend(tests * devices.length)) return { claimName: claims[0]!.name, why: 'unknown' };
  const counters = countersLeft(slices, isTaken);
  const shortageFor = (claimName: string, request: DeviceRequest): DeviceProblem | undefined => {
    const ofClass = devicesOfClass(request.deviceClass, devices, search);
    const matching = selected(request.selectors, ofClass, search.selectors);
    if (matching.length === 0) return { claimName, request, why: ofClass.length > 0 ? 'no-match' : 'no-device' };
    const wanted = request.count === 'all' ? matching.length : request.count;
    if (matching.length < wanted) return { claimName, request, why: 'too-few', matching: matching.length };
    const taintOf = (device: Device): DeviceTaint | undefined => repellingTaintOf(device, request, search.cluster);
    const isHeld = (device: Device): boolean =>
      (!request.adminAccess && isTaken(device)) || !hasCountersFor(device, counters);
    const untainted = matching.filter((device) => !taintOf(device));
    if (untainted.length < wanted) return { claimName, request, why: 'tainted', ...taintOf(matching.find(taintOf)!)! };
    const free = untainted.filter((device) => !isHeld(device)).length;
    if (free >= wanted) return undefined;
    const holding = untainted.find(isTaken);
    const claim = holding && search.cluster.resourceClaims.holders.get(holding.id);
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
