import type { KubernetesObject } from '@kubernetes/client-node';
import { fieldIn, indexedPath, valueIn } from '../cluster/compare.js';
import { sortBy } from '../common/collections.js';
import { valuesIn } from './manifests.js';
import type { Files } from './tree.js';
import { isValuesText, writesFor, type WantedField } from './writes.js';
import type { YamlWrite } from './yaml-edit.js';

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
