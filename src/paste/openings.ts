import { parseDuration } from '../common/duration.js';
import { matchesIn } from '../common/patterns.js';
import type { Speaker } from '../kube-messages/wordings.js';

/** Where a component's message begins in a paste, and what its surroundings say of it. */
export interface Opening {
  /** Where the whole row or line starts. */
  start: number;
  messageAt: number;
  /** Where the form itself shows the end. */
  end?: number;
  speaker?: Speaker;
  reason?: string;
  source?: string;
  isWarning?: boolean;
  ageMs?: number;
}

const AGE = String.raw`(?:(?:\d{1,4}[smhdy]){1,2}|<\w{1,9}>)`;
const REPEATS = String.raw`(?:\s\(x\d{1,9}\sover\s[\w<>]{1,9}\))?`;
const SOURCE = String.raw`(?:kubelet|karpenter|volcano|yunikorn|multus|kueue|[a-z]{1,40}[-./_][\w./-]{1,200})(?:,?\s(?<=, )[\w.-]{1,253})?`;
/** A row of `get events`, or of the table that ends `describe`. */
const EVENT = new RegExp(
  String.raw`(?:(?<!\w)(?<seen>${AGE})${REPEATS}\s)?(?<![a-zA-Z])(?<type>Warning|Normal)\s(?<reason>[A-Z][a-zA-Z]{3,60})\s` +
    String.raw`(?:(?<object>[a-zA-Z]{1,40}/[a-z\d.-]{1,253}):?\s(?:spec\.\w{1,20}\{[\w-]{1,63}\}\s)?|(?<age>${AGE})${REPEATS}\s(?:(?<source>${SOURCE})\s)?)?(?:kubelet,\s[\w.-]{1,253}\s)?`,
  'g',
);
/** An event as a dashboard, an alert or a controller's log gives it: its reason, and then its message. */
const REASON_FIRST =
  /(?<!(?:Warning|Normal)\s)\b(?:[Rr]eason"?[:=]\s?["']?)?(Failed[A-Z]\w{2,40}|ProvisioningFailed)(?:["']?,?\s"?[Mm]essage"?[:=]\s?"?|'\s|:?\s[Pp]od\/[a-z\d.-]{1,253}:?\s|:\s?)/g;
