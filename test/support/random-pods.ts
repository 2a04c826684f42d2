import type { Random } from './random.js';

export const ZONE = 'topology.kubernetes.io/zone';
export const HOST = 'kubernetes.io/hostname';
export const NAMESPACES = ['default', 'shop', 'data'];
export const NODE_LABELS: Record<string, string[]> = {
  [ZONE]: ['a', 'b', 'c'],
  disk: ['ssd', 'hdd'],
  rack: ['r1', 'r2', 'r3', 'r4'],
  generation: ['1', '5', '12', 'new'],
};
export const TAINT_KEYS = ['dedicated', 'maintenance', 'example.com/spot'];
export const EFFECTS = ['NoSchedule', 'NoExecute', 'PreferNoSchedule'];
const POD_LABELS: Record<string, string[]> = { app: ['web', 'db', 'cache', 'api'], track: ['old', 'new'] };

export const labelsFrom = (r: Random, choices: Record<string, string[]>, odds: number) =>
  Object.fromEntries(r.subset(Object.entries(choices), odds).map(([key, values]) => [key, r.pick(values)]));

function requirement(r: Random, choices: Record<string, string[]>) {
  const key = r.pick(Object.keys(choices));
  const operator = r.pick([
    'In',
    'In',
    'In',
    'NotIn',
    'Exists',
    'DoesNotExist',
    ...(key === 'generation' ? ['Gt', 'Lt', 'Gt', 'Lt'] : []),
  ]);
  if (operator.endsWith('In')) return { key, operator, values: r.several(1, 2, () => r.pick(choices[key])) };
  return { key, operator, values: operator.length === 2 ? [String(r.int(0, 12))] : undefined };
}

export const nodeTerms = (r: Random, nodeNames: string[] = []) => ({
  nodeSelectorTerms: r.several(1, 2, () =>
    nodeNames.length > 0 && r.chance(0.15)
      ? { matchFields: [{ key: 'metadata.name', operator: r.pick(['In', 'NotIn']), values: [r.pick(nodeNames)] }] }
      : { matchExpressions: r.several(1, 2, () => requirement(r, NODE_LABELS)) },
  ),
});

function podSelector(r: Random) {
  if (r.chance(0.06)) return r.pick([{}, undefined]);
  return r.chance(0.7)
    ? { matchLabels: { app: r.pick(POD_LABELS.app) } }
    : { matchExpressions: [requirement(r, POD_LABELS)] };
}

const podRule = (r: Random) => ({
  requiredDuringSchedulingIgnoredDuringExecution: r.several(1, 2, () => ({
    labelSelector: podSelector(r),
    topologyKey: r.pick([HOST, HOST, ZONE, 'rack']),
    namespaces: r.maybe(0.2, () => [r.pick(NAMESPACES)]),
    namespaceSelector: r.maybe(0.2, () => r.pick([{}, { matchLabels: { team: r.pick(['red', 'blue']) } }])),
  })),
});

function spreadRule(r: Random, topologyKey: string) {
  const isHard = r.chance(0.85);
  return {
    topologyKey,
    maxSkew: r.int(1, 2),
    whenUnsatisfiable: isHard ? 'DoNotSchedule' : 'ScheduleAnyway',
    ...(r.chance(0.25)
      ? { labelSelector: { matchLabels: { app: r.pick(POD_LABELS.app) } }, matchLabelKeys: ['track'] }
      : { labelSelector: podSelector(r) }),
    minDomains: r.maybe(isHard ? 0.25 : 0, () => r.int(1, 5)),
    nodeAffinityPolicy: r.pick([undefined, 'Honor', 'Ignore']),
    nodeTaintsPolicy: r.pick([undefined, 'Honor', 'Ignore']),
  };
}

