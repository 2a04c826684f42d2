import { podRule, taint } from '../support/objects.js';
import { poolCase } from '../support/pools.js';
import { randomFrom } from '../support/random.js';

export const pathOf = ({ apiVersion, kind, metadata: { namespace, name } }: any) =>
  namespace ? `/apis/${apiVersion}/namespaces/${namespace}/${kind.toLowerCase()}s/${name}` : `/api/v1/nodes/${name}`;

/** Someone sets these on one node, so a new node of its pool does not have them. */
export const HAND_TAINTS = [taint('maintenance=true'), taint('team=data')];

const STRATEGIES = [
  undefined,
  undefined,
  undefined,
  { type: 'Recreate' },
  { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } },
  { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } },
  { rollingUpdate: { maxSurge: '50%', maxUnavailable: '50%' } },
];

/**
 * A small cluster in which things go wrong. The `nodes`, the `base` and the `running` workloads are there first. Then come the
 * `patches`, which close nodes and start rollouts, and then the `arriving` workloads. A seed always gives the same
 * cluster, whatever `name` its namespace and its nodes have.
 */
export function randomIncident(seed: number, name: string) {
  const r = randomFrom(`incident ${seed}`);
  const { nodes, base, make, rule } = poolCase(r, name);
  const cpus = Number(nodes[0].status.allocatable.cpu);
  const share = (...shares: number[]) => ({ cpu: `${cpus * 1000 * r.pick(shares)}m` });
  const own = (apiVersion: string, kind: string, app: string, spec: object) => ({
    apiVersion,
    kind,
    metadata: { name: app, namespace: name },
    spec,
  });

  function draw(app: string, requests: object) {
    const kind = r.pick(['Deployment', 'Deployment', 'Deployment', 'StatefulSet']);
    const spec =
      kind === 'Deployment'
        ? { strategy: r.pick(STRATEGIES) }
        : { podManagementPolicy: r.pick([undefined, 'Parallel']) };
    const rules = r.chance(0.15) ? { affinity: podRule('podAntiAffinity', app) } : rule(app);
    return { kind, app, options: { replicas: r.int(1, Math.min(4, nodes.length + 1)), requests, spec, ...rules } };
  }
  const manifestOf = ({ kind, app, options }: ReturnType<typeof draw>, change = {}) =>
    make(kind, app, { ...options, ...change });
  const mistake = () =>
    r.pick([{ requests: { cpu: '500' } }, { requests: share(1.25) }, { nodeSelector: { pool: 'genral' } }]);

  const running = ['web', 'db', 'cache'].slice(0, r.int(2, 3)).map((app) => draw(app, share(0.15, 0.3, 0.4, 0.55)));
  const budgets = [running[0], ...r.subset(running.slice(1), 0.4)].map(({ app, options: { replicas } }) =>
    own('policy/v1', 'PodDisruptionBudget', app, {
      selector: { matchLabels: { app } },
      ...r.pick([{ maxUnavailable: r.pick([0, 1, 1]) }, { minAvailable: r.pick([1, replicas, '50%']) }]),
    }),
  );
  const quotas = r.subset([own('v1', 'ResourceQuota', 'limits', { hard: { pods: String(r.int(7, 13)) } })], 0.15);
  const closed = r.subset(nodes, 0.2).map((node) => ({
    ...node,
    spec: r.pick([{ unschedulable: true }, { taints: [r.pick(HAND_TAINTS)] }]),
    status: undefined,
  }));
  const rollouts = r
    .subset(running.slice(1), 0.3)
    .concat(running[0])
    .map((one) =>
      manifestOf(one, {
        image: 'registry.example.com/app:2',
        ...r.pick([{}, {}, { requests: share(0.55, 0.7, 0.9) }, { requests: share(0.55, 0.7, 0.9) }, mistake()]),
      }),
    );
  const arriving = ['etl', 'reports'].slice(0, r.int(1, 2)).map((app) =>
    manifestOf(draw(app, share(0.45, 0.6, 0.75, 0.9)), {
      ...r.maybe(0.15, mistake),
      ...r.maybe(0.1, () => ({ priorityClassName: 'high' })),
    }),
  );
  return {
    nodes,
    base: [...base.filter(({ kind }) => kind !== 'Node'), ...budgets, ...quotas],
    running: running.map((one) => manifestOf(one)),
    patches: [...closed, ...rollouts],
    arriving,
  };
}