/** A condition or a waiting container. Other reasons can stand beside a container's own output. */
const STATUS =
  /(\bmessage"?:\s?(?:[>|]-?\s)?["']?)((?:(?!\bmessage"?:|\breason"?:)[^]){1,2000}?)["']?,?\s?"?reason"?:\s?"?(Unschedulable|Schedul\w+|\w*Image\w*|(?:Create|Run)Container\w*Error|StartError|\w+HookError|Failed[A-Z]\w+|\w+(?="?,?\s?"?status"?:\s?["']False["'],?\s?"?type"?:\s?"?PodScheduled))\b(?=(.?,?\s?"?status\b[^]{1,25}PodScheduled)?)/g;
const KLOG = /(?<![a-z\d])[IWE]\d{4}\s[\d:.]{8,15}\s\d{1,9}\s(\w{1,40})\.go:\d{1,5}\]\s/g;
const SPEAKER_OF_FILE: [RegExp, Speaker][] = [
  [/^(schedule_one|scheduler|factory|generic_scheduler)$/, 'scheduler'],
  [/^(orchestrator|scale_up|utils|clusterstate|executor)$/, 'autoscaler'],
  [/^(pod_workers|kuberuntime_\w+|remote_(runtime|image)|nestedpendingoperations|kubelet|log)$/, 'kubelet'],
  [/^(replica_set|stateful_set|daemon_controller|job_controller)$/, 'controller'],
];
/** Every provisioner is built on one library, whose file has too common a name to know it by. */
const PROVISIONER_LOG = /^(?:error syncing claim|provision "[^\n]*?": (?:unexpected error|failed))/;
/** Stands in for the reason of Karpenter's line that it has asked for a node. */
export const NODE_CLAIMED = 'CreatedNodeClaim';
const KARPENTER_LOG =
  /("(?:message|msg)":\s?")((?:[Cc]ould not schedule pod|created nodeclaim|failed launching nodeclaim)(?:[^"\\]|\\.){0,2000})"(?:[^\n]{0,1000}?("error":\s?")((?:[^"\\]|\\.){1,2000}))?/dg;

/** Only kubectl writes years, and it counts 365 days to one. */
const millisecondsOf = (age = ''): number | undefined =>
  parseDuration(age.replace(/(\d+)y/, (_years, count: string) => `${Number(count) * 365}d`));

function speakerOfEvent(reason: string, source = '', object = ''): Speaker {
  if (/karpenter|autoscaler/.test(source) || /ScaleUp|^Nominated$/.test(reason)) return 'autoscaler';
  if (/^(FailedScheduling|Scheduled|Unschedulable)$/.test(reason) || /scheduler$|^volcano/.test(source))
    return 'scheduler';
  if (/^persistentvolume/i.test(object || source) || /Provisioning|^WaitFor|^FailedBinding$/.test(reason))
    return 'volumes';
  return reason === 'FailedCreate' || (object !== '' && !/^pod\//i.test(object)) || source.startsWith('kueue')
    ? 'controller'
    : 'kubelet';
}

/** Events, conditions and components' log lines, known by their form and not by their words. */
export function* openingsIn(text: string): Generator<Opening> {
  for (const { 0: row, index: start, groups = {} } of matchesIn(text, EVENT)) {
    const { seen, type, reason = '', object, age, source } = groups;
    // Anyone might write "Warning Something".
    if (!object && !age && !/^(Failed|[A-Z][a-z]+[A-Z]|(Scheduled|Pull(ing|ed)|Created|Started)$)/.test(reason))
      continue;
    const speaker = speakerOfEvent(reason, source, object);
    // Without an object column, what looks like an age before the row is the end of the message above.
    const rowStart = seen && age ? start + row.indexOf(type!) : start;
    yield {
      start: rowStart,
      messageAt: start + row.length,
      speaker,
      reason,
      source,
      isWarning: type === 'Warning',
      ageMs: millisecondsOf(age ?? seen),
    };
  }
  for (const match of matchesIn(text, STATUS)) {
    const { 1: key = '', 2: message = '', 3: reason = '', 4: ofScheduling, index: start } = match;
    const messageAt = start + key.length;
    const speaker = ofScheduling || /chedul/.test(reason) ? 'scheduler' : speakerOfEvent(reason);
    yield { start, messageAt, end: messageAt + message.length, speaker, reason, isWarning: true, ageMs: 0 };
  }
  for (const { 0: prefix, 1: reason = '', index: start } of matchesIn(text, REASON_FIRST))
    yield { start, messageAt: start + prefix.length, speaker: speakerOfEvent(reason), reason, isWarning: true };
  for (const { 0: prefix, 1: file = '', index: start } of matchesIn(text, KLOG)) {
    const speaker = SPEAKER_OF_FILE.find(([files]) => files.test(file))?.[1];
    const messageAt = start + prefix.length;
    if (PROVISIONER_LOG.test(text.slice(messageAt, messageAt + 600)))
      yield { start, messageAt, speaker: 'volumes', reason: 'ProvisioningFailed', isWarning: true };
    // Whatever the scheduler logs as an error keeps a pod from its node.
    else if (speaker)
      yield { start, messageAt, speaker, isWarning: (speaker === 'scheduler' && prefix[0] === 'E') || undefined };
  }
  for (const { index: start, indices } of matchesIn(text, KARPENTER_LOG)) {
    const [messageAt, end] = indices![4] ?? indices![2]!;
    const reason = text.startsWith('created', messageAt) ? NODE_CLAIMED : 'FailedScheduling';
    yield { start, messageAt, end, speaker: 'autoscaler', reason, isWarning: true };
  }
}