function container(r: Random, name: string, mayHoldPort: boolean) {
  const devices = r.maybe(0.08, () => ({ 'example.com/gpu': String(r.int(1, 2)) }));
  const requests = labelsFrom(
    r,
    {
      cpu: ['0', '100m', '0.25', '500m', '1', '1001m'],
      memory: ['64Mi', '0.5Gi', '1G', '1Gi', '1e9', '1500m'],
      'ephemeral-storage': ['1Gi', '2G'],
    },
    0.5,
  );
  const port = {
    containerPort: 80,
    hostPort: r.pick([80, 443]),
    protocol: r.pick(['TCP', 'TCP', 'UDP']),
    hostIP: r.pick([undefined, '0.0.0.0', '10.0.0.1', '10.0.0.2']),
  };
  return {
    name,
    image: 'registry.example.com/app:1',
    resources: r.chance(0.1) ? { limits: { ...requests, ...devices } } : { requests, limits: devices },
    ports: r.maybe(mayHoldPort ? 0.2 : 0, () => [port]),
  };
}

function toleration(r: Random) {
  const key = r.pick([...TAINT_KEYS, ...TAINT_KEYS, 'node.kubernetes.io/unschedulable', undefined]);
  const match = !key || r.chance(0.5) ? { operator: 'Exists' } : { value: r.pick(['', 'yes', 'batch']) };
  return { key, ...match, effect: r.pick([undefined, ...EFFECTS]) };
}

export interface PodOptions {
  namespace: string;
  nodeNames: string[];
  /** The claims that it may mount. */
  claims: string[];
  /** Scales the odds of rules between pods. */
  sociable: number;
  /** Leaves out what Kubernetes 1.29 lacks or treats differently. */
  old: boolean;
}

export function randomPod(r: Random, name: string, { namespace, nodeNames, claims, sociable, old }: PodOptions): any {
  const portHolder = r.pick(['app', 'app', 'init']);
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace, labels: labelsFrom(r, POD_LABELS, 0.85) },
    spec: {
      containers: r.several(1, 2, (at) => container(r, `app-${at}`, at === 0 && portHolder === 'app')),
      initContainers: r.maybe(0.3, () =>
        r.several(1, 3, (at) => ({
          ...container(r, `init-${at}`, at === 0 && portHolder === 'init' && !old),
          restartPolicy: r.pick([undefined, 'Always']),
        })),
      ),
      runtimeClassName: r.maybe(0.1, () => 'sandboxed'),
      priorityClassName: r.pick([undefined, undefined, 'low', 'high']),
      tolerations: r.several(0, 2, () => toleration(r)),
      nodeSelector: labelsFrom(r, NODE_LABELS, 0.12),
      affinity: {
        nodeAffinity: r.maybe(0.3, () => ({ requiredDuringSchedulingIgnoredDuringExecution: nodeTerms(r, nodeNames) })),
        podAffinity: r.maybe(0.2 * sociable, () => podRule(r)),
        podAntiAffinity: r.maybe(0.25 * sociable, () => podRule(r)),
      },
      topologySpreadConstraints: r.subset([ZONE, HOST, 'rack'], 0.18 * sociable).map((key) => spreadRule(r, key)),
      volumes: [
        ...r
          .subset(claims, 0.7 / claims.length)
          .map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } })),
        ...r.subset(['one', 'two'], 0.04).map((disk) => ({
          name: `iscsi-${disk}`,
          iscsi: {
            targetPortal: '10.0.0.9:3260',
            iqn: `iqn.2001-04.com.example:${disk}`,
            lun: 0,
            readOnly: r.chance(0.5),
          },
        })),
      ],
    },
  };
}

/** Pod-level requests may not be less than the containers' own, so those go. */
export function withPodLevelRequests(r: Random, pod: any) {
  for (const one of [...pod.spec.containers, ...(pod.spec.initContainers ?? [])]) delete one.resources;
  pod.spec.resources = { requests: { cpu: r.pick(['500m', '2']), memory: r.pick(['1Gi', '3Gi']) } };
  return pod;
}
