import type { Cluster } from '../../cluster/cluster.js';
import type { Device } from '../../cluster/model/devices.js';
import type { Node } from '../../cluster/model/node.js';
import type { Pod } from '../../cluster/model/pod.js';
import { matchesAnyTerm } from '../../cluster/model/selectors.js';
import { Budget } from '../../common/budget.js';
import { Allocator, type Assignment } from '../devices/allocator.js';
import { extendedResourceClaims, isAdvertised, resourceClaimsOf } from '../devices/pod-claims.js';
import type { DeviceProblem } from '../devices/problem.js';
import { DeviceSelectors } from '../devices/selectors.js';
import { shortageOf } from '../devices/shortage.js';
import type { AssumedPod, Filter } from '../filter.js';

/** The search's budget for one pod, and what each device of a node that is searched adds to it. */
const TESTS_PER_POD = 2_000_000;
const TESTS_PER_DEVICE = 300;

interface Outcome {
  assignments: readonly Assignment[];
  problems: readonly DeviceProblem[];
}

type Allocate = (node: Node, earlier: readonly Assignment[]) => Outcome;

/** `earlier` are the devices of simulated pods, which may share a claim with this one. */
function allocationFor(pod: Pod, cluster: Cluster): Allocate | undefined {
  const { claims, problems } = resourceClaimsOf(pod, cluster);
  const extended = extendedResourceClaims(pod, cluster);
  if (claims.length + problems.length + extended.length === 0) return undefined;
  const search = { cluster, selectors: new DeviceSelectors(), budget: new Budget(TESTS_PER_POD) };

  return (node, earlier) => {
    const available = cluster.resourceSlices.on(node);
    const elsewhere = claims.filter(
      (claim) =>
        !matchesAnyTerm(claim.allocation?.nodeSelector, node) ||
        earlier.some((one) => one.claim === claim && !available.devices.includes(one.device)),
    );
    const found = [
      ...problems,
      ...elsewhere.map(({ name }): DeviceProblem => ({ claimName: name, why: 'allocated-elsewhere' })),
    ];
    const open = [
      ...claims.filter((claim) => !claim.allocation && !earlier.some((one) => one.claim === claim)),
      ...extended.filter((claim) => !isAdvertised(claim, node)),
    ];
    if (problems.length > 0 || open.length === 0) return { assignments: [], problems: found };

    const isTaken = (device: Device): boolean =>
      cluster.resourceClaims.holders.has(device.id) ||
      earlier.some((one) => one.device === device && !one.request.adminAccess);
    search.budget.grant(TESTS_PER_DEVICE * available.devices.length);
    const result =
      new Allocator(open, available, isTaken, search).allocate() ??
      shortageOf(open, available.devices, isTaken, search);
    return Array.isArray(result)
      ? { assignments: result, problems: found }
      : { assignments: [], problems: [result, ...found] };
  };
}

const assignmentsOfAssumed = new WeakMap<AssumedPod, readonly Assignment[]>();

/** The scheduler sets no device aside for a nominated pod. */
function simulatedAssignments(assumedPods: readonly AssumedPod[], cluster: Cluster): Assignment[] {
  const all: Assignment[] = [];
  for (const assumed of assumedPods.filter(({ nominated }) => !nominated)) {
    if (!assignmentsOfAssumed.has(assumed))
      assignmentsOfAssumed.set(assumed, allocationFor(assumed.pod, cluster)?.(assumed.node, all).assignments ?? []);
    all.push(...assignmentsOfAssumed.get(assumed)!);
  }
  return all;
}

export const dynamicResources: Filter = (pod, cluster) => {
  const allocate = allocationFor(pod, cluster);
  return (
    allocate &&
    ((node, assumedPods) =>
      allocate(node, simulatedAssignments(assumedPods, cluster)).problems.map((problem) => ({
        cause: 'resource-claim',
        ...problem,
      })))
  );
};
