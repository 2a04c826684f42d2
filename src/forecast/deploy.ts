import { sees, type Cluster } from '../cluster/cluster.js';
import { isDown } from '../cluster/model/node.js';
import { keyOf, type Pod } from '../cluster/model/pod.js';
import { subjectKey, type Workload } from '../cluster/model/workload.js';
import { subjectsOf, workloadOf } from '../cluster/subjects.js';
import { isOnePerNode, workloadTraits } from '../cluster/workload-traits.js';
import { unique } from '../common/collections.js';
import { mapEach, pausingMap, type Work } from '../common/work.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import { MOST_LISTED } from '../i18n/translator.js';
import { Snapshot } from '../simulation/snapshot.js';
import { Baseline } from './baseline.js';
import { Updater } from './controllers/updater.js';
import { startUpdater } from './controllers/updaters.js';
import { assumedEmptyNotes, bindWithPods, inputDoubts, refuseIfBlind, unseenDoubts, updateDoubts } from './doubts.js';
import { autoscaled, hasAccount, inNamespace, rescaledAlone, withSupporting, workloadFrom } from './drafts.js';
import { ForecastError, missingTemplate, MOST_PODS, refuseOversizedWorkloads } from './errors.js';
import { isStuck, type Doubt, type Forecast, type WorkloadForecast } from './forecast.js';
import { makesPods, type Draft, type Manifest } from './manifest.js';
import { Order } from './order.js';
import { Run } from './run.js';
import { forecastOf, simulate, type RunningChange } from './simulate.js';
import { updateOf, visiblyDiffer, type Update } from './updates.js';
import { isDnsLabel } from './validation.js';
import { withReferences } from './workload-refs.js';

type Turn = NonNullable<Draft['hook']>;

const isCronJob = ({ workload }: Update): boolean => workloadTraits(workload).sizedBy === 'schedule';

/** Hooks run one at a time. CronJobs run later, and are not taken to run at the same time as each other. */
const turnOf = (update: Update): Turn => update.draft?.hook ?? (isCronJob(update) ? 'after' : 'during');

/** Each costs a run of its own. */
const MOST_AUTOSCALERS_TRIED = 10;

function deploying(updates: readonly Update[], run: Run): RunningChange {
  const inTurn = (turn: Turn): Update[] => updates.filter((update) => turnOf(update) === turn);
  const [before, during, after] = [inTurn('before'), inTurn('during'), inTurn('after')];
  const finished = new Map<Updater, WorkloadForecast>();
  function* runEachToItsEnd(jobs: Update[]): Work {
    for (const update of jobs.splice(0)) {
      const updater = startUpdater(update, run);
      yield* run.settle();
      if (!updater.isDone()) continue;
      finished.set(updater, forecastOf(updater, 'applied'));
      updater.resize(0);
      yield* run.settle();
    }
  }
  return {
    run,
    *advance(): Work {
      yield* runEachToItsEnd(before);
      for (const update of during.splice(0)) yield void startUpdater(update, run);
      yield* run.settle();
      yield* runEachToItsEnd(after);
    },
    workloads: () =>
      Array.from(run.controllers.values(), (one) =>
        one instanceof Updater ? (finished.get(one) ?? forecastOf(one, 'applied')) : forecastOf(one, 'preempted'),
      ),
  };
}

interface Prepared {
  baseline: Baseline;
  updates: Update[];
}

function* autoscalerWarnings({ baseline, updates }: Prepared): Work<Phrase[]> {
  const bySubject = new Map(updates.map((update) => [subjectKey(update.workload), update]));
  const scalers = [...baseline.cluster.podAutoscalers.values()].flatMap((scaler) => {
    const update = bySubject.get(subjectKey(scaler.target));
    return update && scaler.max > update.workload.desired ? [{ update, max: scaler.max }] : [];
  });
  const warnings = yield* mapEach(scalers.slice(0, MOST_AUTOSCALERS_TRIED), function* ({ update, max }) {
    const run = yield* Run.begin(baseline, new Order(0));
    const change = deploying(updates, run);
    yield* change.advance();
    const updater = run.controllers.get(subjectKey(update.workload)) as Updater;
    updater.resize(Math.min(max, MOST_PODS));
    yield* change.advance();
    const values = { workload: update.workload, max, scheduled: updater.scheduled() };
    return updater.isDone() ? [] : [phrase('forecast.warning.autoscaler-max', values)];
  });
  return warnings.flat();
}

