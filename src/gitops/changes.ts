import type { Change } from '../cluster/change.js';
import { deployerOf } from '../cluster/model/gitops.js';
import type { Remedy } from '../remedies/remedy.js';

/**
 * The change that may become a pull request: one to an object that Argo CD or Flux deploys, which by itself gets pods
 * a node in simulation. A report's `remedies` are its answer's `shownRemedies`, in the same order.
 */
export const changeInGit = ({ change, manager, outcome, given, isByHandOnly }: Remedy): Change | undefined =>
  deployerOf(manager) && outcome?.schedules && !given && !isByHandOnly ? change : undefined;
