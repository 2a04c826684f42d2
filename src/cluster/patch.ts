import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../common/json.js';
import type { Change } from './change.js';
import { fieldIn, keyIn } from './compare.js';
import { parseResources } from './quantity.js';

/** The lists whose items a path names. */
const NAMED_LISTS = ['taints', 'containers', 'initContainers'];

/** The API server stores `1024Mi` as `1Gi`, and adds a time to some taints. */
function comparable(path: readonly string[], value: unknown): unknown {
  if (!isRecord(value)) return value === false ? null : value;
  if (path.at(-2) === 'taints') return value['value'] ?? '';
  return path.at(-2) === 'resources' ? parseResources(value as Record<string, string>) : value;
}

/** Whether an object, as the API server has it, is as the change leaves it. */
export const showsChange = (object: object, { edits }: Change): boolean =>
  edits.every(({ path, after }) =>
    isDeepStrictEqual(comparable(path, fieldIn(object, path) ?? null), comparable(path, after)),
  );

/** A value inside the maps and lists that lead to it. A list is given that one item. */
export const nested = (path: readonly string[], value: unknown): unknown =>
  path.reduceRight((inner, name, at) => {
    if (!NAMED_LISTS.includes(path[at - 1] ?? '')) return { [name]: inner };
    return [path[at - 1] === 'taints' ? inner : { name, ...(inner as object) }];
  }, value);

/** The operations of a JSON Patch, which alone can replace a map whole and reach into one container. */
export function operationsFor(
  object: object,
  { edits }: { edits: readonly { path: readonly string[]; after: unknown }[] },
): object[] {
  // Each operation sees the list as the one before has left it.
  const edited = structuredClone(object);
  return edits.flatMap(({ path, after }) => {
    let parent = edited as Record<string, unknown>;
    let pointer = '';
    for (const [at, name] of path.entries()) {
      const [key, child] = [keyIn(parent, name), fieldIn(parent, [name])];
      pointer += `/${key === -1 ? '-' : String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`;
      if (child && at < path.length - 1) {
        parent = child as Record<string, unknown>;
      } else if (after === null) {
        if (child === undefined) return [];
        if (Array.isArray(parent)) parent.splice(key as number, 1);
        return { op: 'remove', path: pointer };
      } else {
        const value = at === path.length - 1 ? after : fieldIn(nested(path.slice(at), after), [name]);
        if (key !== -1) parent[key] = structuredClone(value);
        return { op: child === undefined || child === null ? 'add' : 'replace', path: pointer, value };
      }
    }
    return [];
  });
}
