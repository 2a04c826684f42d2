import type { V1ManagedFieldsEntry, V1Node, V1NodeCondition, V1NodeStatus } from '@kubernetes/client-node';
import { valueIn } from '../compare.js';
import { CORDON_TAINT, type Node, type Taint } from '../model/node.js';
import { taintOwner } from '../owned-keys.js';
import { parseAmount, parseResources } from '../quantity.js';
import { conditionOf, messageOf, nameOf, NONE, shared, sharedLabels, timeOf, toLabels, toTaint } from './common.js';

const KEPT_ANNOTATIONS =
  /^(unpend\.dev|weave\.works|kured\.dev|machineconfiguration\.openshift\.io|cluster\.x-k8s\.io)\//;
/** The kubelet's own, then those of node-problem-detector and of EKS's node monitoring agent. */
const BAD_WHEN_TRUE = new Set([
  'MemoryPressure',
  'DiskPressure',
  'PIDPressure',
  'NetworkUnavailable',
  'KernelDeadlock',
  'ReadonlyFilesystem',
  'FilesystemCorruptionProblem',
  'CorruptDockerOverlay2',
  'ContainerRuntimeUnhealthy',
  'KubeletUnhealthy',
]);
const BAD_WHEN_FALSE = /^(Kernel|Storage|Networking|ContainerRuntime|AcceleratedHardware)Ready$/;

const MAINTENANCE_CONDITION =
  /^(DrainInProgress|Drained|MaintenancePlanned|MaintenanceInProgress|GracefulNodeShutdownInProgress)$/;

const sharedResources = shared(parseResources);

function isBad({ type, status }: V1NodeCondition): boolean {
  if (type === 'Ready') return status !== 'True';
  return status === 'True' ? BAD_WHEN_TRUE.has(type) : status === 'False' && BAD_WHEN_FALSE.test(type);
}

function failedDevicesOf({ capacity = {}, allocatable = capacity }: V1NodeStatus = {}): readonly string[] {
  const failed = Object.keys(capacity).filter(
    (name) => name.includes('/') && parseAmount(name, capacity[name]!) > parseAmount(name, allocatable[name] ?? 0),
  );
  return failed.length > 0 ? failed : NONE;
}

const writerOf = (metadata: V1Node['metadata'], ...path: string[]): V1ManagedFieldsEntry | undefined =>
  metadata?.managedFields?.find(({ fieldsV1 }) => valueIn(fieldsV1, path));

/** An entry of `managedFields` has the time of its client's last write, whichever field that changed. */
function editsOf({ metadata, spec }: V1Node): Node['edits'] {
  const edits: Node['edits'] = [];
  const add = (what: string | Taint, path: string[], timeAdded?: Date): void => {
    const { manager = '', time } = writerOf(metadata, ...path) ?? {};
    const at = timeOf(timeAdded ?? (manager.startsWith('kubectl') ? time : undefined));
    if (at) edits.push({ what, at });
  };
  for (const [key, value] of toLabels(metadata?.labels)) add(`${key}=${value}`, ['f:metadata', 'f:labels', `f:${key}`]);
  for (const one of spec?.taints ?? [])
    if (!taintOwner(one.key)) add(toTaint(one), ['f:spec', 'f:taints'], one.timeAdded);
  return edits.length > 0 ? edits : undefined;
}

/** Both clues can only be later than the cordon itself, so the earlier one is the better. */
function cordonOf({ metadata, spec }: V1Node): Node['cordon'] {
  const writer = writerOf(metadata, 'f:spec', 'f:unschedulable');
  const mirror = spec?.taints?.find(({ key }) => key === CORDON_TAINT.key);
  const times = [timeOf(writer?.time), timeOf(mirror?.timeAdded)].filter((time) => time !== undefined);
  return { at: times.length > 0 ? Math.min(...times) : undefined, by: writer?.manager };
}

/** A kubelet registers its node as not ready, and stamps that by its own clock. */
const CLOCK_SKEW_MS = 5000;

export function pruneNode(raw: V1Node): Node {
  const { metadata, spec, status } = raw;
  const createdAt = timeOf(metadata?.creationTimestamp);
  const notReady = conditionOf(status, 'Ready', 'False');
  const annotations = Object.entries(metadata?.annotations ?? {}).filter(([key]) => KEPT_ANNOTATIONS.test(key));
  return {
    name: nameOf(metadata),
    uid: metadata?.uid ?? '',
    createdAt,
    reportedAt: timeOf(conditionOf(status, 'Ready')?.lastHeartbeatTime),
    labels: toLabels(metadata?.labels),
    annotations: sharedLabels(Object.fromEntries(annotations)),
    taints: spec?.taints?.map(toTaint) ?? NONE,
    cordon: spec?.unschedulable ? cordonOf(raw) : undefined,
    edits: editsOf(raw),
    allocatable: sharedResources(status?.allocatable ?? status?.capacity ?? {}),
    capacity: sharedResources(status?.capacity ?? status?.allocatable ?? {}),
    badConditions:
      status?.conditions?.filter(isBad).map((condition) => `${condition.type}=${condition.status}`) ?? NONE,
    failedDevices: failedDevicesOf(status),
    notReadyMessage: messageOf(notReady?.message),
    wasReady: (timeOf(notReady?.lastTransitionTime) ?? 0) > (createdAt ?? 0) + CLOCK_SKEW_MS,
    maintenanceConditions:
      status?.conditions?.flatMap(({ type, status: state }) =>
        state === 'True' && MAINTENANCE_CONDITION.test(type) ? type : [],
      ) ?? NONE,
    providerId: spec?.providerID,
    kubeletVersion: status?.nodeInfo?.kubeletVersion,
    deleting: Boolean(metadata?.deletionTimestamp),
  };
}
