import type { ClusterEvent } from '../cluster/model/workload.js';
import { isFromKarpenter } from './cross-check.js';

export interface AutoscalerWord {
  nodeComing: boolean;
  message: string;
}

/** The last thing that cluster-autoscaler or Karpenter said about a pod. Events come newest first. */
export function autoscalerWord(events: readonly ClusterEvent[]): AutoscalerWord | undefined {
  for (const event of events) {
    const { reason, message } = event;
    if (reason === 'TriggeredScaleUp' || reason === 'Nominated') return { nodeComing: true, message };
    const gaveUp =
      reason === 'NotTriggerScaleUp' ||
      reason === 'FailedScaleUp' ||
      (reason === 'FailedScheduling' && isFromKarpenter(event));
    if (gaveUp) return { nodeComing: false, message };
  }
  return undefined;
}
