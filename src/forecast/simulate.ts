import { subjectKey, type Subject } from '../cluster/model/workload.js';
import { pinnedTo } from '../cluster/pod-spec.js';
import { BudgetIndex } from '../cluster/subject-index.js';
import { isNonEmpty } from '../common/collections.js';
import { mapEach, type Work } from '../common/work.js';
import { phrase } from '../i18n/phrase.js';
import { templatesFor } from '../simulation/node-plan.js';
import { Baseline } from './baseline.js';
import { isReady, type Controller } from './controllers/controller.js';
import { Updater } from './controllers/updater.js';
import { deviceDoubt } from './doubts.js';
import {
  growsForCertain,
  isOrdinaryScaleUp,
  isStuck,
  troublesIn,
  unplacedIn,
  type Doubt,
  type Forecast,
  type Trouble,
  type WorkloadForecast,
} from './forecast.js';
import { roomFor, type Playable } from './growth.js';
import { Order, ordersFor } from './order.js';
import { isWithinLimits } from './pool-limits.js';
import { Run } from './run.js';
import { unseenPoolDoubt } from './unseen-pools.js';
import { windowsDoubt } from './windows.js';
import { growthFor } from './scale-up.js';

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

/** Lifting a quota or a disruption budget is the usual remedy, so this plays the change without them. */
function* stuckNextOf({ baseline, start }: Playable, workloads: readonly WorkloadForecast[]): Work<Subject[]> {
  const isLimit = (trouble: Trouble): boolean =>
    trouble.kind === 'held' || (trouble.kind === 'refused' && trouble.refusal.why === 'exceeded');
  if (!workloads.some(({ troubles: [first] }) => first && isLimit(first))) return [];
  const lacksRoom = (workload: WorkloadForecast): boolean => unplacedIn([workload]).length > 0;
  const known = new Set(workloads.filter(lacksRoom).map(({ subject }) => subjectKey(subject)));
  const unlimited = new Baseline(
    { ...baseline.cluster, quotas: new Map(), disruptionBudgets: new BudgetIndex() },
    baseline,
  );
  let stuck: WorkloadForecast[] = [];
  for (const order of [0, 1, 2]) {
    const change = start(yield* Run.begin(unlimited, new Order(order)));
    yield* change.advance();
    stuck = change.workloads().filter((one) => lacksRoom(one) && !known.has(subjectKey(one.subject)));
    if (stuck.length === 0) break;
  }
  return stuck.map(({ subject }) => subject);
}

/** A workload as it ends once the pools have grown. Pods that wait in both runs are explained by the nodes that exist. */
function onceGrown(grown: WorkloadForecast, present: readonly WorkloadForecast[]): WorkloadForecast {
  const { troubles = [] } = present.find(({ subject }) => subjectKey(subject) === subjectKey(grown.subject)) ?? {};
  const earlier = troubles.find(({ kind }) => kind === 'unplaced');
  return { ...grown, troubles: grown.troubles.map((one) => (one.kind === 'unplaced' && earlier) || one) };
}

export interface Scenario<Change extends RunningChange> {
  /** There are two where it is unknown whether a template changes. */
  readings: readonly Playable<Change>[];
  /** How many pods are made or moved. */
  pods: number;
  doubts: Doubt[];
  /** Whether new nodes in this place make sense. */
  mayAdd?: (place: { zone?: string }) => boolean;
  /** Nobody will be told how many nodes to add by hand, and counting them is dear. */
  isOutcomeOnly?: boolean;
}

/** Simulates a change in several orders, and promises only what they all agree on. */
export function* simulate<Change extends RunningChange>(
  scenario: Scenario<Change>,
): Work<Omit<Forecast, 'warnings' | 'notes'> & { change: Change }> {
  const { readings, pods, doubts, mayAdd = () => true } = scenario;
  const everStuck = new Set<string>();
  let onWindows: Doubt | undefined;
  const runs = yield* mapEach(readings, function* ({ baseline, start }) {
    const found: { fits?: Change; stuck?: Change } = {};
    let mostStuck = 0;
    for (const order of ordersFor(pods, baseline.cluster.nodes.size)) {
      const change = start(yield* Run.begin(baseline, order));
      yield* change.advance();
      onWindows ??= windowsDoubt(change.run);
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
  const present = change
    .workloads()
    .map((one) => ({ ...one, mayStick: !isStuck(one) && everStuck.has(subjectKey(one.subject)) }));
  const { cluster } = run.snapshot;
  const playable = readings[Math.max(0, stuckAt)]!;
  const [waiting, moved] = [unplacedIn(present), pods + run.baseline.rivals.length];
  const templates = waiting.length > 0 ? yield* templatesFor(waiting, run.baseline.cluster) : [];
  const { scaleUp, ...growth } = yield* growthFor(playable, waiting, moved, templates, mayAdd);
  const workloads = growth.workloads?.map((one) => onceGrown(one, present)) ?? present;
  const troubles = scaleUp ? [] : troublesIn(workloads);
  const needsNoCount = scenario.isOutcomeOnly || (scaleUp && !scaleUp.full);
  const room = growth.room ?? (needsNoCount ? undefined : yield* roomFor(playable, moved, templates.filter(mayAdd)));
  // Nobody need be told to add the nodes that a pool adds by itself, when something else is what is stuck.
  const isAutomatic =
    !scaleUp &&
    room?.isEnough === false &&
    isWithinLimits(room.additions) &&
    room.additions.every(({ template }) => growsForCertain(template.source));
  const stuckNext = growth.workloads ? [] : yield* stuckNextOf(playable, workloads);

  const simulated = troubles.length > 0 ? 'stuck' : 'fits';
  const dependsOn = runs.some(({ fits, stuck }) => fits && stuck) ? 'choice' : 'template';
  const unready = troubles.flatMap((trouble) =>
    trouble.kind === 'waits' && trouble.pod.nodeName && !trouble.downNode ? trouble.pod : [],
  );
  const all: (Doubt | false | undefined)[] = [
    simulated === 'stuck' && runs.some(({ fits }) => fits) && { says: phrase(`forecast.doubt.${dependsOn}`) },
    unready.length > 0 &&
      unready.length === troubles.length && { says: phrase('forecast.doubt.unready', { pod: unready[0]! }) },
    simulated === 'stuck' && unseenPoolDoubt(workloads, run.baseline.cluster),
    deviceDoubt(workloads, cluster),
    onWindows,
    ...doubts,
  ];
  const standing = all.flatMap((doubt) => (doubt && (doubt.about ?? simulated) === simulated ? doubt.says : []));
  return {
    outcome: scaleUp || standing.length > 0 ? 'unsure' : simulated,
    workloads,
    doubts: standing,
    scaleUp: scaleUp && { ...scaleUp, mayNotBeNeeded: runs.some(({ fits }) => fits) },
    needsScaleUp: scaleUp && isOrdinaryScaleUp(scaleUp) && standing.length === 0,
    room: isAutomatic ? undefined : room,
    stuckNext,
    cluster,
    change,
  };
}
