import { targetKey } from '../../cluster/change.js';
import type { Cluster } from '../../cluster/cluster.js';
import { keyOf } from '../../cluster/model/pod.js';
import { subjectKey } from '../../cluster/model/workload.js';
import { podsOf } from '../../cluster/rollouts.js';
import { workloadOf } from '../../cluster/subjects.js';
import { sortBy, uniqueBy, uniqueByValue } from '../../common/collections.js';
import { MOST_KEPT_WORKLOADS, type Ending } from '../../report/past-alert.js';
import type { Member } from '../../store/incident.js';
import type { OfferTerms } from '../../store/offer.js';
import { isFollowed, isOpened } from '../../store/pull-request.js';
import type { ListedMember, Thread } from '../../store/thread.js';
import type { Bot } from '../bot.js';
import { DELIVERIES } from '../deliveries/table.js';
import { memberKey } from '../members.js';

function endingOfMember({ subject, pod }: Member, { counts, since, heldAt = since }: Thread, cluster: Cluster): Ending {
  const node = pod && cluster.pods.get(keyOf({ namespace: subject.namespace, name: pod }))?.nodeName;
  if (node) return { by: 'room', node };
  const workload = workloadOf(cluster, subject);
  if (workload?.rollout && workload.desired < (counts.workloads === 1 ? counts.wanted : 1)) return { by: 'scale-down' };
  const pods = podsOf(cluster, subject);
  if (pods.length === 0) return { by: 'deletion' };
  return { by: pod && pods.some(({ createdAt }) => createdAt > heldAt) ? 'new-pods' : 'outside' };
}

/** What the cluster shows of each workload's last pod to wait, if that is the same for all that the thread was about. */
function endingInCluster(thread: Thread, cluster: Cluster): Ending {
  const members = uniqueBy([...thread.members, ...(thread.announced?.members ?? [])], memberKey);
  const endings = members.slice(0, MOST_KEPT_WORKLOADS).map((one) => endingOfMember(one, thread, cluster));
  return uniqueByValue(endings).length === 1 ? endings[0]! : { by: 'outside' };
}

/**
 * A fix or a merge gets the credit only if it came after the last cause did, and reached the workloads that were the
 * last to wait. There is no ending while one that may have done so has yet to be confirmed.
 */
export async function endingOf(bot: Bot, thread: Thread): Promise<Pick<ListedMember, 'ending' | 'credited'>> {
  const { store, live } = bot;
  const { id, members, since, heldAt = since } = thread;
  const seen = endingInCluster(thread, live.cluster);
  const subjects = members.map(({ subject }) => subject);
  const concerns = ({ change: { target }, subject }: OfferTerms): boolean =>
    targetKey(target) !== targetKey(subject) || subjects.some((one) => subjectKey(one) === subjectKey(subject));
  const pods = subjects.slice(0, MOST_KEPT_WORKLOADS).flatMap((subject) => podsOf(live.cluster, subject));
  if (pods.length === 0) return { ending: seen };

  // A fix may have been approved, and a pull request opened, in another thread.
  const fixes = [...(await store.decisionsIn(id)), ...(await store.recentFixesFor(subjects))].filter(concerns);
  const applied = fixes.filter((fix) => fix.state === 'applied').filter(({ write }) => write.at >= heldAt);
  for (const fix of sortBy(applied, ({ write }) => [-write.at]))
    if (await DELIVERIES[fix.delivery].accountsFor(bot, fix, pods, thread.mayPass))
      return { ending: { by: 'fix', users: fix.approvers }, credited: fix.id };

  const pulls = (await store.pullRequestsFor(thread)).filter(
    (pull) => concerns(pull.offer) && !(isOpened(pull) && pull.isNeedless),
  );
  const synced = pulls.find((pull) => isOpened(pull) && (pull.syncedAt ?? 0) >= heldAt);
  if (synced) return { ending: { by: 'pull-request' }, credited: synced.id };
  const isUnconfirmed =
    fixes.some((fix) => fix.state === 'approved' && fix.writing) ||
    pulls.some((pull) => isFollowed(pull) && !(isOpened(pull) && pull.syncedAt));
  return { ending: isUnconfirmed ? undefined : seen };
}

/** A fix or a merge that ended one workload's wait speaks for the thread only if it ended that of every other too. */
export async function endingOfAll(bot: Bot, thread: Thread): Promise<Ending | undefined> {
  const { past = [], listed = [] } = thread;
  if (listed.length > 0) return undefined;
  const first = past.find(({ credited }) => credited);
  if (!first) return (await endingOf(bot, thread)).ending;
  return past.every(({ credited }) => credited === first.credited) ? first.ending : { by: 'outside', isMixed: true };
}
