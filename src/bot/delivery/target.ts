import type { KubernetesObject, V1Node } from '@kubernetes/client-node';
import type { ObjectReference } from '../../cluster/api/events.js';
import { patchObject, readObject } from '../../cluster/api/objects.js';
import { inverseOf, isOfNode, isOfRunbook, targetKey, type Change } from '../../cluster/change.js';
import type { Cluster, Kind } from '../../cluster/cluster.js';
import { KINDS } from '../../cluster/kinds.js';
import { formatTaint } from '../../cluster/model/node.js';
import { keyOf, type Pod } from '../../cluster/model/pod.js';
import type { Workload } from '../../cluster/model/workload.js';
import { changedNode } from '../../cluster/node-change.js';
import { showsChange } from '../../cluster/patch.js';
import { pruneNode } from '../../cluster/prune/node.js';
import { stoppedByBadChange } from '../../cluster/rollouts.js';
import { changesTemplate } from '../../cluster/template-change.js';
import type { Fix } from '../../remedies/remedy.js';
import { evictedBy } from '../../simulation/node-effects.js';
import { Snapshot } from '../../simulation/snapshot.js';
import { fieldsAfter, type TargetState } from '../../store/audit-entry.js';
import type { Write, WritingOffer } from '../../store/offer.js';
import type { Bot } from '../bot.js';
import { runbookTarget } from './runbook.js';
import { hasUnseenDrain } from './unseen-drain.js';

/** The node, workload or runbook that a change is made to, as it was just read. All that differs between them is here. */
export interface WriteTarget {
  reference: ObjectReference;
  /** Whether the cache or a controller has yet to catch up with the API server. */
  isAhead(): Promise<boolean>;
  /** The cache with this object in it. */
  putIn(cached: Cluster): Cluster;
  writeFor(fix: Fix, waiting: readonly Pod[]): Promise<Omit<Write, 'at'>>;
  shows(change: Change): boolean;
  /** What the change touches, once it is made. */
  stateAfter(change: Change): TargetState;
  stoppedBy(change: Change): Pod[];
  dryRun(change: Change): Promise<void>;
  /** Makes or undoes the offer's change. Returns whatever that adds to the record. */
  write(offer: WritingOffer): Promise<Partial<Write>>;
}

type Particulars = Omit<WriteTarget, 'reference' | 'shows' | 'dryRun' | 'write'>;

const MOST_FOLLOWED_PODS = 2000;

const followed = (uid: string, { outcome }: Fix, waiting: readonly Pod[]): Omit<Write, 'at'> => ({
  uid,
  pods: waiting.slice(0, MOST_FOLLOWED_PODS).map(({ name }) => name),
  expected: outcome.schedules,
});

function ofNode(bot: Bot, raw: V1Node): Particulars {
  const node = pruneNode(raw);
  return {
    isAhead: async () => node.cordon !== undefined && hasUnseenDrain(bot, node.name),
    putIn: (cached) => new Snapshot(cached).addNode(node).cluster,
    writeFor: async (fix, waiting) =>
      followed(
        node.uid,
        fix,
        waiting.filter(({ nodeName }) => !nodeName),
      ),
    stateAfter(change) {
      const { labels, taints, cordon } = changedNode(node, change);
      const keys = change.edits.flatMap(({ path: [, field, key] }) => (field === 'labels' ? [key!] : []));
      return {
        labels: Object.fromEntries(keys.map((key) => [key, labels.get(key) ?? null])),
        taints: taints.map(formatTaint),
        unschedulable: Boolean(cordon),
      };
    },
    stoppedBy: (change) => evictedBy(change, node, bot.live.cluster),
  };
}

function ofWorkload(
  { live }: Bot,
  kind: Kind,
  raw: KubernetesObject & { status?: { observedGeneration?: number } },
): Particulars {
  const workload = KINDS[kind].prune(raw) as Workload;
  const { uid, revision, desired } = workload;
  // Until its controller has seen the spec, its revision is that of an earlier template.
  const isUnobserved = (raw.status?.observedGeneration ?? 0) < (raw.metadata?.generation ?? 0);
  return {
    isAhead: async () => Boolean(isUnobserved),
    putIn: (cached) => new Snapshot(cached).putWorkload(workload).cluster,
    writeFor: async (fix, waiting) => ({
      ...followed(uid, fix, waiting),
      ...(changesTemplate(fix.change)
        ? { revision, total: Math.min(desired, waiting.length + fix.outcome.restarts) }
        : { total: desired }),
    }),
    stateAfter: fieldsAfter,
    stoppedBy: (change) => (changesTemplate(change) ? stoppedByBadChange(live.cluster, workload) : []),
  };
}

export const changeToWrite = ({ change, writing }: WritingOffer): Change =>
  writing === 'apply' ? change : inverseOf(change);

export async function fetchTarget(bot: Bot, wanted: Change): Promise<WriteTarget | undefined> {
  if (isOfRunbook(wanted)) return runbookTarget(bot, wanted);
  const { target } = wanted;
  const raw = await readObject(bot.kube, target);
  const kind = target.kind as Kind;
  return (
    raw && {
      reference: { ...target, kind, uid: raw.metadata?.uid ?? '' },
      shows: (change) => showsChange(raw, change),
      dryRun: (change) => patchObject(bot.kube, raw, change, { dryRun: true }),
      write: (offer) => patchObject(bot.kube, raw, changeToWrite(offer)).then(() => ({})),
      ...(kind === 'Node' ? ofNode(bot, raw) : ofWorkload(bot, kind, raw)),
    }
  );
}

export const cachedUidOf = ({ live: { cluster } }: Pick<Bot, 'live'>, change: Change): string | undefined =>
  isOfRunbook(change)
    ? undefined
    : (KINDS[change.target.kind as Kind].storeIn(cluster).get(keyOf(change.target)) as { uid: string } | undefined)
        ?.uid;

export const targetLockOf = (change: Change): string =>
  isOfNode(change) ? `node:${change.target.name}` : `workload:${targetKey(change.target)}`;
