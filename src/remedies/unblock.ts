import type { Pod } from '../cluster/model/pod.js';
import { workloadTraits } from '../cluster/workload-traits.js';
import { groupBy } from '../common/collections.js';
import type { Work } from '../common/work.js';
import { phrase } from '../i18n/phrase.js';
import { script } from './command.js';
import type { WorkloadContext } from './context.js';
import { kubectl } from './kubectl.js';
import { play } from './play.js';
import type { Advice, Outcome } from './remedy.js';
import type { RemedyStep } from './stage.js';

export interface Played {
  outcome: Outcome;
  /** What to do after the remedy's own steps. The outcome counts on it. */
  unblocking?: Advice;
}

type ScaleDown = Extract<RemedyStep, { scaleDown: string }> & { from: number };

/** Argo Rollouts would scale its stable ReplicaSet up again. */
export const canStopOne = ({ workload }: WorkloadContext): boolean =>
  workloadTraits(workload).rolls === 'by-replica-set';

/**
 * Stops one running pod of a blocked rollout, and the old pods that wait, which would take its room. A pod that is
 * deleted comes back and races the new one for its own place, so their ReplicaSets are scaled down.
 */
export function stopOneOf(old: readonly Pod[]): ScaleDown[] {
  const stopped = old.find(({ nodeName }) => nodeName);
  return [...groupBy(old, ({ owner }) => owner!.name)].flatMap(([scaleDown, pods]) => {
    const to = pods.filter((pod) => pod.nodeName && pod !== stopped).length;
    return to < pods.length ? { scaleDown, from: pods.length, to } : [];
  });
}

export function adviceOnStopping(steps: readonly ScaleDown[], when: 'now' | 'later', context: WorkloadContext): Advice {
  const { origin, replicas } = context;
  // Run too early or too late, the command then fails, and does not stop more pods than it said.
  const commands = steps.map(({ scaleDown, from, to }) =>
    kubectl(origin.subject, 'scale', `replicaset/${scaleDown}`, `--replicas=${to}`, `--current-replicas=${from}`),
  );
  // kube-scheduler 1.34 does not requeue a pod when the one whose rule repelled it is deleted.
  const caveats = replicas[0]?.spec.podAntiAffinity.length ? [phrase('advice.slow-retry')] : [];
  return { says: [phrase(`advice.stop-one.${when}`)], caveats, command: script(commands) };
}

/** Plays the steps again with one old pod stopped after them. Nothing unless the rollout then ends. */
export function* unblocked(
  steps: readonly RemedyStep[],
  { blocked = [] }: Outcome,
  context: WorkloadContext,
): Work<Played | undefined> {
  if (!canStopOne(context)) return undefined;
  const stops = stopOneOf(blocked);
  const outcome = yield* play([...steps, ...stops], context);
  return outcome.blocked ? undefined : { outcome, unblocking: adviceOnStopping(stops, 'later', context) };
}
