import { approversFor } from '../../config/rules.js';
import { changeInGit } from '../../gitops/changes.js';
import type { PullRequestOffer } from '../../store/offer.js';
import type { AskedPullRequest, OpenedPullRequest, PullRequest } from '../../store/pull-request.js';
import type { Bot } from '../bot.js';
import { open } from '../pull-requests/open.js';
import { progressOf } from '../pull-requests/progress.js';
import { proveEdit } from '../pull-requests/proof.js';
import type { Delivery } from './delivery.js';

/** Its steps take seconds or days, so each runs in a job of its own, and a `PullRequest` records what comes of the click. */
export interface PullRequestDelivery extends Delivery {
  /** Finds and proves the edit. The offer has no button until that is done. */
  prepare(bot: Bot, offer: PullRequestOffer): Promise<void>;
  send(bot: Bot, pull: AskedPullRequest): Promise<PullRequest>;
  progress(bot: Bot, pull: OpenedPullRequest): Promise<PullRequest>;
}

/** Proposes the change in Git, for people to merge and a deployer to apply. */
export const pullRequestDelivery: PullRequestDelivery = {
  takes: (remedy) => changeInGit(remedy) !== undefined,
  // The person must still be a colleague.
  whoMayApprove: (rules, { risk, namespaces }, user) =>
    rules.pullRequests.anyoneMayOpen ? [user] : approversFor(rules, risk, namespaces),
  prepare: proveEdit,
  send: open,
  progress: progressOf,
};
