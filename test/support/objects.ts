// Small builders of API objects, for a real cluster or for `clusterOf`.

export const node = (
  name: string,
  { labels = {}, taints, cordoned, allocatable, conditions, ...metadata }: any = {},
): any => ({
  apiVersion: 'v1',
  kind: 'Node',
  metadata: { name, labels: { 'kubernetes.io/hostname': name, ...labels }, ...metadata },
  spec: { taints: taints?.map(taint), unschedulable: cordoned },
  status: {
    allocatable: { cpu: '4', memory: '8Gi', pods: '110', ...allocatable },
    capacity: { cpu: '4', memory: '8Gi', pods: '110', ...allocatable },
    conditions: conditions ?? [{ type: 'Ready', status: 'True' }],
  },
});

/** From `key=value:Effect`; the effect defaults to NoSchedule. */
export function taint(text: any) {
  if (typeof text !== 'string') return text;
  const [pair, effect = 'NoSchedule'] = text.split(':');
  const [key, value] = pair.split('=');
  return { key, value, effect };
}

const podSpec = ({ requests, ports, image = 'registry.example.com/app:1', claims, ...spec }: any) => ({
  containers: [{ name: 'main', image, resources: { requests }, ports }],
  volumes: claims?.map((claimName: string) => ({ name: claimName, persistentVolumeClaim: { claimName } })),
  ...spec,
});

export const pod = (
  name: string,
  { namespace = 'default', labels = { app: name }, annotations, metadata, status, ...spec }: any = {},
): any => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, namespace, labels, annotations, ...metadata },
  spec: podSpec(spec),
  status,
});

export const workload = (
  kind: string,
  name: string,
  { namespace = 'default', replicas, labels = {}, annotations, spec: outer, ...spec }: any = {},
): any => ({
  apiVersion: kind === 'Job' ? 'batch/v1' : 'apps/v1',
  kind,
  metadata: { name, namespace },
  spec: {
    replicas,
    selector: kind === 'Job' ? undefined : { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name, ...labels }, annotations },
      spec: { ...podSpec(spec), ...(kind === 'Job' && { restartPolicy: 'Never' }) },
    },
    ...outer,
  },
});

export const deployment = (name: string, options: any = {}) => workload('Deployment', name, options);

export const namespace = (name: string, metadata = {}): any => ({
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name, ...metadata },
});

export const claim = (
  name: string,
  { namespace = 'default', size = '1Gi', annotations, status, ...spec }: any = {},
): any => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name, namespace, annotations },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: size } }, ...spec },
  status,
});

export const volume = (name: string, { size = '1Gi', labels, needs, status, ...spec }: any = {}): any => ({
  apiVersion: 'v1',
  kind: 'PersistentVolume',
  metadata: { name, labels },
  spec: {
    capacity: { storage: size },
    accessModes: ['ReadWriteOnce'],
    csi: { driver: 'disk.csi.example.com', volumeHandle: name },
    nodeAffinity: needs && { required: terms(needs) },
    ...spec,
  },
  status,
});

export const storageClass = (name: string, fields = {}): any => ({
  apiVersion: 'storage.k8s.io/v1',
  kind: 'StorageClass',
  metadata: { name },
  provisioner: 'disk.csi.example.com',
  ...fields,
});

/** Each argument is one term, written as `key Operator value,value; key Operator`. */
export const terms = (...alternatives: string[]) => ({
  nodeSelectorTerms: alternatives.map((term) => ({
    matchExpressions: term.split('; ').map((requirement) => {
      const [key, operator, values] = requirement.split(' ');
      return { key, operator, values: values?.split(',') };
    }),
  })),
});

export const nodeAffinity = (...alternatives: string[]) => ({
  nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms(...alternatives) },
});

export const podRule = (
  rule: 'podAffinity' | 'podAntiAffinity',
  app: string,
  topologyKey = 'kubernetes.io/hostname',
) => ({
  [rule]: {
    requiredDuringSchedulingIgnoredDuringExecution: [{ labelSelector: { matchLabels: { app } }, topologyKey }],
  },
});

export const event = (
  about: string,
  reason: string,
  message: string,
  { at = 0, source = 'kubelet', uid }: any = {},
): any => {
  const [name, kind = 'Pod'] = about.split('/').reverse();
  return {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: `${name}.${reason.toLowerCase()}.${at}`, namespace: 'default' },
    involvedObject: { kind, namespace: 'default', name, uid },
    reason,
    message,
    source: { component: source },
    lastTimestamp: new Date(Date.UTC(2026, 0, 1, 0, 0, at)).toISOString(),
  };
};
