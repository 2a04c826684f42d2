import { unique } from '../../common/collections.js';
import type { Job } from '../../queue/job.js';
import type { AuditEntry } from '../../store/audit-entry.js';
import { isOpened, isUnderWay, pullRequestName, type PullRequest } from '../../store/pull-request.js';
import { audit } from '../approvals/audit.js';
import type { Bot } from '../bot.js';

/** One job opens and follows it. Each click that begins anew has its own. */
export const jobFor = ({ id, asked }: PullRequest): Job => ({
  type: 'pull-request',
  pullRequestId: id,
  clickId: asked.clickId,
});

/** Nothing slow is done under this lock, since clicks wait for it. */
export const withPullRequest = <T>(
  { store }: Bot,
  id: string,
  work: (pull: PullRequest | undefined) => Promise<T>,
): Promise<T> => store.locked(`pull-request:${id}`, async () => work(await store.pullRequests.get(id)));

/** Saves what its job has learnt. Meanwhile other threads may have joined, or a new click have begun anew. */
export function save<Pull extends PullRequest>(bot: Bot, pull: Pull): Promise<Pull> {
  return withPullRequest(bot, pull.id, async (stored) => {
    if (stored && stored.asked.clickId !== pull.asked.clickId) return pull;
    const next = { ...pull, threads: stored?.threads ?? pull.threads };
    await bot.store.setPullRequest(next);
    return next;
  });
}

export const withThread = (pull: PullRequest, threadId: string): PullRequest => ({
  ...pull,
  threads: unique([...pull.threads, threadId]),
});

/** Has another thread follow it too, if it is under way. */
export const joinPullRequest = (bot: Bot, id: string, threadId: string): Promise<void> =>
  withPullRequest(bot, id, async (pull) => {
    if (pull && isUnderWay(pull)) await bot.store.setPullRequest(withThread(pull, threadId));
  });

/** Records that it has come to its present state. `at` must be the same for a job that runs again. */
export function auditState(bot: Bot, pull: PullRequest, at: number): Promise<void> {
  const event: AuditEntry['event'] = pull.state === 'open' ? 'opened' : pull.state;
  return audit(bot, pull.offer, {
    event,
    at,
    users: [pull.asked.by],
    pullRequest: {
      remedy: pull.offer.remedy,
      sourceNamespaces: pull.offer.sourceNamespaces,
      ...(isOpened(pull) && { name: pullRequestName(pull), url: pull.url }),
      ...(pull.state === 'not-opened' && { setback: pull.failure.reason }),
    },
  });
}
