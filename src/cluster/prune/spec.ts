import type {
  V1Affinity,
  V1Container,
  V1ContainerStatus,
  V1PodSpec,
  V1PodStatus,
  V1Volume,
} from '@kubernetes/client-node';
import { unique } from '../../common/collections.js';
import { diskOf } from '../disks.js';
import type { ContainerSource, PodSpec, SpecSource } from '../model/pod.js';
import { deriveSpec } from '../pod-spec.js';
import { shared } from './common.js';

type Name = string | undefined;

const ofVolume = ({ secret, configMap, projected, hostPath, nfs, csi }: V1Volume): Name[] => [
  secret?.secretName,
  ...[configMap, secret, ...(projected?.sources ?? []).map((one) => one.secret ?? one.configMap)].flatMap(
    (source: V1Volume['configMap']) =>
      // Admission gives every pod this one.
      source?.name === 'kube-root-ca.crt' ? [] : [source?.name, ...(source?.items ?? []).map(({ key }) => key)],
  ),
  hostPath?.path,
  nfs?.server,
  nfs?.path,
  csi?.driver,
  csi?.volumeAttributes?.['secretProviderClass'],
];

const ofContainer = ({ env, envFrom }: V1Container): Name[] => [
  ...(envFrom ?? []).map((one) => (one.secretRef ?? one.configMapRef)?.name),
  ...(env ?? []).flatMap(({ valueFrom }) => {
    const source = valueFrom?.secretKeyRef ?? valueFrom?.configMapKeyRef;
    return [source?.name, source?.key];
  }),
];

/** The names that an error may blame: of Secrets, ConfigMaps, their keys, mounted paths and the service account. */
function referencesOf(spec: V1PodSpec, serviceAccount: Name): string[] | undefined {
  const containers = [...(spec.initContainers ?? []), ...spec.containers];
  const names = [serviceAccount, ...(spec.volumes ?? []).flatMap(ofVolume), ...containers.flatMap(ofContainer)];
  return names.some(Boolean) ? unique(names.flatMap((name) => (name ? String(name) : []))) : undefined;
}

const sharedSpec = shared(deriveSpec);

function pruneContainer(
  container: V1Container,
  role: ContainerSource['role'],
  { hostNetwork }: V1PodSpec,
  status?: V1PodStatus,
): ContainerSource {
  const statuses = role === 'app' ? status?.containerStatuses : status?.initContainerStatuses;
  const own = role === 'init' ? undefined : statuses?.find(({ name }) => name === container.name);
  const { requests, limits } = container.resources ?? {};
  return {
    name: container.name,
    image: container.image,
    role,
    requests,
    limits,
    granted: own?.resources ? [own.resources.requests ?? {}, own.allocatedResources ?? {}] : undefined,
    hostPorts: (container.ports ?? []).flatMap(({ hostIP, protocol, hostPort, containerPort }) => {
      // The API server fills this in for a pod, but not for a template.
      const port = hostPort || (hostNetwork && containerPort);
      return port ? [{ ip: hostIP || '0.0.0.0', protocol: protocol ?? 'TCP', port: Number(port) }] : [];
    }),
  };
}

type PodLevelStatus = V1PodStatus & Pick<V1ContainerStatus, 'resources' | 'allocatedResources'>;

const grantedToPod = ({ resources, allocatedResources = {} }: PodLevelStatus = {}):
  Record<string, string>[] | undefined => resources && [resources.requests ?? {}, allocatedResources];

/** A DaemonSet pins each pod by node name. Once bound that says nothing, and would stop its pods sharing a spec. */
function withoutPin({ affinity, nodeName }: V1PodSpec): V1Affinity | undefined {
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  const isPin = terms?.every(({ matchFields, matchExpressions }) => matchFields?.length && !matchExpressions?.length);
  return nodeName && isPin ? { ...affinity, nodeAffinity: undefined } : affinity;
}

function localDataOf({ volumes }: V1PodSpec): SpecSource['localData'] {
  if (volumes?.some(({ emptyDir }) => emptyDir && emptyDir.medium !== 'Memory')) return 'emptyDir';
  return volumes?.some(({ hostPath }) => hostPath) ? 'hostPath' : undefined;
}

/** Nothing for `default`, which every namespace has. */
export function serviceAccountOf(spec: V1PodSpec | undefined): string | undefined {
  const name = spec?.serviceAccountName || spec?.serviceAccount;
  return name && name !== 'default' ? String(name) : undefined;
}

/** Picks fields by name, so env values, commands and arguments are never held. */
export function pruneSpec(namespace: string, spec: V1PodSpec | undefined, status?: V1PodStatus): PodSpec {
  if (!Array.isArray(spec?.containers)) throw new Error('spec.containers is missing');
  return sharedSpec({
    namespace,
    containers: [
      ...(spec.initContainers ?? []).map((container) =>
        pruneContainer(container, container.restartPolicy === 'Always' ? 'sidecar' : 'init', spec, status),
      ),
      ...spec.containers.map((container) => pruneContainer(container, 'app', spec, status)),
    ],
    podRequests: spec.resources?.requests,
    podGranted: spec.resources?.requests && grantedToPod(status),
    overhead: spec.overhead,
    resizeInfeasible:
      status?.conditions?.some(({ type, reason }) => type === 'PodResizePending' && reason === 'Infeasible') ?? false,
    priority: spec.priority,
    priorityClassName: spec.priorityClassName,
    preemptionPolicy: spec.preemptionPolicy,
    runtimeClassName: spec.runtimeClassName,
    schedulerName: spec.schedulerName,
    nodeSelector: spec.nodeSelector,
    tolerations: spec.tolerations ?? [],
    affinity: withoutPin(spec),
    topologySpreadConstraints: spec.topologySpreadConstraints,
    gates: (spec.schedulingGates ?? []).map(({ name }) => name),
    pullSecrets: (spec.imagePullSecrets ?? []).flatMap(({ name }) => name ?? []),
    volumeImages: spec.volumes?.flatMap(({ image }) => image?.reference ?? []),
    references: referencesOf(spec, serviceAccountOf(spec)),
    disks: (spec.volumes ?? []).flatMap((volume) => diskOf(volume) ?? []),
    localData: localDataOf(spec),
    claimsDevices: Boolean(spec.resourceClaims?.length) || undefined,
    hasDeadline: Boolean(spec.activeDeadlineSeconds) || undefined,
    hostNetwork: spec.hostNetwork || undefined,
  });
}
