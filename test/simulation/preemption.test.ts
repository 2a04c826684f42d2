import { expect, test } from '@jest/globals';
import { type ControlPlane, startControlPlane } from '../../sandbox/cluster/control-plane.js';
import { until } from '../../sandbox/wait.js';
import { KubeClient } from '../../src/cluster/api/client.js';
import { loadKubeConfig } from '../../src/cluster/api/kubeconfig.js';
import { listCluster } from '../../src/cluster/api/listing.js';
import { ranked } from '../../src/common/ranking.js';
import { LEAST_HARM, preemptionOn } from '../../src/simulation/preemption.js';
import { Snapshot } from '../../src/simulation/snapshot.js';
import { namespace, node, pod, podRule } from '../support/objects.js';
import { createWhenAdmitted, podPath } from '../support/random-cluster.js';
import { HOST, ZONE } from '../support/random-pods.js';
import { type Random, randomFrom } from '../support/random.js';
import { describeWithServers } from '../support/servers.js';

const { PREEMPTIONS = '30', SEED = '1' } = process.env;
const POOLS = Array.from({ length: 50 }, (_, at) => `pool-${at}`);
const APPS = ['web', 'db', 'cache'];
const PORTS = [{ containerPort: 80, hostPort: 80 }];
const CLASSES = Object.entries({ idle: -10, low: 10, middle: 100, high: 1000, polite: 1000 }).map(([name, value]) => ({
  apiVersion: 'scheduling.k8s.io/v1',
  kind: 'PriorityClass',
  metadata: { name },
  value,
  preemptionPolicy: name === 'polite' ? 'Never' : undefined,
}));

/** A namespace and nodes of its own, so that one scheduler judges many cases at once. */
function randomCase(r: Random, pool: string) {
  const app = (odds: number) => ({
    namespace: pool,
    labels: { app: r.pick(APPS) },
    ports: r.maybe(odds, () => PORTS),
    affinity: r.maybe(odds, () => podRule('podAntiAffinity', r.pick(APPS), r.pick([HOST, HOST, ZONE]))),
  });
  const nodes = r.several(1, 4, (at) =>
    node(`${pool}-${at}`, {
      labels: { pool, [ZONE]: r.pick(['a', 'b']) },
      taints: r.maybe(0.1, () => ['dedicated']),
      allocatable: { cpu: r.pick(['3', '4']), pods: r.pick(['4', '110', '110']) },
    }),
  );
  const placed = nodes.flatMap(({ metadata: { name } }) =>
    r.several(2, 4, (at) =>
      pod(`${name}-${at}`, {
        ...app(0.1),
        nodeName: name,
        requests: { cpu: r.pick(['500m', '1', '1']) },
        priorityClassName: r.pick([undefined, 'idle', 'low', 'low', 'middle', 'high']),
      }),
    ),
  );
  const own = app(0.3);
  const waiting = pod('waiting', {
    ...own,
    ...r.maybe(0.1, () => ({ affinity: podRule('podAffinity', r.pick(APPS), r.pick([HOST, ZONE])) })),
    nodeSelector: { pool },
    requests: { cpu: r.pick(['1', '2', '2500m', '3', '3500m']) },
    priorityClassName: r.pick(['low', 'middle', 'middle', 'high', 'high', 'high', 'high', 'polite']),
    topologySpreadConstraints: r.subset([HOST, ZONE], 0.25).map((topologyKey) => ({
      topologyKey,
      maxSkew: 1,
      whenUnsatisfiable: 'DoNotSchedule',
      labelSelector: { matchLabels: own.labels },
    })),
  });
  const budgets = r.subset([...APPS, 'all'], 0.35).map((name) => ({
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name, namespace: pool },
    spec: { minAvailable: 1, selector: name === 'all' ? {} : { matchLabels: { app: name } } },
    status: { disruptionsAllowed: r.pick([0, 0, 1, 2]) },
  }));
  // No two pods started at once, so that no choice of the scheduler's depends on a tie.
  const starts = placed.map((_, at) => new Date(Date.UTC(2026, 0, r.int(1, 28), 0, at)).toISOString());
  return { pool, nodes, placed, starts, budgets, waiting };
}

