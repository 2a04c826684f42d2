import { isDeepStrictEqual } from 'node:util';
import type { Toleration } from './model/pod.js';
import { parseAmount } from './quantity.js';

/** A list of tolerations, or a map such as a nodeSelector. `null` for a field that is absent. */
export type FieldValue = Toleration[] | Record<string, string | number> | null;

/** All that Unpend can ever change in a workload: whole fields. In a path, a container goes by its name. */
export type WorkloadEdit = { path: string[]; value: FieldValue }[];

/** The field's value, and its path with each container's name turned into its index. */
function locate(workload: object, path: readonly string[]): { value: FieldValue; pointer: string } {
  let value: unknown = workload;
  let pointer = '';
  for (const name of path) {
    const key = Array.isArray(value) ? value.findIndex((item: { name: string }) => item.name === name) : name;
    value = (value as Record<string, unknown> | undefined)?.[key];
    pointer += `/${key}`;
  }
  return { value: (value ?? null) as FieldValue, pointer };
}

/** The API server stores `1024Mi` as `1Gi`. */
const comparable = (path: readonly string[], value: FieldValue): unknown =>
  path.at(-2) === 'resources' && value
    ? new Map(
        Object.entries(value as Record<string, string>).map(([resource, amount]) => [
          resource,
          parseAmount(resource, amount),
        ]),
      )
    : value;

/** Whether the workload is as the edit leaves it. */
export const showsWorkloadEdit = (workload: object, edit: WorkloadEdit): boolean =>
  edit.every(({ path, value }) =>
    isDeepStrictEqual(comparable(path, locate(workload, path).value), comparable(path, value)),
  );

/** As operations of a JSON Patch, which alone can replace a map whole and reach into one container. */
export const operationsFor = (workload: object, edit: WorkloadEdit): object[] =>
  edit.map(({ path, value }) => ({
    op: value ? 'add' : 'remove',
    path: locate(workload, path).pointer,
    value: value ?? undefined,
  }));
