import type { Cluster } from '../../cluster/cluster.js';
import { keyOf } from '../../cluster/model/pod.js';
import { podsOf } from '../../cluster/rollouts.js';
import { MOST_KEPT_WORKLOADS, type Ending } from '../../report/past-alert.js';
import type { Thread } from '../../store/thread.js';
import type { Bot } from '../bot.js';

function endingInCluster({ members }: Thread, cluster: Cluster): Ending | undefined {
  const endings = members.slice(0, MOST_KEPT_WORKLOADS).map(({ subject, pod }): Ending | undefined => {
    const node = pod && cluster.pods.get(keyOf({ namespace: subject.namespace, name: pod }))?.nodeName;
    if (node) return { by: 'room', node };
    return podsOf(cluster, subject).length === 0 ? { by: 'deletion' } : pod ? { by: 'new-pods' } : undefined;
  });
  return endings.every((one) => one?.by === endings[0]?.by) ? endings[0] : undefined;
}

async function endingOf({ store, live }: Bot, thread: Thread): Promise<Ending | undefined> {
  const seen = endingInCluster(thread, live.cluster);
  if (seen?.by === 'deletion') return seen;
  const fix = (await store.decisionsIn(thread.id)).findLast(({ state }) => state === 'applied');
  if (fix) return { by: 'fix', users: fix.approvers };
  return (await store.pullRequestsIn(thread.id)).some(({ state }) => state === 'merged')
    ? { by: 'pull-request' }
    : seen;
}

/** For a thread that has just been resolved: says what ended it, and keeps an alert for `/pending incidents`. */
export async function withEnding(bot: Bot, thread: Thread, before: Thread): Promise<Thread> {
  if (thread.phase !== 'resolved') return { ...thread, ending: undefined };
  if (before.phase === 'resolved') return thread;
  const { id, kind, since, resolvedAt = since, announced } = thread;
  const members = announced?.members ?? thread.members;
  const ending = await endingOf(bot, { ...thread, members });
  const workloads = members
    .slice(0, MOST_KEPT_WORKLOADS)
    .map(({ subject: { namespace, kind: of, name }, cause }) => ({ namespace, kind: of, name, cause }));
  const alert = { id, cluster: bot.rules.clusterName, since, resolvedAt, workloads, endedBy: ending?.by };
  if (kind !== 'question') await bot.store.addPastAlert(alert, bot.rules.keepIncidentsMs);
  return { ...thread, ending };
}
