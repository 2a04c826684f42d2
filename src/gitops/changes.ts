import type { Change } from '../cluster/change.js';
import { deployerOf } from '../cluster/model/gitops.js';
import { offeredChange, type Remedy } from '../remedies/remedy.js';

/**
 * The change that may become a pull request: one to an object that Argo CD or Flux deploys, which by itself gets pods
 * a node in simulation. A report's `remedies` are its answer's `shownRemedies`, in the same order.
 */
export function changeInGit(remedy: Remedy): Change | undefined {
  const { goesBack, manager, outcome, given, isByHandOnly, isEvident } = remedy;
  // Where more than the scheduler refuses the pods, the pod of that revision which still runs is the evidence.
  const helps = outcome ? outcome.schedules > 0 : goesBack !== undefined || isEvident;
  return deployerOf(manager) && helps && !given && !isByHandOnly ? offeredChange(remedy) : undefined;
}
