import type { Cluster } from '../cluster/cluster.js';
import type { DisruptionBudget } from '../cluster/model/admission.js';
import { CORDON_TAINT, isDown, type Node } from '../cluster/model/node.js';
import type { Pod } from '../cluster/model/pod.js';
import { subjectKey } from '../cluster/model/workload.js';
import { subjectOf } from '../cluster/subjects.js';
import { groupBy, isNonEmpty, memoized, uniqueBy } from '../common/collections.js';
import { phrase, type Key, type Phrase } from '../i18n/phrase.js';
import { isTolerated } from '../scheduler/tolerations.js';
import { budgetsOf } from '../simulation/preemption.js';
import { neededBy, readyUnder } from './budgets.js';
import { assumedEmptyNotes, podDoubts, refuseIfBlind, unseenDoubts } from './doubts.js';
import { refuseIfTooMany } from './errors.js';
import type { Forecast, Trouble, WorkloadForecast } from './forecast.js';
import { forecastOf, playOut, type Play } from './play.js';
import type { Run } from './run.js';
import { Scene } from './scene.js';

export interface Drain {
  nodes: readonly Node[];
  /** Each node comes back into use before the next is drained, as in an upgrade. */
  isOneAtATime?: boolean;
  /** Set if they are the nodes of a zone, where new ones would then be of no use. */
  zone?: string;
}

/** `kubectl drain` leaves DaemonSets' pods and static ones. */
const evictedFrom = (nodes: readonly Node[], { pods }: Cluster): Pod[] =>
  nodes.flatMap(({ name }) =>
    [...pods.on(name).pods].filter(
      ({ owner, deleting }) => !deleting && owner?.kind !== 'DaemonSet' && owner?.kind !== 'Node',
    ),
  );

const cordoned = (node: Node): Node =>
  node.cordon ? node : { ...node, cordon: {}, taints: [...node.taints, CORDON_TAINT] };

class Draining implements Play {
  /** The nodes that are out of use now. */
  current: readonly Node[] = [];
  private readonly steps: (readonly Node[])[];
  private left: Pod[] = [];
  private readonly evicted = new Set<string>();

  constructor(
    private readonly run: Run,
    { nodes, isOneAtATime }: Drain,
    private readonly needed: (budget: DisruptionBudget) => number,
  ) {
    this.steps = isOneAtATime ? nodes.map((node) => [node]) : [nodes];
  }

  advance(): void {
    for (;;) {
      this.run.settle(() => this.evictWhatMayGo());
      const next = this.left.length === 0 && [...this.run.controllers.values()].every((one) => one.isDone());
      if (!next || this.steps.length === 0) return;
      const back = this.current;
      this.current = this.steps.shift()!;
      this.run.putNodes([...back, ...this.current.map(cordoned)]);
      this.left = this.run.order.shuffled(evictedFrom(this.current, this.run.snapshot.cluster));
      for (const pod of this.left) this.evicted.add(subjectKey(this.run.controllerOf(pod).subject));
    }
  }

  workloads(): WorkloadForecast[] {
    const { cluster } = this.run.snapshot;
    const held = groupBy(this.left, (pod) => subjectKey(subjectOf(cluster, pod)));
    return Array.from(this.run.controllers, ([key, controller]) => {
      const forecast = forecastOf(controller, this.evicted.has(key) ? 'evicted' : 'preempted');
      const pods = held.get(key);
      const budgets = pods ? budgetsOf(cluster, pods[0]) : [];
      if (!pods || !isNonEmpty(budgets)) return forecast;
      const hold: Trouble = {
        kind: 'held',
        pods,
        budgets,
        needed: this.needed(budgets[0]),
        ready: readyUnder(budgets[0], cluster),
      };
      return { ...forecast, troubles: [...forecast.troubles, hold] };
    });
  }

  private evictWhatMayGo(): void {
    const { cluster } = this.run.snapshot;
    this.left = this.left.filter((pod) => {
      // It may have been preempted meanwhile.
      const isThere =
        this.run.replicaOf(pod).state === 'placed' && this.run.replicaOf(pod).pod.nodeName === pod.nodeName;
      if (isThere && !this.mayEvict(pod, cluster)) return true;
      if (isThere) this.run.displace(pod);
      return false;
    });
  }

