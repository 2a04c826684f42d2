import type { Cluster } from '../cluster/cluster.js';
import type { Pod } from '../cluster/model/pod.js';
import { pinnedTo } from '../cluster/pod-spec.js';
import { isNonEmpty } from '../common/collections.js';
import { mapEach, type Work } from '../common/work.js';
import { autoscalerOf, openPoolFor } from '../diagnosis/scale-up/presence.js';
import { phrase } from '../i18n/phrase.js';
import { claimsOf } from '../scheduler/claims.js';
import type { NodeTemplate } from '../simulation/node-groups.js';
import {
  byTemplate,
  mayUseNewNode,
  nodeCountOf,
  planNodes,
  putNewNodes,
  templatesFor,
  type Addition,
} from '../simulation/node-plan.js';
import type { Baseline } from './baseline.js';
import { isReady, type Controller } from './controllers/controller.js';
import type { Doubt, Forecast, Room, Trouble, WorkloadForecast } from './forecast.js';
import { ordersFor } from './order.js';
import { Run } from './run.js';

/** A rollout shows only its next few pods, so nodes are added in steps. */
const MOST_STEPS = 25;

/** A deploy or a drain while one run simulates it. */
export interface RunningChange {
  readonly run: Run;
  /** Takes the change as far as it can go. It is called again after nodes are added. */
  advance(): Work;
  workloads(): WorkloadForecast[];
}

function troublesOf(controller: Controller): Trouble[] {
  if (controller.isDone()) return [];
  const live = controller.live();
  const old = live.filter(({ isCurrent, state }) => !isCurrent && state === 'placed').map(({ pod }) => pod);
  const waiting = live.filter(({ isCurrent, state }) => isCurrent && state === 'waiting');
  const pods = waiting.map(({ pod, node }, at) =>
    node && at === 0 ? { ...pod, spec: pinnedTo(pod.spec, node) } : pod,
  );
  const { refused } = controller;
  const missing = controller.wanted - live.filter(({ isCurrent }) => isCurrent).length;
  const troubles: Trouble[] = [
    ...(isNonEmpty(pods) ? [{ kind: 'unplaced', pods, oldPods: old.length } as const] : []),
    ...(refused ? [{ kind: 'refused', ...refused, missing, old } as const] : []),
  ];
  const awaited = live.find((replica) => !isReady(replica));
  return troubles.length === 0 && awaited ? [{ kind: 'waits', pod: awaited.pod }] : troubles;
}

export const forecastOf = (controller: Controller, role: WorkloadForecast['role']): WorkloadForecast => ({
  subject: controller.subject,
  role,
  wanted: controller.wanted,
  scheduled: controller.scheduled(),
  troubles: troublesOf(controller),
});

const troublesIn = (workloads: readonly WorkloadForecast[]): Trouble[] => workloads.flatMap(({ troubles }) => troubles);

const unplacedIn = (workloads: readonly WorkloadForecast[]): Pod[] =>
  troublesIn(workloads).flatMap((trouble) => (trouble.kind === 'unplaced' ? trouble.pods : []));

/** Adds nodes to a run that is stuck, until it is not or no node helps. */
function* growUntilDone(change: RunningChange, templates: readonly NodeTemplate[]): Work<Addition[]> {
  const { run } = change;
  const added: Addition[] = [];
  for (let step = 0; step < MOST_STEPS; step++) {
    const workloads = change.workloads();
    const waiting = unplacedIn(workloads);
    const plan = waiting.length > 0 && (yield* planNodes(waiting, run.snapshot.cluster, templates));
    if (!plan) break;
    const { additions } = plan;
    // Once a rollout moves, its old pods give up room, so one node may be all that it needs.
    const isRolling = troublesIn(workloads).some((trouble) => trouble.kind === 'unplaced' && trouble.oldPods > 0);
    const next = isRolling && step < MOST_STEPS / 2 ? [{ ...additions[0]!, count: 1 }] : additions;
    added.push(...next);
    run.putNodes(yield* putNewNodes(next, run.snapshot));
    yield* change.advance();
  }
  return byTemplate(added);
}

