import type { Pod } from '../../cluster/model/pod.js';
import { subjectKey } from '../../cluster/model/workload.js';
import { subjectOf, workloadOf } from '../../cluster/subjects.js';
import { groupBy, isNonEmpty, type NonEmpty } from '../../common/collections.js';
import type { Work } from '../../common/work.js';
import { startUpdater } from '../../forecast/controllers/updaters.js';
import type { Room, WorkloadForecast } from '../../forecast/forecast.js';
import { roomFor } from '../../forecast/growth.js';
import type { Run } from '../../forecast/run.js';
import { forecastOf, type RunningChange } from '../../forecast/simulate.js';
import { updateOf } from '../../forecast/updates.js';
import type { NodeTemplate } from '../../simulation/node-groups.js';
import type { WorkloadContext } from '../context.js';
import { stageFor } from '../stage.js';

/** Returns what tells how far one workload has come. If it has more pods to make, its controller is started. */
function follow(waiting: NonEmpty<Pod>, run: Run, now: number): () => WorkloadForecast {
  const { baseline, snapshot } = run;
  const subject = subjectOf(baseline.cluster, waiting[0]);
  const workload = workloadOf(baseline.cluster, subject);
  const isRolled = workload?.rollout && workload.template && !workload.rollout.isPaused;
  if (isRolled && baseline.podsOf(subject).length !== workload.desired) {
    const updater = startUpdater(updateOf(workload, false, { before: baseline.cluster, snapshot, now }), run);
    return () => forecastOf(updater, 'applied');
  }
  return () => {
    const pods = waiting.filter((pod) => run.replicaOf(pod).state === 'waiting');
    const troubles = isNonEmpty(pods) ? [{ kind: 'unplaced', pods, oldPods: 0 } as const] : [];
    return { subject, role: 'applied', wanted: waiting.length, scheduled: waiting.length - pods.length, troubles };
  };
}

/** Counts the nodes that some waiting pods and their workloads need, as a forecast does. */
export function* roomForPods(
  pods: readonly Pod[],
  templates: readonly NodeTemplate[],
  context: WorkloadContext,
): Work<Room | undefined> {
  const { cluster, now } = context;
  // The pods are lined up as they will be when the nodes are played.
  const { baseline } = yield* stageFor([{ addNodes: [] }], context);
  const bySubject = [...groupBy(pods, (pod) => subjectKey(subjectOf(cluster, pod))).values()];
  const start = (run: Run): RunningChange => {
    const followed = bySubject.map((waiting) => follow(waiting, run, now));
    return { run, advance: () => run.settle(), workloads: () => followed.map((forecast) => forecast()) };
  };
  return yield* roomFor({ baseline, start }, baseline.rivals.length, templates);
}
