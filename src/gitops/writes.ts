import { valueIn } from '../cluster/compare.js';
import { unique } from '../common/collections.js';
import { isRecord, isSameJson } from '../common/json.js';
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
