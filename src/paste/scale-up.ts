import { emptyCluster } from '../cluster/cluster.js';
import type { ClusterEvent } from '../cluster/model/workload.js';
import { clusterAutoscalerSaid } from '../diagnosis/scale-up/cluster-autoscaler.js';
import { karpenterStated } from '../diagnosis/scale-up/karpenter-message.js';
import type { ScaleUp } from '../diagnosis/scale-up/scale-up.js';
import { asEvent, NOW } from './as-cluster.js';
import type { PastedMessage } from './messages.js';
import type { PastedPod } from './pasted-pod.js';

const REASON_BY_WORDS: [RegExp, string][] = [
  [/didn't trigger scale-up|can't be scheduled on/, 'NotTriggerScaleUp'],
  [/pod triggered scale-up/, 'TriggeredScaleUp'],
  [/Node scale up in zones/, 'FailedScaleUp'],
  [/schedule pod,/, 'FailedScheduling'],
];

/** The node group that a line of cluster-autoscaler's log names. */
export const groupTriedIn = ({ text }: PastedMessage): string | undefined =>
  /can't be scheduled on (\S+?),/.exec(text)?.[1]?.split('/').at(-1);

function autoscalerEvent(message: PastedMessage): ClusterEvent {
  const reason = message.reason ?? REASON_BY_WORDS.find(([words]) => words.test(message.text))?.[1];
  return asEvent({ kind: 'Pod', namespace: '', name: '' }, { ...message, reason });
}

function lastWord(events: readonly ClusterEvent[], pod: PastedPod): ScaleUp | undefined {
  const [newest] = events;
  if (newest?.reason === 'FailedScheduling') return karpenterStated(newest.message, pod);
  return newest?.reason.endsWith('ScaleUp') ? clusterAutoscalerSaid(newest, events, emptyCluster(), NOW) : undefined;
}

/**
 * Why an autoscaler adds no node, read as its live events would be. That one is coming cannot be told from a paste.
 * Words that are not understood may only have been cut off, and are left to be quoted.
 */
export function pastedScaleUp(messages: readonly PastedMessage[], pod: PastedPod): ScaleUp | undefined {
  const scaleUp = lastWord(messages.filter(({ speaker }) => speaker === 'autoscaler').map(autoscalerEvent), pod);
  return scaleUp?.state === 'coming' || scaleUp?.state === 'unknown' ? undefined : scaleUp;
}
