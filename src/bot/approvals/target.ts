import type { ObjectReference } from '../../cluster/api/events.js';
import { patchNode, readNode, type FreshNode } from '../../cluster/api/nodes.js';
import { isUnobserved, patchWorkload, readWorkload, type FreshWorkload } from '../../cluster/api/workloads.js';
import { withNode, withWorkload, type Cluster } from '../../cluster/cluster.js';
import { formatTaint } from '../../cluster/model/node.js';
import type { Pod } from '../../cluster/model/pod.js';
import { subjectKey } from '../../cluster/model/workload.js';
import { editedNode, showsEdit, type NodeEdit } from '../../cluster/node-edit.js';
import { stoppedByBadChange, type RolloutKind } from '../../cluster/rollouts.js';
import { workloadOf } from '../../cluster/subjects.js';
import { showsWorkloadEdit, type WorkloadEdit } from '../../cluster/workload-edit.js';
import type { Action } from '../../remedies/fixes/action.js';
import type { AnyFix, Fix, WorkloadFix } from '../../remedies/fixes/fix.js';
import { editOf } from '../../remedies/fixes/step.js';
import { editsFor, evictedBy } from '../../remedies/fixes/undo.js';
import type { TargetState } from '../../store/audit-entry.js';
import type { Change } from '../../store/offer.js';
import type { Bot } from '../bot.js';
import { hasUnseenDrain } from './unseen-drain.js';

type AnyEdit = NodeEdit | WorkloadEdit;

/** The node or workload that an offer changes, as it was just read. All that differs between the two is here. */
export interface Target<Edit = AnyEdit> {
  reference: ObjectReference;
  /** The cache with this object in it. Nothing while the cache or a controller is behind the API server. */
  currentCluster(): Promise<Cluster | undefined>;
  changeFor(fix: AnyFix, waiting: readonly Pod[]): Change;
  shows(edit: Edit): boolean;
  /** What the edit touches, once it is made. */
  stateAfter(edit: Edit): TargetState;
  stoppedBy(edit: Edit): Pod[];
  patch(edit: Edit, options?: { dryRun?: boolean }): Promise<void>;
}

const MOST_FOLLOWED_PODS = 2000;

const followed = ({ schedules }: AnyFix, waiting: readonly Pod[]): Pick<Change, 'at' | 'pods' | 'expected'> => ({
  at: Date.now(),
  pods: waiting.slice(0, MOST_FOLLOWED_PODS).map(({ name }) => name),
  expected: schedules,
});

function nodeTarget(bot: Bot, fresh: FreshNode): Target<NodeEdit> {
  const { node } = fresh;
  return {
    reference: { kind: 'Node', name: node.name, uid: node.uid },
    currentCluster: async () =>
      node.cordon && (await hasUnseenDrain(bot, node.name)) ? undefined : withNode(bot.live.cluster, node),
    changeFor: (fix: Fix, waiting) => ({
      nodeUid: node.uid,
      ...editsFor(fix.steps, node),
      ...followed(
        fix,
        waiting.filter(({ nodeName }) => !nodeName),
      ),
    }),
    shows: (edit) => showsEdit(node, edit),
    stateAfter(edit) {
      // An edit that has landed must not add its taints twice.
      const { labels, taints, cordon } = showsEdit(node, edit) ? node : editedNode(node, edit);
      return {
        labels: Object.fromEntries(edit.labels.map(({ key }) => [key, labels.get(key) ?? null])),
        taints: taints.map(formatTaint),
        unschedulable: Boolean(cordon),
      };
    },
    stoppedBy: (edit) => evictedBy(edit, node, bot.live.cluster),
    patch: (edit, options) => patchNode(bot.kube, fresh, edit, options),
  };
}

function workloadTarget({ kube, live }: Bot, fresh: FreshWorkload): Target<WorkloadEdit> {
  const { workload, raw } = fresh;
  const { namespace, name, uid, revision } = workload;
  const changesTemplate = (edit: WorkloadEdit): boolean => edit.some(({ path }) => path.includes('template'));
  return {
    reference: { kind: workload.kind as RolloutKind, namespace, name, uid },
    currentCluster: async () => (isUnobserved(fresh) ? undefined : withWorkload(live.cluster, workload)),
    changeFor(fix: WorkloadFix, waiting) {
      const { apply, undo } = fix.workloadChange;
      const total = Math.min(workload.desired, waiting.length + fix.restarts);
      return {
        workloadUid: uid,
        apply,
        undo,
        ...followed(fix, waiting),
        ...(changesTemplate(apply) ? { revision, total } : { total: workload.desired }),
      };
    },
    shows: (edit) => showsWorkloadEdit(raw, edit),
    stateAfter: (edit) => edit,
    stoppedBy: (edit) => (changesTemplate(edit) ? stoppedByBadChange(live.cluster, workload) : []),
    patch: (edit, options) => patchWorkload(kube, fresh, edit, options),
  };
}

export async function fetchTarget(bot: Bot, action: Action): Promise<Target | undefined> {
  if (action.workloadChange)
    return readWorkload(bot.kube, action.subject).then((fresh) => fresh && workloadTarget(bot, fresh));
  return readNode(bot.kube, action.node).then((fresh) => fresh && nodeTarget(bot, fresh));
}

export const cachedUidOf = ({ live: { cluster } }: Bot, action: Action): string | undefined =>
  (action.workloadChange ? workloadOf(cluster, action.subject) : cluster.nodes.get(action.node))?.uid;

export const targetLockOf = (action: Action): string =>
  action.workloadChange ? `workload:${subjectKey(action.subject)}` : `node:${action.node}`;

export const editToApply = (action: Action): AnyEdit => action.workloadChange?.apply ?? editOf(action.steps!);

export const targetUidOf = (change: Change): string => ('nodeUid' in change ? change.nodeUid : change.workloadUid);