  private mayEvict(pod: Pod, cluster: Cluster): boolean {
    const [budget, ...others] = pod.phase === 'Pending' ? [] : budgetsOf(cluster, pod);
    if (!budget) return true;
    // The eviction API refuses a pod that two budgets cover.
    if (others.length > 0) return false;
    const spare = readyUnder(budget, cluster) - this.needed(budget);
    return spare > 0 || (!pod.isReady && (budget.releasesUnready || (spare === 0 && this.needed(budget) > 0)));
  }
}

/** Workloads all of whose ready pods go at once, with no budget to space them out. */
function unserved({ nodes, isOneAtATime }: Drain, evicted: readonly Pod[], scene: Scene): Pod[] {
  const names = new Set(nodes.map(({ name }) => name));
  return evicted.filter((pod) => {
    const { cluster } = scene;
    if (!pod.owner || pod.owner.kind === 'Job' || !pod.isReady) return false;
    if (budgetsOf(cluster, pod).some((budget) => neededBy(budget, cluster) > 0)) return false;
    const ready = scene.podsOf(subjectOf(cluster, pod)).filter(({ isReady }) => isReady);
    return ready.every(({ nodeName }) => (isOneAtATime ? nodeName === pod.nodeName : names.has(nodeName!)));
  });
}

function warningsFor(drain: Drain, samples: readonly Pod[], scene: Scene): Phrase[] {
  const about = (key: Key, pods: readonly Pod[]): Phrase[] =>
    pods.length > 0
      ? [phrase(key, { workloads: pods.map((pod) => subjectOf(scene.cluster, pod)), count: pods.length })]
      : [];
  const down = drain.nodes.filter(isDown).map(({ name }) => name);
  return [
    ...about(
      'forecast.warning.lone',
      samples.filter(({ owner }) => !owner),
    ),
    ...about('forecast.warning.unserved', unserved(drain, samples, scene)),
    ...about(
      'forecast.warning.local-data',
      samples.filter(({ spec }) => spec.source.localData),
    ),
    ...about(
      'forecast.warning.job',
      samples.filter(({ owner }) => owner?.kind === 'Job'),
    ),
    ...about(
      'forecast.warning.marked',
      samples.filter(({ isMarkedToStay }) => isMarkedToStay),
    ),
    ...about(
      'forecast.warning.returns',
      samples.filter(({ owner, spec }) => owner && isTolerated(spec.tolerations, CORDON_TAINT)),
    ),
    ...(down.length > 0 ? [phrase('forecast.warning.node-down', { nodes: down })] : []),
  ];
}

/** What would happen if nodes were drained. */
export function forecastDrain(drain: Drain, cluster: Cluster): Forecast {
  refuseIfBlind(cluster);
  const evicted = evictedFrom(drain.nodes, cluster);
  refuseIfTooMany(evicted.length);
  const scene = new Scene(cluster);
  const samples = uniqueBy(evicted, (pod) => subjectKey(subjectOf(cluster, pod)));
  const needed = memoized((budget: DisruptionBudget) => neededBy(budget, cluster));
  const drainedIn = new Map<Run, readonly Node[]>();
  const start = (run: Run): Play => {
    const draining = new Draining(run, drain, needed);
    return {
      workloads: () => draining.workloads(),
      advance() {
        draining.advance();
        // Where it first stopped, and not where it got to with more nodes.
        if (!drainedIn.has(run)) drainedIn.set(run, draining.current);
      },
    };
  };
  const { run, ...forecast } = playOut({
    scenes: [{ scene, start }],
    pods: evicted.length,
    mayAdd: ({ zone }) => drain.zone === undefined || zone !== drain.zone,
    doubts: [
      ...unseenDoubts(cluster, samples, ['PodDisruptionBudget']),
      ...samples.filter(({ owner }) => owner).flatMap((pod) => podDoubts(pod, subjectOf(cluster, pod))),
    ],
  });
  const preempted = forecast.workloads.filter(({ role }) => role === 'preempted').map(({ subject }) => subject);
  return {
    ...forecast,
    drained: drainedIn.get(run)!.map(({ name }) => name),
    warnings: [
      ...warningsFor(drain, samples, scene),
      ...(preempted.length > 0 ? [phrase('forecast.warning.displaces', { workloads: preempted })] : []),
    ],
    notes: forecast.outcome === 'stuck' ? [] : assumedEmptyNotes(cluster, [], ['PodDisruptionBudget']),
  };
}
