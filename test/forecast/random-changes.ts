import type { PoolCase } from '../support/pools.js';
import { ZONE } from '../support/random-pods.js';
import type { Random } from '../support/random.js';

export type Change = { before?: any[]; manifest?: any[]; drain?: string[] };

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
    'daemon-rollout': () =>
      updated('DaemonSet', {
        requests: { cpu: '250m' },
        spec: {
          updateStrategy: {
            rollingUpdate: r.pick([{ maxUnavailable: r.pick([1, '50%']) }, { maxSurge: 1, maxUnavailable: 0 }]),
          },
        },
      }),
    disks: () => ({ before: disks(r.int(1, 4)), manifest: [make('StatefulSet', 'db', stateful())] }),
    'stateful-rollout': () =>
      updated('StatefulSet', {
        ...options(),
        spec: {
          podManagementPolicy: r.pick([undefined, 'Parallel']),
          updateStrategy: r.maybe(0.2, () => ({ rollingUpdate: { partition: 1 } })),
        },
      }),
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