function preemptionWarnings(preempted: readonly Pod[], cluster: Cluster): Phrase[] {
  const workloads = subjectsOf(cluster, preempted);
  const count = unique(preempted.map(keyOf)).length;
  return [
    ...(count > 0 ? [phrase('forecast.warning.preempts', { workloads, count })] : []),
    ...preempted
      .filter(({ owner }) => !owner)
      .slice(0, MOST_LISTED)
      .map((pod) => phrase('forecast.warning.preempts-lone', { workload: pod })),
  ];
}

/** A StatefulSet, or a Deployment that may stop all of its replicas, has nothing to fall back on. */
function outageWarnings(updates: readonly Update[], { controllers }: Run): Phrase[] {
  const goesDown = ({ workload, pods }: Update): boolean => {
    const controller = controllers.get(subjectKey(workload));
    const hasServed = workload.rollout !== undefined && pods.some(({ isReady }) => isReady);
    return hasServed && controller?.isDone() === false && !controller.live().some(({ state }) => state === 'placed');
  };
  const workloads = updates.filter(goesDown).map(({ workload }) => workload);
  return workloads.length > 0 ? [phrase('forecast.warning.goes-down', { workloads })] : [];
}

/** A pod that tolerates every taint is given such a node, so it is not stuck, but nothing there starts it. */
function downNodeWarnings({ controllers, snapshot: { cluster } }: Run): Phrase[] {
  const made = [...controllers.values()].flatMap((one) => one.live()).filter(({ pod }) => pod.isImagined);
  const used = unique(made.flatMap(({ pod }) => cluster.nodes.get(pod.nodeName ?? '') ?? []));
  const nodes = used.filter(isDown).map(({ name }) => name);
  return nodes.length > 0 ? [phrase('forecast.warning.down-nodes', { nodes })] : [];
}

function* forecastUpdates(readings: readonly Prepared[], doubts: Doubt[], notes: Phrase[]): Work<Forecast> {
  const { baseline, updates } = readings[0]!;
  const { cluster } = baseline;
  const sizeOf = ({ workload }: Update): number => (isOnePerNode(workload) ? cluster.nodes.size : workload.desired);
  const pods = updates.reduce((sum, update) => sum + sizeOf(update), 0);
  const models = updates.map(({ model, workload: { template } }) => ({
    ...model,
    claims: [...template!.claimNames, ...template!.claimTemplates.map(({ name }) => name)].map((name) => ({
      name,
      ephemeral: false,
    })),
  }));
  const { change, ...forecast } = yield* simulate({
    readings: readings.map((one) => ({ baseline: one.baseline, start: (own) => deploying(one.updates, own) })),
    pods,
    doubts: [
      ...doubts,
      ...updates.flatMap((update) => updateDoubts(update, cluster)),
      ...unseenDoubts(cluster, models),
    ],
  });
  const learned = updates.filter((update) => update.learned.length > 0);
  const isSmooth = !forecast.workloads.some(isStuck);
  return {
    ...forecast,
    warnings: [
      ...(forecast.outcome === 'stuck' ? outageWarnings(updates, change.run) : []),
      ...downNodeWarnings(change.run),
      ...preemptionWarnings(change.run.preempted, cluster),
      ...(isSmooth ? yield* autoscalerWarnings(readings[0]!) : []),
    ],
    notes: [
      ...notes,
      ...learned.map(({ workload, learned: containers }) => phrase('forecast.note.learned', { workload, containers })),
      ...(isSmooth && updates.filter(isCronJob).length > 1 ? [phrase('forecast.note.cron-jobs')] : []),
      ...(isSmooth ? assumedEmptyNotes(cluster, models) : []),
    ],
  };
}

/** What would happen if a workload that exists were given another number of replicas. */
export function* forecastScaling(live: Workload, replicas: number, base: Cluster, now: number): Work<Forecast> {
  refuseIfBlind(base);
  if (!live.template) throw missingTemplate(live);
  refuseOversizedWorkloads([{ ...live, desired: replicas }], base.nodes.size);
  const before = { ...base, storageClasses: new Map(base.storageClasses) };
  const doubts = bindWithPods(live.template.claimTemplates, before);
  const snapshot = new Snapshot(before);
  const update = updateOf({ ...live, desired: replicas }, false, { before, snapshot, now });
  const prepared = { baseline: new Baseline(snapshot.cluster), updates: [update] };
  return yield* forecastUpdates([prepared], doubts, []);
}

