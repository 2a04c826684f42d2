import { readClauses } from '../kube-messages/statements.js';
import type { PastedMessage } from './messages.js';
import type { PastedPod } from './read-paste.js';

/** These warnings come from pods that have started. */
const isOfRunningPod = ({ reason, text }: PastedMessage): boolean =>
  reason === 'Evicted' || /^(Back-off restarting|(Liveness|Readiness) probe)/.test(text);

export const isFailure = (message: PastedMessage): boolean =>
  !isOfRunningPod(message) &&
  (message.isWarning !== false || readClauses(message.text).length > 0 || message.speaker === 'autoscaler');

/** Latest first. Scheduling's events stay on a pod that has since got a node, and each attempt's on the next. */
export function currentMessages(pod: PastedPod): PastedMessage[] {
  const { node, name, messages } = pod;
  const hasNode =
    node || (node !== null && name !== undefined && messages.some(({ speaker }) => speaker === 'kubelet'));
  if (hasNode) return messages.filter(({ speaker }) => speaker === 'kubelet');
  const lastAttempt = messages.find(
    (message) => message.speaker === 'scheduler' && message.reason && isFailure(message),
  );
  return messages.filter((message) => message.speaker !== 'scheduler' || !message.reason || message === lastAttempt);
}

export const statesAReason = (pod: PastedPod): boolean => currentMessages(pod).some(isFailure);
