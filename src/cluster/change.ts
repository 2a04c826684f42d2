import { isSameJson } from '../common/json.js';

/** The object that a change is made to. */
export interface ChangeTarget {
  kind: string;
  namespace?: string;
  name: string;
}

/**
 * One field, with `null` where it is absent. In a path, a container goes by its name and a taint by `key:Effect`.
 * A small list or map, such as the tolerations, is one field.
 */
export interface FieldEdit {
  path: readonly string[];
  before: unknown;
  after: unknown;
}

/** All that a remedy does to the cluster. Its simulation, patch, inverse, diff, YAML and command are derived from this. */
export interface Change {
  target: ChangeTarget;
  edits: readonly FieldEdit[];
  /** The ReplicaSet or ControllerRevision whose template is restored. Its values may be secret, so there are no edits. */
  backTo?: ChangeTarget;
}

export const inverseOf = ({ target, edits }: Change): Change => ({
  target,
  edits: edits.map(({ path, before, after }) => ({ path, before: after, after: before })),
});

export const targetKey = ({ kind, namespace = '', name }: ChangeTarget): string => `${namespace}/${kind}/${name}`;

export const isOfNode = (change: Change | undefined): boolean => change?.target.kind === 'Node';

export const isOfRunbook = (change: Change | undefined): boolean => change?.target.kind === 'Runbook';

/**
 * Equal for the same result on the same object. What is removed is told by what it was.
 * A runbook is asked for the difference between two sizes, so both count.
 */
export function changeKey(change: Change): string {
  const resultOf = ({ before, after }: FieldEdit): unknown =>
    isOfRunbook(change) ? [before, after] : (after ?? [before]);
  const results = change.backTo?.name ?? change.edits.map((edit) => [edit.path, resultOf(edit)]);
  return JSON.stringify([targetKey(change.target), results]);
}

export const editOf = (change: Change | undefined, field: string): FieldEdit | undefined =>
  change?.edits.find(({ path }) => path.includes(field));

/** The items that an edit adds to a list. */
export const addedBy = ({ before, after }: FieldEdit): unknown[] =>
  ((after ?? []) as unknown[]).filter((item) => !((before ?? []) as unknown[]).some((old) => isSameJson(old, item)));