async function create(plane: ControlPlane, { pool, nodes, placed, starts, budgets, waiting }: any) {
  await plane.create([namespace(pool), ...nodes, ...budgets]);
  for (const { metadata, status } of budgets)
    await plane.request('PATCH', `/apis/policy/v1/namespaces/${pool}/poddisruptionbudgets/${metadata.name}/status`, {
      status,
    });
  for (const [at, one] of placed.entries()) {
    await createWhenAdmitted(plane, one);
    await plane.request('PATCH', `${podPath(one)}/status`, { status: { phase: 'Running', startTime: starts[at] } });
  }
  await createWhenAdmitted(plane, waiting);
}

/** No kubelet runs, so the victims stay, as pods that are being deleted. The scheduler deletes them in the background. */
async function podsOnceJudged(plane: ControlPlane) {
  const waiting = (await plane.pods()).filter(({ metadata }) => metadata!.name === 'waiting');
  if (!waiting.every(({ spec, status }) => spec!.nodeName || status!.conditions?.length)) return undefined;
  const finished = /^scheduler_preemption_goroutines_execution_total\{result="success"\} (\d+)/m.exec(
    await plane.schedulerMetrics(),
  );
  const nominated = waiting.filter(({ spec, status }) => !spec!.nodeName && status!.nominatedNodeName);
  return Number(finished?.[1] ?? 0) >= nominated.length ? plane.pods() : undefined;
}

describeWithServers('preemption and the live scheduler', (servers) => {
  test(
    `agree on the node and the victims for at least ${PREEMPTIONS} random pods that fit nowhere`,
    async () => {
      const plane = await startControlPlane(servers, { controllers: false, scheduler: false });
      const kube = new KubeClient(loadKubeConfig({ kubeconfig: plane.kubeconfig }));
      const totals = { stuck: 0, helps: 0, doesNotHelp: 0, never: 0, severalVictims: 0, choices: 0, breaksBudget: 0 };
      const disagreements: object[] = [];
      try {
        for (let seed = Number(SEED); totals.stuck < Number(PREEMPTIONS); seed += POOLS.length) {
          const cases = POOLS.map((pool, at) => randomCase(randomFrom(`preemption ${seed + at}`), pool));
          await plane.create(CLASSES);
          await Promise.all(cases.map((one) => create(plane, one)));
          const cluster = await listCluster(kube, 'default');
          await plane.startScheduler();
          const pods = await until(() => podsOnceJudged(plane), { intervalMs: 300, timeoutMs: 60_000 });
          for (const [at, pool] of POOLS.entries()) {
            const own = pods.filter(({ metadata }) => metadata!.namespace === pool);
            const { spec, status } = own.find(({ metadata }) => metadata!.name === 'waiting')!;
            const real = {
              fits: Boolean(spec!.nodeName),
              node: spec!.nodeName ? undefined : status!.nominatedNodeName,
              victims: own.flatMap(({ metadata }) => (metadata!.deletionTimestamp ? metadata!.name! : [])).sort(),
            };
            const waiting = cluster.pods.get(`${pool}/waiting`)!;
            const fits = new Snapshot(cluster).place(waiting) !== undefined;
            const snapshot = new Snapshot(cluster);
            const found = [...cluster.nodes.values()].flatMap((node) => preemptionOn(node, waiting, snapshot) ?? []);
            const ways = fits ? [] : ranked(found, LEAST_HARM);
            const [best] = ways;
            const ours = { fits, node: best?.node.name, victims: best?.victims.map(({ name }) => name).sort() ?? [] };
            if (JSON.stringify(ours) !== JSON.stringify(real)) disagreements.push({ seed: seed + at, ours, real });
            if (fits) continue;
            totals.stuck++;
            totals[best ? 'helps' : 'doesNotHelp']++;
            if (waiting.spec.source.preemptionPolicy === 'Never') totals.never++;
            if (ours.victims.length > 1) totals.severalVictims++;
            if (ways.length > 1) totals.choices++;
            if (best?.violations) totals.breaksBudget++;
          }
          await plane.stopScheduler();
          if (totals.stuck < Number(PREEMPTIONS)) await plane.reset();
        }
      } finally {
        await plane.stop();
      }
      if (process.env.PREEMPTIONS) console.log({ ...totals, disagreements: disagreements.length });
      expect(disagreements).toEqual([]);
      expect(Object.entries(totals).filter(([, count]) => count === 0)).toEqual([]);
    },
    120_000 + 2000 * Number(PREEMPTIONS),
  );
});
