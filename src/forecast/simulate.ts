import type { Cluster } from '../cluster/cluster.js';
import type { Pod } from '../cluster/model/pod.js';
import { subjectKey, type Subject } from '../cluster/model/workload.js';
import { pinnedTo } from '../cluster/pod-spec.js';
import { isNonEmpty } from '../common/collections.js';
import { mapEach, type Work } from '../common/work.js';
import { autoscalerOf, openPoolFor } from '../diagnosis/scale-up/presence.js';
import { phrase } from '../i18n/phrase.js';
import { claimsOf } from '../scheduler/claims.js';
import type { NodeTemplate } from '../simulation/node-groups.js';
import { mayUseNewNode, nodeCountOf, templatesFor } from '../simulation/node-plan.js';
import { Baseline } from './baseline.js';
import { isReady, type Controller } from './controllers/controller.js';
import { Updater } from './controllers/updater.js';
import {
  isStuck,
  troublesIn,
  unplacedIn,
  type Doubt,
  type Forecast,
  type Room,
  type Trouble,
  type WorkloadForecast,
} from './forecast.js';
import { roomFor, type Playable } from './growth.js';
import { Order, ordersFor } from './order.js';
import { Run } from './run.js';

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
  const [lost] = controller instanceof Updater ? controller.update.onDownNodes : [];
  if (troubles.length === 0 && lost) return [{ kind: 'waits', pod: lost, downNode: lost.nodeName }];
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

/** Lifting a quota or a disruption budget is the usual remedy, so this plays the change without them. */
function* stuckNextOf({ baseline, start }: Playable, workloads: readonly WorkloadForecast[]): Work<Subject[]> {
  const isLimit = (trouble: Trouble): boolean =>
    trouble.kind === 'held' || (trouble.kind === 'refused' && trouble.refusal.why === 'exceeded');
  if (!workloads.some(({ troubles: [first] }) => first && isLimit(first))) return [];
  const lacksRoom = (workload: WorkloadForecast): boolean => unplacedIn([workload]).length > 0;
  const known = new Set(workloads.filter(lacksRoom).map(({ subject }) => subjectKey(subject)));
  const unlimited = new Baseline({ ...baseline.cluster, quotas: new Map(), disruptionBudgets: new Map() }, baseline);
  let stuck: WorkloadForecast[] = [];
  for (const order of [0, 1, 2]) {
    const change = start(new Run(unlimited, new Order(order)));
    yield* change.advance();
    stuck = change.workloads().filter((one) => lacksRoom(one) && !known.has(subjectKey(one.subject)));
    if (stuck.length === 0) break;
  }
  return stuck.map(({ subject }) => subject);
}

export interface Scenario<Change extends RunningChange> {
  /** There are two where it is unknown whether a template changes. */
  readings: readonly Playable<Change>[];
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
  const everStuck = new Set<string>();
  const runs = yield* mapEach(readings, function* ({ baseline, start }) {
    const found: { fits?: Change; stuck?: Change } = {};
    let mostStuck = 0;
    for (const order of ordersFor(pods, baseline.cluster.nodes.size)) {
      const change = start(new Run(baseline, order));
      yield* change.advance();
      const stuck = change.workloads().filter(isStuck);
      for (const { subject } of stuck) everStuck.add(subjectKey(subject));
      if (stuck.length === 0) found.fits ??= change;
      else if (stuck.length > mostStuck) [found.stuck, mostStuck] = [change, stuck.length];
      if (found.fits && found.stuck) break;
    }
    return found;
  });
  const stuckAt = runs.findIndex(({ stuck }) => stuck);
  const change = runs[stuckAt]?.stuck ?? runs[0]!.fits!;
  const { run } = change;
  const workloads = change
    .workloads()
    .map((one) => ({ ...one, mayStick: !isStuck(one) && everStuck.has(subjectKey(one.subject)) }));
  const troubles = troublesIn(workloads);
  const { cluster } = run.snapshot;
  const waiting = unplacedIn(workloads);
  const templates = waiting.length > 0 ? (yield* templatesFor(waiting, run.baseline.cluster)).filter(mayAdd) : [];
  const room = yield* roomFor(readings[Math.max(0, stuckAt)]!, pods + run.baseline.rivals.length, templates);
  const stuckNext = yield* stuckNextOf(readings[Math.max(0, stuckAt)]!, workloads);

  const simulated = troubles.length > 0 ? 'stuck' : 'fits';
  const dependsOn = runs.some(({ fits, stuck }) => fits && stuck) ? 'choice' : 'template';
  const unready = troubles.flatMap((trouble) =>
    trouble.kind === 'waits' && trouble.pod.nodeName && !trouble.downNode ? trouble.pod : [],
  );
  const all: (Doubt | false | undefined)[] = [
    simulated === 'stuck' && runs.some(({ fits }) => fits) && { says: phrase(`forecast.doubt.${dependsOn}`) },
    simulated === 'stuck' && autoscalerDoubt(troubles, room, cluster),
    unready.length > 0 &&
      unready.length === troubles.length && { says: phrase('forecast.doubt.unready', { pod: unready[0]! }) },
    ...doubts,
  ];
  const standing = all.flatMap((doubt) => (doubt && (doubt.about ?? simulated) === simulated ? doubt.says : []));
  return {
    outcome: standing.length > 0 ? 'unsure' : simulated,
    workloads,
    doubts: standing,
    room,
    stuckNext,
    cluster,
    change,
  };
}
