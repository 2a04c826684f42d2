import type { SpecSource } from '../../cluster/model/pod.js';
import type { FieldValue, WorkloadEdit } from '../../cluster/workload-edit.js';
import type { WorkloadChange } from './fix.js';

const POD_SPEC = ['spec', 'template', 'spec'];

/** The fields of a template that a fix may change. The chart's admission policy allows no others. */
function fieldsOf({ tolerations, nodeSelector, containers }: SpecSource): WorkloadEdit {
  const field = (value: FieldValue | undefined, ...path: string[]): WorkloadEdit[number] => ({
    path: [...POD_SPEC, ...path],
    // Through JSON, which drops what is undefined, as Redis and the API server will.
    value: Object.keys(value ?? {}).length > 0 ? (JSON.parse(JSON.stringify(value)) as FieldValue) : null,
  });
  return [
    field(tolerations, 'tolerations'),
    field(nodeSelector, 'nodeSelector'),
    ...containers.flatMap((container) =>
      (['requests', 'limits'] as const).map((amounts) =>
        field(
          container[amounts],
          container.role === 'app' ? 'containers' : 'initContainers',
          container.name,
          'resources',
          amounts,
        ),
      ),
    ),
  ];
}

/** The edit from one template to the other, and its inverse. Nothing if none of those fields differs. */
export function changedFields(before: SpecSource, after: SpecSource): Omit<WorkloadChange, 'action'> | undefined {
  const [from, to] = [fieldsOf(before), fieldsOf(after)];
  const differs = (_field: unknown, at: number): boolean => JSON.stringify(from[at]) !== JSON.stringify(to[at]);
  return to.some(differs) ? { apply: to.filter(differs), undo: from.filter(differs) } : undefined;
}