/** Karpenter makes nodes of any size, also for a pool that has none. No node mends a claim. */
const karpenterMayHelp = (pod: Pod, cluster: Cluster): boolean =>
  mayUseNewNode(pod) && claimsOf(cluster, pod).length === pod.claims.length && openPoolFor(pod, cluster) !== undefined;

function autoscalerDoubt(troubles: readonly Trouble[], room: Room | undefined, cluster: Cluster): Doubt | undefined {
  const count = nodeCountOf(room?.additions ?? []);
  const said = (autoscaler: string): Doubt => ({
    about: 'stuck',
    says: phrase(room?.isEnough ? 'forecast.doubt.autoscaler' : 'forecast.doubt.autoscaler-uncounted', {
      autoscaler: { plain: autoscaler },
      count,
    }),
  });
  const mayHelp = (trouble: Trouble): boolean =>
    trouble.kind === 'unplaced'
      ? karpenterMayHelp(trouble.pods[0], cluster)
      : trouble.kind === 'held' && Boolean(room?.isEnough);
  if (troubles.every(mayHelp) && cluster.nodePools.size > 0) return said('Karpenter');
  return room?.isEnough && autoscalerOf(room.additions, cluster) === 'cluster-autoscaler'
    ? said('cluster-autoscaler')
    : undefined;
}

export interface Scenario<Change extends RunningChange> {
  /** There are two where it is unknown whether a template changes. */
  readings: readonly { baseline: Baseline; start: (run: Run) => Change }[];
  /** How many pods are made or moved. */
  pods: number;
  doubts: Doubt[];
  /** Whether new nodes of this kind make sense. */
  mayAdd?: (template: NodeTemplate) => boolean;
}

/** Simulates a change in several orders, and promises only what they all agree on. */
export function* simulate<Change extends RunningChange>(
  scenario: Scenario<Change>,
): Work<Omit<Forecast, 'warnings' | 'notes'> & { change: Change }> {
  const { readings, pods, doubts, mayAdd = () => true } = scenario;
  const runs = yield* mapEach(readings, function* ({ baseline, start }) {
    const found: { fits?: Change; stuck?: Change } = {};
    for (const order of ordersFor(pods, baseline.cluster.nodes.size)) {
      const change = start(new Run(baseline, order));
      yield* change.advance();
      found[troublesIn(change.workloads()).length > 0 ? 'stuck' : 'fits'] ??= change;
      if (found.fits && found.stuck) break;
    }
    return found;
  });
  const change = runs.find(({ stuck }) => stuck)?.stuck ?? runs[0]!.fits!;
  const { run } = change;
  const workloads = change.workloads();
  const troubles = troublesIn(workloads);
  const { cluster } = run.snapshot.fork();
  const waiting = unplacedIn(workloads);
  const templates = waiting.length > 0 ? (yield* templatesFor(waiting, run.baseline.cluster)).filter(mayAdd) : [];
  const additions = templates.length > 0 ? yield* growUntilDone(change, templates) : [];
  const room = additions.length > 0 ? { additions, isEnough: troublesIn(change.workloads()).length === 0 } : undefined;

  const simulated = troubles.length > 0 ? 'stuck' : 'fits';
  const dependsOn = runs.some(({ fits, stuck }) => fits && stuck) ? 'choice' : 'template';
  const unready = troubles.flatMap((trouble) => (trouble.kind === 'waits' && trouble.pod.nodeName ? trouble.pod : []));
  const all: (Doubt | false | undefined)[] = [
    simulated === 'stuck' && runs.some(({ fits }) => fits) && { says: phrase(`forecast.doubt.${dependsOn}`) },
    simulated === 'stuck' && autoscalerDoubt(troubles, room, cluster),
    unready.length > 0 &&
      unready.length === troubles.length && { says: phrase('forecast.doubt.unready', { pod: unready[0]! }) },
    ...doubts,
  ];
  const standing = all.flatMap((doubt) => (doubt && (doubt.about ?? simulated) === simulated ? doubt.says : []));
  return { outcome: standing.length > 0 ? 'unsure' : simulated, workloads, doubts: standing, room, cluster, change };
}
