import { formatAmount, parseAmount } from '../../cluster/quantity.js';
import { minBy } from '../../common/collections.js';
import { isOrdinaryWait, type HoldReason } from './hold.js';

const QUANTITY = String.raw`\d{1,24}(?:\.\d{1,9})?(?:[KMGTPE]i|[mkMGTPE])?`;
const OF_FLAVOR = String.raw`for (?<resource>\S+) in flavor (?<flavor>[\w.-]+)`;

const BUSY = new RegExp(`insufficient unused quota (?:in cohort )?${OF_FLAVOR}, (?<amount>\\S+) more needed`, 'g');
const TOO_LARGE = [
  String.raw`previously considered podsets requests \((?<earlier>${QUANTITY})\) \+ current podset request \((?<own>${QUANTITY})\) > maximum capacity \((?<most>${QUANTITY})\)`,
  String.raw`request > maximum capacity \((?<own>${QUANTITY}) > (?<most>${QUANTITY})\)`,
].map((figures) => new RegExp(`insufficient quota ${OF_FLAVOR}, ${figures}`, 'g'));
const UNSUITED = [
  /resource \S+ unavailable in ClusterQueue/g,
  /untolerated taint .{1,400}? in flavor [\w.-]+/g,
  /flavor \S+ doesn't match node affinity/g,
  /Flavor "\S+" (?:(?:supports only|does not support) TopologyAwareScheduling|does not contain the requested level)/g,
];

/** Tells the excess in the flavor that comes nearest. A job's pod sets count together. */
function tooLarge(excesses: readonly Record<string, string>[]): HoldReason | undefined {
  const figures = excesses.map(({ resource = '', earlier = '0', own = '0', most = '0' }) => ({
    resource,
    amount: parseAmount(resource, earlier) + parseAmount(resource, own),
    most: parseAmount(resource, most),
  }));
  const nearest = minBy(figures, ({ amount, most }) => [-Number(most) / Number(amount || 1n)]);
  if (!nearest) return undefined;
  const { resource, amount, most } = nearest;
  return { state: 'too-large', resource, amount: formatAmount(resource, amount), most: formatAmount(resource, most) };
}

/** `reasons` has one or more for each flavor. One flavor that is only busy is enough for waiting to help. */
function readPodSet(reasons: string): HoldReason {
  const found = (pattern: RegExp): Record<string, string>[] =>
    Array.from(reasons.matchAll(pattern), ({ groups }) => groups!);
  const excesses = TOO_LARGE.flatMap(found);
  const busy = found(BUSY).find((one) => !excesses.some(({ flavor }) => flavor === one['flavor']));
  if (busy) return { state: 'short', resource: busy['resource']!, amount: busy['amount']! };
  const [, topology] = /topology "([^"]+)" (?:allows to fit only|doesn't allow to fit any)/.exec(reasons) ?? [];
  // Nodes that are excluded only for their taints or labels are not busy.
  if (topology && !/excluded: (?!.*resource ")/.test(reasons)) return { state: 'topology', topology };
  const unread = [BUSY, ...TOO_LARGE, ...UNSUITED].reduce((rest, known) => rest.replace(known, ''), reasons);
  return /\w/.test(unread) || unread === reasons ? { state: 'unknown' } : (tooLarge(excesses) ?? { state: 'unsuited' });
}

/** Every pod set must be placed, so the worst off decides. */
function readPodSets(message: string): HoldReason | undefined {
  const podSets = message
    .split(/couldn't assign flavors to pod set \S+:/)
    .slice(1)
    .map(readPodSet);
  return minBy(podSets, (one) => [isOrdinaryWait(one), one.state === 'unknown']);
}

const WORDINGS: [RegExp, HoldReason][] = [
  [/Pending the preemption of/, { state: 'preempting' }],
  [/^Preempted to accommodate/, { state: 'preempted' }],
  [/namespace doesn't match ClusterQueue selector/, { state: 'unsuited' }],
  [/^The (Local|Cluster)Queue is stopped/, { state: 'stopped' }],
  [/no longer fits after processing another|overlapping preemption targets|to be in PodsReady/, { state: 'waiting' }],
];

const REASONS = new Map<string | undefined, HoldReason>([
  ['WaitingForQuota', { state: 'full' }],
  ['WaitingForPreemptedWorkloads', { state: 'preempting' }],
  ['PendingEvaluation', { state: 'waiting' }],
  ['WaitingForPodsReady', { state: 'waiting' }],
  ['ExceedsMaxQuota', { state: 'unsuited' }],
]);

/** Why a Workload has no quota. The message says more than the reason, which only newer releases give. */
export function readKueueMessage(message: string, reason: string | undefined): HoldReason {
  const read = WORDINGS.find(([wording]) => wording.test(message))?.[1] ?? readPodSets(message);
  if (read && read.state !== 'unknown') return read;
  return REASONS.get(reason) ?? { state: message ? 'unknown' : 'waiting' };
}
