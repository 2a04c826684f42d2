import { requestsOf, type ContainerSource, type SpecSource } from './model/pod.js';
import { parseMilli, toSchedulerUnits, type Resources } from './quantity.js';

type Amounts = Record<string, string> | undefined;

const largest = (...amounts: bigint[]): bigint => amounts.reduce((a, b) => (a > b ? a : b), 0n);

const allowsPodLevel = (resource: string): boolean => /^(cpu|memory|hugepages-.*)$/.test(resource);

function requestOf(source: SpecSource, resource: string): bigint {
  const read = (list: Amounts): bigint => parseMilli(list?.[resource] ?? 0);
  // What shrinks frees nothing until the kubelet has applied the resize.
  const resized = (wanted: Amounts, granted: Amounts[] | undefined): bigint =>
    largest(granted && source.resizeInfeasible ? 0n : read(wanted), ...(granted ?? []).map(read));
  const of = (container: ContainerSource): bigint => resized(requestsOf(container), container.granted);

  // A plain init container runs beside the sidecars declared before it, and before any app container.
  // With sidecar 100m, init 1, app 500m the peak is 1100m at start-up, not the 600m that runs later.
  let running = 0n;
  let startUpPeak = 0n;
  for (const container of source.containers) {
    if (container.role === 'init') startUpPeak = largest(startUpPeak, running + of(container));
    else running += of(container);
  }
  const podLevel = allowsPodLevel(resource) && source.podRequests?.[resource] !== undefined;
  return (
    (podLevel ? resized(source.podRequests, source.podGranted) : largest(running, startUpPeak)) + read(source.overhead)
  );
}

/** What the scheduler reserves for a pod. Resources that come to zero are left out, as it skips them. */
export function effectiveRequests(source: SpecSource): Resources {
  const lists = [
    ...source.containers.flatMap((container) => [requestsOf(container), ...(container.granted ?? [])]),
    source.podRequests,
    source.overhead,
  ];
  return new Map(
    [...new Set(lists.flatMap((list) => Object.keys(list ?? {})))]
      .map((resource) => [resource, toSchedulerUnits(resource, requestOf(source, resource))] as const)
      .filter(([, amount]) => amount > 0n),
  );
}
