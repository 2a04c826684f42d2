import type { Workload } from '../cluster/model/workload.js';
import { isOnePerNode } from '../cluster/workload-traits.js';
import { phrase, type Key, type Phrase, type Values } from '../i18n/phrase.js';
import { ruleCountOf } from '../scheduler/weight.js';
import { routedSizes } from './controllers/canary-sizes.js';

/** A question that cannot be answered as it was put. */
export class ForecastError extends Error {
  readonly says: Phrase;

  constructor(key: Key, values?: Values) {
    super(key);
    this.says = phrase(key, values);
  }
}

export const missingTemplate = (workload: Workload): ForecastError =>
  new ForecastError('forecast.error.no-template', { workload, source: workload.templateFrom ?? workload });

/** The most pods that a forecast makes or evicts. A DaemonSet's are not counted, since each has only one node to try. */
export const MOST_PODS = 5_000;

export function refuseIfTooMany(pods: number): void {
  if (pods > MOST_PODS) throw new ForecastError('forecast.error.too-many-pods', { pods, most: MOST_PODS });
}

/** The most pods and claims together, DaemonSets' pods included. */
const MOST_OBJECTS = 30_000;

/** Far more than any real pod has. A diagnosis puts each rule to every node without a pause. */
const MOST_RULES = 400;

/** A step of an Argo Rollout may ask for more pods than it keeps. */
const peakOf = ({ rollout, desired }: Workload): number =>
  rollout?.canary?.steps.reduce(
    (most, _step, at) => Math.max(most, routedSizes(desired, rollout.canary!, at).canary),
    desired,
  ) ?? desired;

export function refuseOversizedWorkloads(workloads: readonly Workload[], nodes: number): void {
  const sumOf = (countOf: (workload: Workload) => number): number =>
    workloads.reduce((sum, one) => sum + countOf(one), 0);
  const podsOf = (workload: Workload, ofDaemonSet: number): number =>
    isOnePerNode(workload) ? ofDaemonSet : peakOf(workload);
  for (const workload of workloads) {
    const rules = ruleCountOf(workload.template!.spec);
    if (rules > MOST_RULES) throw new ForecastError('forecast.error.too-many-rules', { workload });
  }
  refuseIfTooMany(sumOf((one) => podsOf(one, 0)));
  const objects = sumOf(
    (one) => podsOf(one, nodes) * (1 + one.template!.claimTemplates.length + one.template!.claimNames.length),
  );
  if (objects > MOST_OBJECTS)
    throw new ForecastError('forecast.error.too-many-objects', { objects, most: MOST_OBJECTS });
}
