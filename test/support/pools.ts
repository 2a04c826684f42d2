import { setTimeout as sleep } from 'node:timers/promises';
import { type ControlPlane, startControlPlane } from '../../sandbox/cluster/control-plane.js';
import { KUBELET_ANNOTATION, startKubelet } from '../../sandbox/cluster/kubelet.js';
import type { Servers } from '../../sandbox/servers.js';
import { namespace, node, podRule, storageClass, volume, workload } from './objects.js';
import { HOST, ZONE } from './random-pods.js';
import type { Random } from './random.js';

// Each seeded case has a namespace and nodes of its own, so that one control plane judges many at once.

/** Longer than the scheduler's backoff, and than a controller's after a few refusals. */
const QUIET_MS = 4000;
const KINDS = 'nodes,ns,pods,deploy,rs,sts,ds,jobs,pvc,pv,sc,priorityclasses,limitranges,resourcequotas,pdb';

export const SHARED = [
  storageClass('local', { provisioner: 'kubernetes.io/no-provisioner', volumeBindingMode: 'WaitForFirstConsumer' }),
  { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name: 'high' }, value: 1000 },
];

export async function withControlPlane(servers: Servers, use: (plane: ControlPlane) => Promise<void>) {
  const plane = await startControlPlane(servers, {
    featureGates: 'MaxUnavailableStatefulSet=true',
    scheduler: { config: { podMaxBackoffSeconds: 1 } },
  });
  const kubelet = startKubelet(plane);
  try {
    await plane.create(SHARED);
    await use(plane);
  } finally {
    await kubelet.stop();
    await plane.stop();
  }
}

/** Keeps a copy of every pod up to date, and tells `onChange` of each change. */
export async function watchPods(plane: ControlPlane, onChange = (_pod: any, _pods: Map<string, any>) => {}) {
  const { items, metadata }: any = await plane.request('GET', '/api/v1/pods');
  const pods = new Map<string, any>(items.map((pod: any) => [pod.metadata.uid, pod]));
  const stopping = new AbortController();
  async function watch() {
    const path = `/api/v1/pods?watch=true&resourceVersion=${metadata.resourceVersion}`;
    for await (const { type, object: pod } of plane.watch<any>(path, stopping.signal)) {
      if (type === 'DELETED') pods.delete(pod.metadata.uid);
      else pods.set(pod.metadata.uid, pod);
      onChange(pod, pods);
    }
  }
  const lasted = watch()
    .catch(() => undefined)
    .then(() => stopping.signal.aborted);
  async function stop() {
    stopping.abort();
    if (!(await lasted)) throw new Error('The watch on pods ended early.');
  }
  return { pods, stop };
}

/** Waits until no pod has changed for a while. `meanwhile` is anyone else who acts, such as a drain. */
export async function settled(plane: ControlPlane, meanwhile = async (_pods: any[]) => {}, quietMs = QUIET_MS) {
  const watch = await watchPods(plane);
  for (let [last, since] = ['', Date.now()]; ; await sleep(500)) {
    // A pod on a node that is down stays Terminating, so nothing may wait for it.
    const pods = [...watch.pods.values()].filter(
      ({ metadata }) => metadata.annotations?.[KUBELET_ANNOTATION] !== 'hold',
    );
    await meanwhile(pods);
    const state = pods
      .map(({ metadata, spec, status }) => [metadata!.uid, metadata!.deletionTimestamp, spec!.nodeName, status!.phase])
      .join();
    const isUnderWay = pods.some(({ metadata, spec, status }) =>
      spec!.nodeName ? status!.phase === 'Pending' || metadata!.deletionTimestamp : !status!.conditions?.length,
    );
    if (state !== last || isUnderWay) [last, since] = [state, Date.now()];
    else if (Date.now() - since > quietMs) return watch.stop().then(() => pods);
  }
}

/** Returns what gives the objects of one case, as a dump of a cluster that has nothing else. */
export async function dumps(plane: ControlPlane) {
  const { items } = JSON.parse(await plane.kubectl('get', KINDS, '-A', '-o', 'json'));
  const caseOf = ({ kind, metadata }: any) =>
    kind === 'Namespace' ? metadata.name : (metadata.namespace ?? metadata.labels?.case);
  return (name: string): any[] => items.filter((object: any) => (caseOf(object) ?? name) === name);
}

export function poolCase(r: Random, name: string) {
  const zones = ['a', 'b', 'c'].slice(0, r.int(1, 3));
  const pools = [
    { pool: 'general', cpu: r.pick(['2', '4']), count: r.int(2, 5) },
    ...r.subset([{ pool: 'large', cpu: '8', count: 1 }], 0.2),
  ];
  const nodes = pools.flatMap(({ pool, cpu, count }) =>
    Array.from({ length: count }, (_, at) =>
      node(`${name}-${pool}-${at}`, {
        labels: { case: name, pool, [ZONE]: zones[at % zones.length] },
        taints: pool === 'large' && r.chance(0.5) ? ['dedicated=large'] : undefined,
        allocatable: { cpu, memory: '16Gi' },
      }),
    ),
  );
  const make = (kind: string, app: string, { nodeSelector, ...options }: any = {}) =>
    workload(kind, app, { namespace: name, nodeSelector: { case: name, ...nodeSelector }, ...options });
  /** At most one rule beyond its size. */
  const rule = (app: string): any =>
    r.pick([
      ...Array.from({ length: 5 }, () => ({})),
      { affinity: podRule('podAntiAffinity', app) },
      { ports: [{ containerPort: 80, hostPort: 80 }] },
      { nodeSelector: { [ZONE]: r.pick(zones) } },
      ...[ZONE, HOST].map((topologyKey) => ({
        topologySpreadConstraints: [
          { topologyKey, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', labelSelector: { matchLabels: { app } } },
        ],
      })),
    ]);
  const disks = (count: number) =>
    r.several(count, count, (at) =>
      volume(`${name}-disk-${at}`, {
        labels: { case: name },
        storageClassName: 'local',
        needs: r.pick([`${HOST} In ${r.pick(nodes).metadata.name}`, `case In ${name}; ${ZONE} In ${r.pick(zones)}`]),
      }),
    );
  const agents = r.maybe(0.5, () =>
    make('DaemonSet', 'agent', { requests: { cpu: '100m' }, tolerations: [{ operator: 'Exists' }] }),
  );
  return { name, zones, nodes, make, rule, disks, base: [namespace(name), ...nodes, ...(agents ? [agents] : [])] };
}

export type PoolCase = ReturnType<typeof poolCase>;
