import type { KubernetesObject } from '@kubernetes/client-node';
import { FAILSAFE_SCHEMA, loadAll, Type } from 'js-yaml';
import { isScalar, parseAllDocuments, Schema, type Document, type ScalarTag, type Tags } from 'yaml';
import { aliasGuard, aliasListener } from '../cluster/aliases.js';
import { groupBy } from '../common/collections.js';
import { isRecord } from '../common/json.js';
import { Refusal } from './refusal.js';

/** As Kubernetes reads YAML: `0755` is octal and `yes` is true, but a date and `1:30` stay text. */
const withoutTimes = (tags: Tags): Tags =>
  tags.filter(
    (tag) => typeof tag === 'string' || !(tag.tag.endsWith(':timestamp') || ('format' in tag && tag.format === 'TIME')),
  );

/** With the place of every node, for an edit. Its warnings are off, because they would print part of the file. */
export const parseDocuments = (text: string): Document.Parsed[] =>
  parseAllDocuments(text, {
    version: '1.1',
    uniqueKeys: false,
    customTags: withoutTimes,
    logLevel: 'error',
  }) as Document.Parsed[];

function scalarType(name: string, forms: readonly ScalarTag[]): Type {
  const formOf = (text: string | null): ScalarTag | undefined => forms.find(({ test }) => test!.test(text ?? ''));
  return new Type(name, {
    kind: 'scalar',
    resolve: (text: string | null) => formOf(text) !== undefined,
    construct(text: string | null) {
      const value = formOf(text)!.resolve(text ?? '', () => {}, {});
      return isScalar(value) ? value.value : value;
    },
  });
}

/** js-yaml reads values ten times as fast. It is given the other parser's scalars, so that both read one dialect. */
const SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: Array.from(
    groupBy(
      new Schema({ schema: 'yaml-1.1', customTags: withoutTimes }).tags.filter((tag) => tag.test) as ScalarTag[],
      ({ tag }) => tag,
    ),
    ([name, forms]) => scalarType(name, forms),
  ),
  // Kubernetes ignores a tag that it does not know.
  explicit: (['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true })),
});

/** One for each document. `name` is whom to blame, since the parser's own error quotes the file. */
export function valuesIn(text: string, name: string): unknown[] {
  try {
    return loadAll(text, null, { schema: SCHEMA, json: true, listener: aliasListener(text) }).map(aliasGuard(text));
  } catch {
    throw new Refusal('unreadable-input', name);
  }
}

/** Cuts a file before each `---`, which YAML allows nowhere else at the margin. Leading comments join the first part. */
export function documentTexts(text: string): string[] {
  const [first = '', ...rest] = text.split(/(?<=\n)(?=---(?:\s|$))/);
  const isPreamble = rest.length > 0 && first.split('\n').every((line) => /^([#%]|$)/.test(line.trimStart()));
  return isPreamble ? rest.with(0, first + rest[0]) : [first, ...rest];
}

export const mapIn = (text: string, name: string): Record<string, unknown> => valuesIn(text, name).find(isRecord) ?? {};

export const objectsIn = (text: string, name: string): KubernetesObject[] =>
  valuesIn(text, name)
    .filter(isRecord)
    .flatMap((value) => (Array.isArray(value['items']) ? value['items'].filter(isRecord) : [value]))
    .filter(({ kind }) => typeof kind === 'string');

/** JSON is YAML, and needs no thought about what to quote. */
export const asYaml = (value: unknown): string => JSON.stringify(value);
