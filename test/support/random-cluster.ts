import type { ControlPlane } from '../../sandbox/cluster/control-plane.js';
import { eventually } from '../../sandbox/wait.js';
import { claim, namespace, node, storageClass, volume } from './objects.js';
import {
  EFFECTS,
  HOST,
  labelsFrom,
  NAMESPACES,
  NODE_LABELS,
  nodeTerms,
  randomPod,
  TAINT_KEYS,
  withPodLevelRequests,
  ZONE,
} from './random-pods.js';
import type { Random } from './random.js';

const DRIVER = 'disk.csi.example.com';
const STORAGE = 'storage.k8s.io/v1';
const BOUND = { 'pv.kubernetes.io/bind-completed': 'yes' };
const MODES = ['ReadWriteOnce', 'ReadWriteOnce', 'ReadWriteMany', 'ReadWriteOncePod'];

const named = (apiVersion: string, kind: string, name: string, fields: object) => ({
  apiVersion,
  kind,
  metadata: { name },
  ...fields,
});

export const podPath = ({ metadata }: any) => `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;

const randomNode = (r: Random, name: string) =>
  node(name, {
    labels: labelsFrom(r, NODE_LABELS, 0.75),
    cordoned: r.chance(0.2),
    taints: r
      .subset(TAINT_KEYS, 0.2)
      .map((key) => ({ key, value: r.pick([undefined, 'yes', 'batch']), effect: r.pick(EFFECTS) })),
    allocatable: {
      cpu: r.pick(['1', '2', '3500m', '8']),
      memory: r.pick(['2Gi', '4G', '16Gi']),
      pods: r.pick(['2', '4', '110', '110']),
      'ephemeral-storage': r.pick(['4Gi', '100Gi']),
      'example.com/gpu': r.maybe(0.3, () => '2'),
    },
  });

const storageClasses = (r: Random) => [
  storageClass('immediate'),
  storageClass('local', { provisioner: 'kubernetes.io/no-provisioner', volumeBindingMode: 'WaitForFirstConsumer' }),
  storageClass('zonal', {
    volumeBindingMode: 'WaitForFirstConsumer',
    allowedTopologies: r.maybe(0.7, () => [
      { matchLabelExpressions: [{ key: ZONE, values: r.pick([['a'], ['b', 'c']]) }] },
    ]),
  }),
  named(STORAGE, 'CSIDriver', DRIVER, { spec: { storageCapacity: r.chance(0.4) } }),
  ...r.subset(NODE_LABELS[ZONE], 0.7).map((zone) =>
    named(STORAGE, 'CSIStorageCapacity', zone, {
      storageClassName: 'zonal',
      nodeTopology: { matchLabels: { [ZONE]: zone } },
      capacity: r.pick(['1Gi', '100Gi']),
      maximumVolumeSize: r.maybe(0.3, () => '2Gi'),
    }),
  ),
];

const placement = (r: Random, nodeNames: string[]) =>
  r.pick([
    () => undefined,
    () => ({ required: nodeTerms(r) }),
    () => ({
      required: {
        nodeSelectorTerms: [{ matchExpressions: [{ key: HOST, operator: 'In', values: [r.pick(nodeNames)] }] }],
      },
    }),
  ])();

function boundPair(r: Random, name: string, place: string, nodeNames: string[]) {
  const common = { accessModes: [r.pick(MODES)], storageClassName: 'immediate' };
  const zoneLabel = r.pick([ZONE, ZONE, 'failure-domain.beta.kubernetes.io/zone']);
  return [
    volume(`pv-${name}`, {
      ...common,
      labels: r.maybe(0.3, () => ({ [zoneLabel]: r.pick(['a', 'b', 'a__c']) })),
      nodeAffinity: placement(r, nodeNames),
      claimRef: { namespace: place, name },
    }),
    claim(name, { ...common, namespace: place, annotations: BOUND, volumeName: `pv-${name}` }),
  ];
}

const unboundClaim = (r: Random, name: string, place: string, nodeNames: string[]) =>
  claim(name, {
    namespace: place,
    size: r.pick(['1Gi', '2Gi', '5Gi']),
    accessModes: [r.pick(MODES)],
    volumeMode: r.pick(['Filesystem', 'Filesystem', 'Filesystem', 'Block']),
    storageClassName: r.pick(['local', 'local', 'local', 'zonal', 'zonal', 'zonal', 'immediate', 'absent', undefined]),
    selector: r.maybe(0.15, () => ({ matchLabels: { tier: 'fast' } })),
    annotations: r.maybe(0.1, () => ({ 'volume.kubernetes.io/selected-node': r.pick(nodeNames) })),
  });

const freeVolume = (r: Random, at: number, nodeNames: string[], claims: any[]) =>
  volume(`free-${at}`, {
    // No two alike: between equals the scheduler's choice is arbitrary.
    size: `${r.pick([1024, 2048, 8192]) + at}Mi`,
    accessModes: r.pick([['ReadWriteOnce'], ['ReadWriteOnce', 'ReadWriteMany'], ['ReadWriteOncePod']]),
    volumeMode: r.pick(['Filesystem', 'Filesystem', 'Filesystem', 'Block']),
    storageClassName: r.pick(['local', 'local', 'zonal']),
    labels: r.maybe(0.4, () => ({ tier: 'fast' })),
    nodeAffinity: placement(r, nodeNames),
    claimRef: r.maybe(at < claims.length ? 0.15 : 0, () => ({
      namespace: claims[at].metadata.namespace,
      name: claims[at].metadata.name,
    })),
  });

export interface ClusterOptions {
  nodes: [least: number, most: number];
  /** Without a volume controller such a claim never binds, and so neither does its pod. */
  unboundClaims: boolean;
  old?: boolean;
}

/** Fills a control plane that runs no controllers. Returns a maker of more pods, which it leaves to the caller to create. */
export async function createRandomCluster(
  plane: ControlPlane,
  r: Random,
  { nodes, unboundClaims, old = false }: ClusterOptions,
) {
  const nodeNames = r.several(...nodes, (at) => `node-${at}`);
  const place = () => r.pick(['default', 'default', ...NAMESPACES]);
  const bound = r.several(8, 16, (at) => boundPair(r, `bound-${at}`, place(), nodeNames)).flat();
  const unbound = unboundClaims ? r.several(8, 14, (at) => unboundClaim(r, `unbound-${at}`, place(), nodeNames)) : [];
  const free = unboundClaims ? r.several(4, 14, (at) => freeVolume(r, at, nodeNames, unbound)) : [];
  const makePod = (name: string, { placed = false } = {}) => {
    const home = place();
    const claims = [...bound, ...(placed ? [] : unbound)]
      .filter(({ metadata }) => metadata.namespace === home)
      .map(({ metadata }) => metadata.name);
    if (unboundClaims && !placed && r.chance(0.2)) claims.push('missing');
    const pod = randomPod(r, name, { namespace: home, nodeNames, claims, old, sociable: placed ? 0.3 : 1 });
    return !old && r.chance(0.08) ? withPodLevelRequests(r, pod) : pod;
  };
  const placed = r.several(0, 2 * nodeNames.length, (at) => makePod(`placed-${at}`, { placed: true }));
  for (const pod of placed) pod.spec.nodeName = r.pick(nodeNames);

  const createAll = (objects: object[]) => Promise.all(objects.map(plane.create));
  await createAll([
    ...NAMESPACES.map((name) => namespace(name, { labels: labelsFrom(r, { team: ['red', 'blue'] }, 0.8) })),
    named('scheduling.k8s.io/v1', 'PriorityClass', 'low', { value: -10 }),
    named('scheduling.k8s.io/v1', 'PriorityClass', 'high', { value: 100 }),
    named('node.k8s.io/v1', 'RuntimeClass', 'sandboxed', {
      handler: 'kata',
      overhead: { podFixed: { cpu: '250m', memory: '120Mi' } },
    }),
    ...nodeNames.map((name) => randomNode(r, name)),
    ...r.subset(nodeNames, 0.7).map((name) =>
      named(STORAGE, 'CSINode', name, {
        spec: {
          drivers: [{ name: DRIVER, nodeID: name, allocatable: r.maybe(0.8, () => ({ count: r.int(1, 3) })) }],
        },
      }),
    ),
    ...storageClasses(r),
  ]);
  const attachments = r.several(0, old ? 0 : 6, (at) =>
    named(STORAGE, 'VolumeAttachment', `detaching-${at}`, {
      spec: { attacher: DRIVER, nodeName: r.pick(nodeNames), source: { persistentVolumeName: `pv-bound-${at}` } },
    }),
  );
  await createAll([...bound, ...unbound, ...free, ...attachments]);
  // Admission reads priority and runtime classes from a cache, which may lag.
  await Promise.all(placed.map((pod) => createWhenAdmitted(plane, pod)));
  await Promise.all([
    ...r
      .subset(free, 0.9)
      .map(({ metadata }) =>
        plane.request('PATCH', `/api/v1/persistentvolumes/${metadata.name}/status`, { status: { phase: 'Available' } }),
      ),
    ...r
      .subset(placed, 0.2)
      .map((pod) =>
        r.chance(0.5)
          ? plane.request('DELETE', podPath(pod))
          : plane.request('PATCH', `${podPath(pod)}/status`, { status: { phase: r.pick(['Succeeded', 'Failed']) } }),
      ),
  ]);
  return { nodeNames, makePod };
}

export const createWhenAdmitted = (plane: ControlPlane, pod: any): Promise<any> =>
  eventually(() => plane.request('POST', `/api/v1/namespaces/${pod.metadata.namespace}/pods`, pod), {
    timeoutMs: 5000,
  });
