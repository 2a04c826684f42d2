import type { KubernetesObject } from '@kubernetes/client-node';
import { fieldIn, indexedPath, valueIn } from '../../cluster/compare.js';
import { sortBy, unique } from '../../common/collections.js';
import { isRecord, isSameJson } from '../../common/json.js';
import { mapIn, valuesIn } from '../manifests.js';
import { orNothing } from '../refusal.js';
import { isKustomization, type Files } from '../repository/tree.js';
import type { YamlWrite } from './yaml-edit.js';

/** One field of an object, as its source renders it now and as it should. */
export interface WantedField {
  path: readonly string[];
  rendered: unknown;
  wanted: unknown;
}

/**
 * An Application's `helm.values` is one text, as is a ConfigMap's value. Writing it anywhere but where it stands would
 * copy all of its secrets.
 */
export const isValuesText = ({ path }: WantedField): boolean =>
  path.slice(-2).join() === 'helm,values' || path[0] === 'data';

/**
 * `least` writes only what differs. `whole` writes all of the value, for a place that replaces a default and does not
 * merge with it.
 */
type WriteMode = 'least' | 'whole';

/** What to write at `path`, where a file has `written`, so that it renders as wanted. */
export function writesFor(
  path: readonly (string | number)[],
  written: unknown,
  { rendered, wanted }: Omit<WantedField, 'path'>,
  mode: WriteMode,
): YamlWrite[] {
  if (isSameJson(mode === 'least' ? rendered : written, wanted) && (mode === 'least' || wanted !== undefined))
    return [];
  // What the file does not hold comes from a base or a chart's defaults, and `null` takes it away.
  if (wanted === undefined) return [{ path, value: written === undefined || mode === 'whole' ? null : undefined }];
  const inside = (key: string | number): YamlWrite[] =>
    writesFor(
      [...path, key],
      valueIn(written, [key]),
      { rendered: valueIn(rendered, [key]), wanted: valueIn(wanted, [key]) },
      mode,
    );
  if (isRecord(wanted) && (isRecord(rendered) || isRecord(written)))
    // Additions first, so that a map whose only key is renamed is never empty.
    return unique([...Object.keys(wanted), ...Object.keys(isRecord(rendered) ? rendered : {})]).flatMap(inside);
  // A list is replaced whole by whoever sets it, so only the file that has all of it can change one item.
  const hasWholeList = Array.isArray(written) && Array.isArray(rendered) && written.length === rendered.length;
  if (hasWholeList && Array.isArray(wanted) && wanted.length >= written.length)
    return wanted.flatMap((_item, at) => inside(at));
  return [{ path, value: wanted }];
}

/** A document that may be an object, or a patch of it. */
export interface Candidate {
  /** The path of its file, which for an inline patch is the kustomization. The deployer's own patches have none. */
  path?: string;
  at: number;
  /** Its place among `patches`, if it is written there. */
  entry?: number;
  name?: string;
  /** What would make the change there. Absent if it lacks the container, or the text that changes. */
  writes?: YamlWrite[];
}

const MOST_CANDIDATES = 100;

function writesIn(document: unknown, fields: readonly WantedField[]): YamlWrite[] | undefined {
  const paths = fields.map((field) => indexedPath(document, field.path));
  if (paths.includes(undefined)) return undefined;
  if (fields.some((field) => isValuesText(field) && fieldIn(document, field.path) !== field.rendered)) return undefined;
  return fields.flatMap((field, at) => writesFor(paths[at]!, valueIn(document, paths[at]!), field, 'least'));
}

/** A JSON patch is edited only where its operations already set the values. */
function writesInOperations(
  operations: unknown[],
  object: KubernetesObject,
  fields: readonly WantedField[],
): YamlWrite[] | undefined {
  const pointers = operations.map((operation) =>
    String(valueIn(operation, ['path']))
      .split('/')
      .slice(1)
      .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~')),
  );
  const writes = writesIn(object, fields)?.map(({ path, value }) => {
    const at = pointers.findLastIndex((steps) => steps[0] && steps.every((step, depth) => step === `${path[depth]}`));
    return at < 0 ? undefined : { path: [at, 'value', ...path.slice(pointers[at]!.length)], value };
  });
  return writes?.every((write) => write !== undefined) ? writes : undefined;
}

type Read = Candidate & { document: unknown; target?: unknown };

/** A generator's file need not be YAML, and a patch may be only once its variables are filled in. */
const documentsIn = (text: string): unknown[] => orNothing(() => valuesIn(text, '')).flat();

/** The documents of files and inline `patches` that configure an object, those nearest to holding the values first. */
export function documentsFor(
  files: Files,
  deployerPatches: unknown,
  object: KubernetesObject,
  fields: readonly WantedField[],
): Candidate[] {
  const inline = (patches: unknown, path?: string): Read[] =>
    (Array.isArray(patches) ? patches : []).flatMap(({ patch, target }: Record<string, unknown>, entry) =>
      typeof patch === 'string' ? [{ path, at: 0, entry, target, document: documentsIn(patch)[0] }] : [],
    );
  const documents = [...files].flatMap(([path, bytes]): Read[] => {
    if (isKustomization(path)) return inline(mapIn(bytes.toString(), path)['patches'], path);
    const mayMatter = bytes.includes(object.kind!) || bytes.includes('/spec/');
    return (mayMatter ? documentsIn(bytes.toString()) : []).map((document, at) => ({ path, at, document }));
  });
  const found = [...documents, ...inline(deployerPatches)].flatMap(({ document, target, ...place }): Read[] => {
    const kind = valueIn(target, ['kind']) ?? valueIn(document, ['kind']);
    const name = (valueIn(target, ['name']) ?? valueIn(document, ['metadata', 'name'])) as string | undefined;
    // An overlay may give the name a prefix or a suffix. A file of operations names nothing.
    const isFor = kind === object.kind && name && object.metadata!.name!.includes(name);
    if (!Array.isArray(document))
      return isFor ? [{ ...place, name, document, writes: writesIn(document, fields) }] : [];
    const writes = isFor || !target ? writesInOperations(document, object, fields) : undefined;
    return writes ? [{ ...place, name, document, writes }] : [];
  });
  const stepsLacking = ({ document, writes }: Read): number =>
    writes?.flatMap(({ path }) => path.filter((_step, at) => valueIn(document, path.slice(0, at + 1)) === undefined))
      .length ?? Infinity;
  return sortBy(found, (one) => [-(one.name ?? object.metadata!.name!).length, stepsLacking(one)])
    .slice(0, MOST_CANDIDATES)
    .map(({ document: _document, ...place }) => place);
}
