import type { KubernetesObject } from '@kubernetes/client-node';
import { parseAllDocuments, type Document } from 'yaml';
import type { ChangeTarget } from '../cluster/change.js';
import { isRecord } from '../common/json.js';
import { Refusal } from './refusal.js';

/** As Kubernetes reads YAML: `0755` is octal and `yes` is true, but a date and `1:30` stay text. */
export const parseDocuments = (text: string): Document.Parsed[] =>
  parseAllDocuments(text, {
    version: '1.1',
    uniqueKeys: false,
    customTags: (tags) =>
      tags.filter(
        (tag) =>
          typeof tag === 'string' || !(tag.tag.endsWith(':timestamp') || ('format' in tag && tag.format === 'TIME')),
      ),
  }) as Document.Parsed[];

/** One for each document. `name` is whom to blame. */
export function valuesIn(text: string, name: string): unknown[] {
  try {
    return parseDocuments(text).map((document) => {
      if (document.errors[0]) throw document.errors[0];
      return document.toJS() as unknown;
    });
  } catch {
    throw new Refusal('unreadable-input', name);
  }
}

export const mapIn = (text: string, name: string): Record<string, unknown> => valuesIn(text, name).find(isRecord) ?? {};

export const objectsIn = (text: string, name: string): KubernetesObject[] =>
  valuesIn(text, name)
    .filter(isRecord)
    .flatMap((value) => (Array.isArray(value['items']) ? value['items'].filter(isRecord) : [value]))
    .filter(({ kind }) => typeof kind === 'string');

/** JSON is YAML, and needs no thought about what to quote. */
export const asYaml = (value: unknown): string => JSON.stringify(value);

/** An object without a namespace goes into the one that its tool deploys to. */
export const isTarget = ({ kind, metadata }: KubernetesObject, target: ChangeTarget): boolean =>
  kind === target.kind &&
  metadata?.name === target.name &&
  (!metadata.namespace || !target.namespace || metadata.namespace === target.namespace);
