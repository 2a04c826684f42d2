import type { KubernetesObject } from '@kubernetes/client-node';
import { SetMap } from '../common/collections.js';
import { parseIfJson } from '../common/json.js';
import { yamlReader } from '../common/yaml.js';
import { emptyCluster, type Cluster } from './cluster.js';
import { ALL_KINDS, kindOf, KINDS, put } from './kinds.js';
import { timeOf } from './prune/common.js';
import { isOnePerNode } from './workload-traits.js';

/** Outputs appended with `>>` have no separator, but each begins at the left margin with `{` or a repeated header. */
function splitDocuments(text: string): { text: string; line: number }[] {
  const documents = [{ from: 0, line: 0 }];
  const headers = new Set<string>();
  let line = 0;
  for (const { 0: mark, index } of text.matchAll(/\n|^(?:---(?=\s|$)|apiVersion:|kind:|\{(?=[ \t]{0,80}\r?$|"))/gm)) {
    const isHeader = mark.endsWith(':');
    if (mark === '\n') line++;
    else if (!isHeader || headers.has(mark)) {
      documents.push({ from: index, line });
      headers.clear();
    }
    if (isHeader) headers.add(mark);
  }
  return documents.map(({ from, line: first }, at) => ({
    text: text.slice(from, documents[at + 1]?.from),
    line: first,
  }));
}

function flatten(document: unknown, kindOfItems?: string): KubernetesObject[] {
  if (Array.isArray(document)) return document.flatMap((item) => flatten(item, kindOfItems));
  if (typeof document !== 'object' || document === null) return [];
  const { kind = kindOfItems, items } = document as { kind?: string; items?: unknown };
  // The items of a raw PodList do not repeat their kind.
  if (items !== undefined) return flatten(items, String(kind).replace(/List$/, ''));
  return typeof kind === 'string' ? [{ ...document, kind }] : [];
}

/** The objects in `kubectl get -o yaml` or `-o json` output. Throws on a syntax error, naming its line. */
export function parseObjects(text: string, kindOfItems?: string): KubernetesObject[] {
  // One JSON document may have its items at the left margin too.
  const whole = /^\s*[[{]/.test(text) && parseIfJson(text);
  if (whole) return flatten(whole, kindOfItems);
  const readYaml = yamlReader(text);
  return splitDocuments(text).flatMap(({ text: part, line }) => {
    const document = /^\s*\{\s*"/.test(part) ? parseIfJson(part) : readYaml(part, line);
    if (!document) throw new Error(`the JSON from line ${line + 1} is malformed or cut off`);
    return flatten(document, kindOfItems);
  });
}

/** A dump that holds Namespaces is complete. In any other, what is absent is unknown. */
export function clusterFromObjects(objects: readonly KubernetesObject[]): Cluster {
  const cluster = emptyCluster();
  const seen = new SetMap<string, string>();
  for (const object of objects) {
    const [kind, { metadata }] = [kindOf(object), object];
    if (!kind) continue;
    try {
      put(cluster, kind, object);
    } catch (error) {
      throw new Error(`${kind} ${metadata?.name ?? '(unnamed)'}: ${(error as Error).message}`);
    }
    seen.add(kind, metadata?.namespace ?? 'default');
  }
  for (const kind of ALL_KINDS) {
    const namespaces = seen.get(kind);
    if (seen.has('Namespace')) {
      if (!namespaces) cluster.assumedEmpty.add(kind);
    } else if (!namespaces || (KINDS[kind].namespaced && !isOnePerNode({ kind }))) {
      cluster.hidden.set(kind, namespaces ?? new Set());
    }
  }
  return cluster;
}

/** The fields that say when something happened. Others, such as `deletionTimestamp`, may lie in the future. */
const PAST_TIME =
  /^(creationTimestamp|time|timeAdded|eventTime|renewTime|startTime|(first|last)Timestamp|last\w+Time|(started|finished)At)$/;
/** JSON can nest deeper than the stack. */
const DEEPEST_TIME = 20;

/** When a dump was taken, as nearly as it shows. Zero if it holds no time. */
export function newestTimestamp(value: unknown, depth = 0): number {
  if (typeof value !== 'object' || value === null || depth > DEEPEST_TIME) return 0;
  let newest = 0;
  for (const [key, inner] of Object.entries(value)) {
    const isTime = typeof inner === 'string' && PAST_TIME.test(key);
    // Labels and annotations are anyone's to write.
    if (key !== 'labels' && key !== 'annotations')
      newest = Math.max(newest, isTime ? (timeOf(inner) ?? 0) : newestTimestamp(inner, depth + 1));
  }
  return newest;
}
