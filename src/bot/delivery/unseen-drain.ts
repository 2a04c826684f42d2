import type { V1PodList } from '@kubernetes/client-node';
import { pathOf } from '../../cluster/api/paths.js';
import { keyOf } from '../../cluster/model/pod.js';
import { prunePod } from '../../cluster/prune/pod.js';
import type { Bot } from '../bot.js';

/** Whether a pod on the node is terminating and the cache has yet to hear of it. A drain does not change the node's version. */
export async function hasUnseenDrain({ kube, live }: Bot, node: string): Promise<boolean> {
  const { items } = await kube.request<V1PodList>('GET', pathOf('Pod'), {
    query: { fieldSelector: `spec.nodeName=${node},status.phase!=Succeeded,status.phase!=Failed` },
  });
  return items.map(prunePod).some((pod) => pod.deleting && !live.cluster.pods.get(keyOf(pod))?.deleting);
}