/** A paused Deployment keeps the template that it has, and a new one makes no pods. */
function asPaused(workload: Workload, live: Workload | undefined): Workload {
  return live ? { ...workload, template: live.template } : { ...workload, desired: 0 };
}

/** What would happen if a manifest were applied. `namespace` is for the objects that name none. */
export function* forecastDeploy(manifest: Manifest, namespace: string, base: Cluster, now: number): Work<Forecast> {
  refuseIfBlind(base);
  const drafts = manifest.drafts.map((draft) => inNamespace(draft, namespace));
  const named = drafts.map(({ object: { kind, metadata } }) =>
    kind === 'Namespace' ? metadata!.name : metadata!.namespace,
  );
  const invalid = [namespace, ...named].find((name) => name !== undefined && !isDnsLabel(name));
  if (invalid !== undefined) throw new ForecastError('forecast.error.namespace', { namespace: invalid });
  const { cluster, newClaims, refusedClaims } = yield* withSupporting(base, drafts);
  const accounts = new Set(manifest.accounts?.map((one) => keyOf({ ...one, namespace: one.namespace ?? namespace })));
  const applied = yield* pausingMap(drafts.filter(makesPods), (given) => {
    const written = workloadFrom(given, cluster);
    const live = workloadOf(cluster, written);
    if (written.rollout?.isPaused) return { draft: undefined, workload: asPaused(written, live), isNew: false };
    const draft: Draft = { ...given, hasAccount: hasAccount(written, given, accounts, base) };
    const isNew = !live || visiblyDiffer(written, live) || (written.rollout ? draft.changesTemplate : false);
    return { draft, workload: written, isNew };
  });
  const referenced = withReferences(applied, cluster);
  const rescaled = rescaledAlone(
    drafts,
    referenced.map(({ workload }) => workload),
    cluster,
  );
  const asWritten = [...referenced, ...rescaled.map((workload) => ({ draft: undefined, workload, isNew: false }))];
  const resolved = asWritten.map((one) => ({ ...one, workload: autoscaled(one.workload, cluster) }));
  const wanted = resolved.filter(({ workload }) => workload.template);
  const workloads = wanted.map(({ workload }) => workload);
  const doubts = bindWithPods(
    [...newClaims, ...workloads.flatMap(({ template }) => template!.claimTemplates)],
    cluster,
  );
  for (const { workload } of resolved)
    if (!workload.template) doubts.push({ says: missingTemplate(workload).says, about: 'fits' });
  function* prepare(isNewIfUnknown: boolean): Work<Prepared> {
    const snapshot = new Snapshot(cluster);
    const updates = yield* pausingMap(wanted, ({ draft, workload, isNew }) => {
      const update = updateOf(workload, isNew ?? isNewIfUnknown, { before: cluster, snapshot, now }, draft);
      const ofClaims = workload.template!.claimNames.map((name) => refusedClaims.get(keyOf({ ...workload, name })));
      return { ...update, refusal: update.refusal ?? ofClaims.find(Boolean) };
    });
    return { baseline: new Baseline(snapshot.cluster), updates };
  }
  refuseOversizedWorkloads(workloads, cluster.nodes.size);
  const readings = yield* mapEach(wanted.some(({ isNew }) => isNew === undefined) ? [true, false] : [true], prepare);
  const absent = unique(workloads.map((workload) => workload.namespace)).filter(
    (name) => sees(cluster, 'Namespace') && !cluster.namespaces.has(name),
  );
  const scaled = resolved.filter(({ workload }, at) => workload.desired !== asWritten[at]!.workload.desired);
  const forecast = yield* forecastUpdates(
    readings,
    [...inputDoubts(manifest), ...doubts],
    [
      ...scaled.map(({ workload }) => phrase('forecast.note.scaled', { workload, replicas: workload.desired })),
      ...absent.map((name) => phrase('forecast.note.new-namespace', { namespace: name })),
      ...applied.filter(({ draft }) => !draft).map(({ workload }) => phrase('forecast.note.paused', { workload })),
    ],
  );
  const isUnsaid = manifest.unread.length > 0 && forecast.workloads.some(isStuck);
  const unread = isUnsaid ? [phrase('forecast.note.unread', { objects: manifest.unread })] : [];
  return { ...forecast, notes: [...unread, ...forecast.notes] };
}
