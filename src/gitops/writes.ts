import type { KubernetesObject } from '@kubernetes/client-node';
import { fieldIn, indexedPath, valueIn } from '../cluster/compare.js';
import { sortBy, unique } from '../common/collections.js';
import { isRecord, isSameJson } from '../common/json.js';
import { valuesIn } from './manifests.js';
import type { Files } from './tree.js';
import type { YamlWrite } from './yaml-edit.js';

/** One field of an object, as its source renders it now and as it should. */
export interface WantedField {
  path: readonly string[];
  rendered: unknown;
  wanted: unknown;
}

/** An Application's `helm.values` is one text. Writing it anywhere but where it stands would copy all of its secrets. */
export const isValuesText = ({ path }: WantedField): boolean => path.slice(-2).join() === 'helm,values';

/**
 * `least` writes only what differs. `whole` writes all of the value, for a place that replaces a default and does not
 * merge with it.
 */
export type WriteMode = 'least' | 'whole';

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

/** A document of a file that may be an object, or a patch of it. */
export interface Candidate {
  path: string;
  at: number;
  name: string;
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

/** Those that hold most of the fields come first. */
export function documentsFor(files: Files, kind: string, name: string, fields: readonly WantedField[]): Candidate[] {
  const found = [...files].flatMap(([path, bytes]) =>
    (bytes.includes(kind) ? valuesIn(bytes.toString(), path) : []).flatMap((value, at) => {
      const document = (value ?? {}) as KubernetesObject;
      const own = document.metadata?.name;
      // An overlay may give the name a prefix or a suffix.
      return document.kind === kind && own && name.includes(own) ? [{ path, at, name: own, document }] : [];
    }),
  );
  const holds = (value: unknown): number => fields.filter(({ path }) => fieldIn(value, path) !== undefined).length;
  return sortBy(found, (one) => [-one.name.length, -holds(one.document)])
    .slice(0, MOST_CANDIDATES)
    .map(({ document, ...place }) => ({ ...place, writes: writesIn(document, fields) }));
}
