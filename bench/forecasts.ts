import type { Cluster } from '../src/cluster/cluster.js';
import { put } from '../src/cluster/kinds.js';
import { forecastDeploy } from '../src/forecast/deploy.js';
import { forecastDrain } from '../src/forecast/drain.js';
import type { Forecast, Outcome } from '../src/forecast/forecast.js';
import { readManifest } from '../src/forecast/manifest.js';
import { capacityOf } from '../src/forecast/capacity.js';
import { deployTitle, ForecastAnswer } from '../src/queries/forecast.js';
import { fixPolicy } from '../src/remedies/policy.js';
import { demanding, replica, spreadOver, ZONE } from './large-cluster.js';
import { clusterInMemory } from './memory-cluster.js';
import type { Row } from './table.js';

const RUNS = 5;
const app = 'asked';

function medianMs(work: () => void): number {
  const times = Array.from({ length: RUNS }, () => {
    const startedAt = performance.now();
    work();
    return performance.now() - startedAt;
  });
  return times.sort((a, b) => a - b)[(RUNS - 1) / 2]!;
}

/** With its wording. It fails on another outcome, so that a forecast cannot be quick by giving up. */
const forecastMs = (cluster: Cluster, expected: Outcome, forecastOf: () => Forecast): number =>
  medianMs(() => {
    const forecast = forecastOf();
    if (forecast.outcome !== expected || forecast.workloads.length === 0)
      throw new Error(`A forecast is ${forecast.outcome}, for ${forecast.workloads.length} workloads.`);
    const inquiry = { cluster, policy: fixPolicy(), now: Date.now() };
    new ForecastAnswer(forecast, deployTitle(forecast), inquiry).pageFor({ language: 'en' });
  });

/** On a cluster in memory. The targets are multiples of the scheduler's failed attempt, which the larger parts measure. */
export function benchForecasts(nodes: number): Row[] {
  const cluster = clusterInMemory(nodes);
  put(cluster, 'Namespace', { metadata: { name: 'default' } });
  const deployMs = (replicas: number, cpu: string, spec: object, expected: Outcome): number => {
    const object = {
      kind: 'Deployment',
      metadata: { name: app },
      spec: { replicas, template: replica(app, app, cpu, spec) },
    };
    const manifest = readManifest(JSON.stringify(object));
    return forecastMs(cluster, expected, () => forecastDeploy(manifest, 'default', cluster, Date.now()));
  };
  const [hundred, thousand] = [100, 1000].map((replicas) => deployMs(replicas, '10m', spreadOver(ZONE, app), 'fits'));
  const [node] = cluster.nodes.values();
  return [
    [`100 replicas with a zone spread on ${nodes} nodes, median (ms)`, hundred!],
    ['Ten times the replicas, as a multiple of that', thousand! / hundred!, 12],
    ['100 replicas that fit nowhere, with the nodes to add, median (ms)', deployMs(100, '2', demanding(app), 'stuck')],
    ["One node's drain, median (ms)", forecastMs(cluster, 'fits', () => forecastDrain({ nodes: [node!] }, cluster))],
    ['Capacity, median (ms)', medianMs(() => capacityOf(cluster))],
  ];
}
