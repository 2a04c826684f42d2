import { inverseOf, isOfNode, isOfRunbook, type Change, type FieldEdit } from '../cluster/change.js';
import type { Taint } from '../cluster/model/node.js';
import { subjectKey, type Subject } from '../cluster/model/workload.js';
import { nodeChange, stepsOf, type Step } from '../cluster/node-change.js';
import { runbookChange } from '../cluster/runbook-change.js';
import { workloadActionOf, type WorkloadAction } from '../cluster/template-change.js';
import { hashOf } from '../common/ids.js';
import type { Write } from './offer.js';

// Format v1 spells a change one way for a node and another for a workload. Released versions read and write it too,
// in a fleet and during an upgrade, so it is converted here, on its way in and out.

type StoredFields = { path: readonly string[]; value: unknown }[];

export type StoredChange =
  | { node: string; steps: Step[]; workloadChange?: undefined }
  | {
      subject: Subject;
      workloadChange: { action?: WorkloadAction; runbook?: string; apply: StoredFields; undo: StoredFields };
    };

interface StoredNodeEdit {
  labels: { key: string; value: string | null }[];
  addTaints: Taint[];
  removeTaints: Taint[];
  cordoned?: boolean;
}

type StoredWrite = Omit<Write, 'uid'> &
  (
    | { nodeUid: string; apply: StoredNodeEdit; undo: StoredNodeEdit }
    | { workloadUid: string; apply: StoredFields; undo: StoredFields }
  );

export const storedFields = ({ edits }: Change): StoredFields =>
  edits.map(({ path, after }) => ({ path, value: after }));

function storedNodeEdit({ edits }: Change): StoredNodeEdit {
  const of = (field: string): FieldEdit[] => edits.filter(({ path }) => path[1] === field);
  return {
    labels: of('labels').map(({ path, after }) => ({ key: path[2]!, value: after as string | null })),
    addTaints: of('taints').flatMap(({ after }) => (after as Taint | null) ?? []),
    removeTaints: of('taints').flatMap(({ before }) => (before as Taint | null) ?? []),
    cordoned: of('unschedulable').map(({ after }) => after === true)[0],
  };
}

function storedChange(change: Change): StoredChange {
  if (isOfNode(change)) return { node: change.target.name, steps: stepsOf(change) };
  const [apply, undo] = [storedFields(change), storedFields(inverseOf(change))];
  const { namespace = '', kind, name } = change.target;
  // A record's own subject takes the place of this one, and for a runbook they differ.
  const runbook = isOfRunbook(change) ? name : undefined;
  return {
    subject: { namespace, kind, name },
    workloadChange: { action: workloadActionOf(change), runbook, apply, undo },
  };
}

/** What a label was before is stored only once it has been overwritten, with the write. */
function changeIn(stored: StoredChange, write?: StoredWrite): Change {
  if (!stored.workloadChange) {
    const earlier = write && 'nodeUid' in write ? write.undo.labels : [];
    const labels = new Map(earlier.flatMap(({ key, value }) => (value === null ? [] : [[key, value] as const])));
    return nodeChange({ name: stored.node, labels }, stored.steps);
  }
  const {
    subject: { kind, namespace, name },
    workloadChange: { apply, undo, runbook },
  } = stored;
  const edits = apply.map(({ path, value }, at) => ({ path, before: undo[at]!.value, after: value }));
  return { target: runbook ? runbookChange(runbook, []).target : { kind, namespace, name }, edits };
}

/** For any record that holds a change: an offer, an audit entry, or what one cluster tells another of an offer. */
export function toStored({ change, write, ...rest }: { change: Change; write?: Write }): object {
  const record = { ...storedChange(change), ...rest };
  if (!write) return record;
  const { uid, ...facts } = write;
  const stored: StoredWrite = isOfNode(change)
    ? { ...facts, nodeUid: uid, apply: storedNodeEdit(change), undo: storedNodeEdit(inverseOf(change)) }
    : { ...facts, workloadUid: uid, apply: storedFields(change), undo: storedFields(inverseOf(change)) };
  return { ...record, change: stored };
}

export function fromStored<Record extends { change: Change }>(stored: object): Record {
  const {
    node: _node,
    steps: _steps,
    workloadChange: _workloadChange,
    change: write,
    ...rest
  } = stored as Partial<{ node: string; steps: Step[]; workloadChange: object; change: StoredWrite }>;
  const record = { ...rest, change: changeIn(stored as StoredChange, write) };
  if (!write) return record as Record;
  const { at, pods, expected, revision, total, isAcknowledged } = write;
  const uid = 'nodeUid' in write ? write.nodeUid : write.workloadUid;
  return { ...record, write: { at, uid, pods, expected, revision, total, isAcknowledged } } as unknown as Record;
}

/** Under which the offer that last set out to make or undo a change is kept. */
export function writerKey(change: Change, direction: 'apply' | 'undo'): string {
  const stored = storedChange(change);
  return hashOf(
    stored.workloadChange
      ? [`${subjectKey(stored.subject)}: ${JSON.stringify(stored.workloadChange)}`, direction]
      : [stored.node, stored.steps, direction],
  );
}
