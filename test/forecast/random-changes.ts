import type { PoolCase } from '../support/pools.js';
import { ZONE } from '../support/random-pods.js';
import type { Random } from '../support/random.js';

export type Change = {
  before?: any[];
  manifest?: any[];
  drain?: string[];
  /** The node that goes down first. */ down?: string;
};

const SIZES = ['250m', '500m', '500m', '1', '1500m'];

/** By family, what exists beforehand and what is then done. */
export function changesFor(
  r: Random,
  { name, nodes, zones, make, rule, disks }: PoolCase,
): Record<string, () => Change> {
  const own = (kind: string, spec: object, apiVersion = 'v1') => ({
    apiVersion,
    kind,
    metadata: { name: 'limits', namespace: name },
    spec,
  });
  const options = (app = 'api') => ({ replicas: r.int(1, 5), requests: { cpu: r.pick(SIZES) }, ...rule(app) });
  const strategy = () =>
    r.pick([
      undefined,
      undefined,
      { type: 'Recreate' },
      { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } },
      { rollingUpdate: { maxSurge: r.pick([1, '50%']), maxUnavailable: 0 } },
    ]);
  const updated = (kind: string, first: object, before: object[] = []): Change => ({
    before: [...before, make(kind, 'api', first)],
    manifest: [
      make(kind, 'api', {
        ...first,
        image: 'registry.example.com/app:2',
        ...r.maybe(0.4, () => ({ requests: { cpu: r.pick([...SIZES, '2500m']) } })),
        ...r.maybe(kind === 'DaemonSet' ? 0 : 0.25, () => ({ replicas: r.pick([undefined, r.int(1, 6)]) })),
      }),
    ],
  });
  const stateful = () => ({
    ...options('db'),
    replicas: r.int(1, 3),
    spec: {
      podManagementPolicy: r.pick([undefined, 'Parallel']),
      volumeClaimTemplates: [
        {
          metadata: { name: 'data' },
          spec: {
            accessModes: ['ReadWriteOnce'],
            storageClassName: 'local',
            resources: { requests: { storage: '1Gi' } },
          },
        },
      ],
    },
  });
  const statefulRollout = () =>
    updated('StatefulSet', {
      ...options(),
      spec: {
        podManagementPolicy: r.pick([undefined, 'Parallel']),
        ordinals: r.maybe(0.4, () => ({ start: r.int(1, 5) })),
        updateStrategy: r.maybe(0.6, () => ({
          rollingUpdate: { partition: r.pick([0, 0, 1]), maxUnavailable: r.pick([undefined, 2, '50%']) },
        })),
      },
    });
  const daemonRollout = () =>
    updated('DaemonSet', {
      requests: { cpu: '250m' },
      tolerations: r.maybe(0.3, () => [{ operator: 'Exists' }]),
      spec: {
        updateStrategy: {
          rollingUpdate: r.pick([{ maxUnavailable: r.pick([1, '50%']) }, { maxSurge: 1, maxUnavailable: 0 }]),
        },
      },
    });
  const withNodeDown = (change: Change): Change => ({ ...change, down: r.pick(nodes).metadata.name });
  const quota = () =>
    own('ResourceQuota', { hard: r.pick([{ 'requests.cpu': String(r.int(3, 9)) }, { pods: String(r.int(7, 16)) }]) });
  const guarded = () => {
    const api = options();
    const budget = r.pick([
      { maxUnavailable: r.pick([0, 1, 1, '30%']) },
      { minAvailable: r.pick([1, api.replicas, '50%']) },
    ]);
    return [
      make('Deployment', 'api', api),
      ...r.subset(
        [own('PodDisruptionBudget', { ...budget, selector: { matchLabels: { app: 'api' } } }, 'policy/v1')],
        0.5,
      ),
      ...(r.chance(0.3) ? [...disks(3), make('StatefulSet', 'db', stateful())] : []),
    ];
  };
  return {
    new: () => ({ manifest: [make('Deployment', 'api', options())] }),
    several: () => ({
      manifest: ['api', 'web'].map((app) => make('Deployment', app, { ...options(app), replicas: r.int(1, 3) })),
    }),
    defaults: () => ({
      before: [
        own('LimitRange', {
          limits: [
            {
              type: 'Container',
              default: { cpu: r.pick(['1500m', '2']) },
              defaultRequest: { cpu: r.pick(SIZES) },
              max: { cpu: '2' },
            },
          ],
        }),
      ],
      manifest: [
        make('Deployment', 'api', { ...options(), requests: r.pick([undefined, undefined, { cpu: '1800m' }]) }),
      ],
    }),
    quota: () => ({ before: [quota()], manifest: [make('Deployment', 'api', options())] }),
    'quota-rollout': () => updated('Deployment', { ...options(), spec: { strategy: strategy() } }, [quota()]),
    rollout: () => updated('Deployment', { ...options(), spec: { strategy: strategy() } }),
    'another-rollout': () => updated('Deployment', { ...options(), spec: { strategy: strategy() } }),
    preempt: () => ({ manifest: [make('Deployment', 'api', { ...options(), priorityClassName: 'high' })] }),
    daemon: () => ({ manifest: [make('DaemonSet', 'api', { requests: { cpu: r.pick(SIZES) } })] }),
    'daemon-rollout': daemonRollout,
    disks: () => ({ before: disks(r.int(1, 4)), manifest: [make('StatefulSet', 'db', stateful())] }),
    'stateful-rollout': statefulRollout,
    ordinals() {
      const first = { ...options(), replicas: r.int(1, 3), spec: { ordinals: { start: r.int(1, 5) } } };
      const spec = { ordinals: { start: first.spec.ordinals.start + r.pick([0, 0, 1]) } };
      return {
        before: [make('StatefulSet', 'api', first)],
        manifest: [make('StatefulSet', 'api', { ...first, spec, replicas: r.int(2, 4) })],
      };
    },
    'down-daemon': () => withNodeDown(daemonRollout()),
    'down-rollout': () =>
      withNodeDown(
        updated('Deployment', { ...options(), spec: { strategy: r.pick([strategy(), { type: 'Recreate' }]) } }),
      ),
    'down-stateful': () => withNodeDown(statefulRollout()),
    refused() {
      const mistake = r.pick<object>([
        { serviceAccountName: 'absent' },
        { runtimeClassName: 'absent' },
        { restartPolicy: 'OnFailure' },
        { requests: { 'example.com/dongle': '1' } },
        { tolerations: [{ key: 'a', operator: 'Exists', value: 'b' }] },
        { containers: [{ name: 'main', image: 'app', volumeMounts: [{ name: 'absent', mountPath: '/a' }] }] },
        { spec: { selector: { matchLabels: { app: 'web' } } } },
        { labels: { tier: 'web' }, spec: { selector: { matchLabels: { app: 'api', tier: 'web' } } } },
      ]);
      const kind = r.pick(['Deployment', 'StatefulSet', 'DaemonSet']);
      return {
        before: [make(kind, 'api')],
        manifest: [make(kind, 'api', { image: 'registry.example.com/app:2', ...mistake })],
      };
    },
    job: () => ({
      manifest: [
        make('Job', 'api', {
          ...options(),
          replicas: undefined,
          spec: { parallelism: r.int(1, 6), completions: r.pick([undefined, 3]) },
        }),
      ],
    }),
    scale() {
      const first = { ...options(), replicas: 1 };
      return {
        before: [make('Deployment', 'api', first)],
        manifest: [make('Deployment', 'api', { ...first, replicas: r.int(2, 8) })],
      };
    },
    'replica-set'() {
      const first = options();
      // A ReplicaSet leaves its pods as they are, so only the pods that it adds have the new size.
      const next = { ...first, replicas: r.int(1, 8), requests: { cpu: r.pick([...SIZES, '2500m']) } };
      return {
        before: [...r.subset([quota()], 0.3), ...r.subset([make('ReplicaSet', 'api', first)], 0.7)],
        manifest: [make('ReplicaSet', 'api', next)],
      };
    },
    'drain-node': () => ({ before: guarded(), drain: [r.pick(nodes).metadata.name] }),
    'another-drain': () => ({ before: guarded(), drain: [r.pick(nodes).metadata.name] }),
    'drain-zone'() {
      const zone = r.pick(zones);
      return {
        before: guarded(),
        drain: nodes.filter(({ metadata }) => metadata.labels[ZONE] === zone).map(({ metadata }) => metadata.name),
      };
    },
  };
}
