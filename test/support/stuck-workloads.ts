import type { ControlPlane } from '../../sandbox/cluster/control-plane.js';
import { namespace, node, pod, podRule, workload } from './objects.js';
import type { Random } from './random.js';

export const FAULTS = ['add-toleration', 'correct-selector', 'correct-unit', 'unblock-rollout'] as const;

const STRATEGIES: Record<string, object[]> = {
  Deployment: [
    {},
    {},
    { strategy: { type: 'Recreate' } },
    { strategy: { rollingUpdate: { maxSurge: 2, maxUnavailable: 0 } } },
  ],
  StatefulSet: [
    {},
    { podManagementPolicy: 'Parallel' },
    { updateStrategy: { type: 'OnDelete' } },
    { updateStrategy: { type: 'RollingUpdate' } },
  ],
  DaemonSet: [{}, { updateStrategy: { type: 'OnDelete' } }],
};

function kindsFor(fault: string) {
  if (fault === 'unblock-rollout') return ['Deployment'];
  // A DaemonSet makes no pod for a node that it does not select or tolerate.
  return fault === 'correct-unit' ? Object.keys(STRATEGIES) : ['Deployment', 'StatefulSet'];
}

function containersWithSlip(r: Random) {
  const slip = r.pick([{ cpu: String(r.pick([100, 250, 500, 1000])) }, { memory: `${r.pick([256, 512, 900])}Gi` }]);
  const container = (name: string, resources: object) => ({ name, image: 'registry.example.com/app:1', resources });
  const wrong = container('main', r.pick([{ requests: slip }, { limits: slip }, { requests: slip, limits: slip }]));
  const right = container('other', { requests: { cpu: '10m' } });
  return r.pick([
    { containers: [wrong] },
    { containers: [right, wrong] },
    { initContainers: [wrong], containers: [right] },
  ]);
}

/** A workload called `app`, in a namespace and on nodes of its own, that one approved change would unblock. */
export function stuckWorkload(r: Random, pool: string, fault: (typeof FAULTS)[number]) {
  const kind = r.pick(kindsFor(fault));
  const replicas = r.int(1, 3);
  const taints = r.several(
    1,
    2,
    (at) =>
      `${r.pick(['dedicated', 'team', 'example.com/lab'])}${at || ''}${r.pick(['', `=${pool}`])}:${r.pick(['NoSchedule', 'NoExecute'])}`,
  );
  const isRollout = fault === 'unblock-rollout';
  const nodes = Array.from({ length: isRollout ? replicas : r.int(1, 2) }, (_, at) =>
    node(`${pool}-${at}`, {
      labels: { pool, storage: 'premium' },
      taints: fault === 'add-toleration' ? taints : undefined,
    }),
  );
  const exclusive = [
    { requests: { cpu: '3' } },
    { affinity: podRule('podAntiAffinity', 'app') },
    { ports: [{ containerPort: 80, hostPort: 80 }] },
  ];
  const specs = {
    'add-toleration': { nodeSelector: { pool } },
    'correct-selector': {
      nodeSelector: { pool, ...r.pick([{ storage: 'premum' }, { storage: 'Premium' }, { storge: 'premium' }]) },
    },
    'correct-unit': { nodeSelector: { pool }, ...containersWithSlip(r) },
    'unblock-rollout': { nodeSelector: { pool }, ...r.pick(exclusive) },
  };
  const manifest = workload(kind, 'app', {
    namespace: pool,
    replicas: kind === 'DaemonSet' ? undefined : replicas,
    spec: r.pick(isRollout ? STRATEGIES.Deployment.filter((one: any) => !one.strategy?.type) : STRATEGIES[kind]),
    tolerations: r.maybe(0.4, () => [{ key: 'other', operator: 'Exists' }]),
    ...specs[fault],
  });
  return {
    kind,
    nodeNames: nodes.map(({ metadata }): string => metadata.name),
    objects: [namespace(pool), ...nodes, manifest],
    path: `/apis/apps/v1/namespaces/${pool}/${kind.toLowerCase()}s/app`,
    wanted: kind === 'DaemonSet' ? nodes.length : replicas,
  };
}

/** Each closes a node to the workload in a second way, which the fix for its fault does not open. */
export const OBSTACLES = {
  'a second holder': (plane: ControlPlane, pool: string, nodeName: string) =>
    plane.create(
      pod(`holder-${nodeName}`, {
        namespace: pool,
        nodeName,
        tolerations: [{ operator: 'Exists' }],
        affinity: podRule('podAntiAffinity', 'app'),
      }),
    ),
  'a cordon': (plane: ControlPlane, _pool: string, nodeName: string) =>
    plane.request('PATCH', `/api/v1/nodes/${nodeName}`, { spec: { unschedulable: true } }),
  'no room': (plane: ControlPlane, _pool: string, nodeName: string) =>
    plane.request('PATCH', `/api/v1/nodes/${nodeName}/status`, { status: { allocatable: { pods: '0' } } }),
  'another pool': (plane: ControlPlane, _pool: string, nodeName: string) =>
    plane.request('PATCH', `/api/v1/nodes/${nodeName}`, { metadata: { labels: { pool: null } } }),
};

/** A DaemonSet tolerates a cordon, and has no pod for a node that it does not select. */
export const obstaclesFor = (kind: string) =>
  (kind === 'DaemonSet' ? ['a second holder', 'no room'] : Object.keys(OBSTACLES)) as (keyof typeof OBSTACLES)[];
