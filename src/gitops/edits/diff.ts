import { formatPatch, OMIT_HEADERS, structuredPatch } from 'diff';
import { stringify } from 'yaml';
import { valueIn } from '../../cluster/compare.js';
import { getOrCreate } from '../../common/collections.js';
import { isRecord, isSameJson } from '../../common/json.js';
import { isSecretName } from '../../common/mask.js';
import { WRITE_OPTIONS } from '../../common/yaml.js';
import { documentTexts, valuesIn } from '../manifests.js';
import { orNothing } from '../refusal.js';

interface Texts {
  path: string;
  before: string;
  after: string;
}

/** For `git apply`, which needs the lines around a change. It is only ever printed to whoever has the checkout. */
export function gitPatchOf({ path, before, after }: Texts): string {
  const [from, to] = ['a', 'b'].map((side) =>
    /^[\w./@+=-]+$/.test(path) ? `${side}/${path}` : JSON.stringify(`${side}/${path}`),
  );
  return `diff --git ${from} ${to}\n--- ${from}\n+++ ${to}\n${formatPatch(structuredPatch('', '', before, after, '', '', { context: 3 }), OMIT_HEADERS)}`;
}

interface Line {
  sign: ' ' | '-' | '+';
  text: string;
}

/** A phone has no room for more keys above the changes. */
const MOST_SHARED_KEYS = 3;

const printed = (sign: Line['sign'], value: unknown): Line[] =>
  stringify(value, WRITE_OPTIONS)
    .trimEnd()
    .split('\n')
    .map((text) => ({ sign, text }));

const indented = (lines: readonly Line[]): Line[] => lines.map(({ sign, text }) => ({ sign, text: `  ${text}` }));

/** The map or list that a text holds, as an Application's `helm.values` does. */
function embeddedIn(text: unknown): object | undefined {
  const [value] = typeof text === 'string' ? orNothing(() => valuesIn(text, '')[0]) : [];
  return typeof value === 'object' && value ? value : undefined;
}

/** The changes inside a map or a list. Nothing if one value takes the place of the other whole. */
function linesWithin(before: unknown, after: unknown): Line[] | undefined {
  const embedded = typeof before === 'string' && embeddedIn(after);
  if (embedded) return linesWithin(embeddedIn(before) ?? null, embedded) ?? printed('+', embedded);
  if (isRecord(after) && (before === null || isRecord(before))) return mapLines(before ?? {}, after);
  if (Array.isArray(after) && (before === null || Array.isArray(before))) return listLines(before ?? [], after);
  return undefined;
}

function mapLines(before: object, after: object): Line[] {
  return Object.keys({ ...before, ...after }).flatMap((key): Line[] => {
    const [was, is] = [valueIn(before, [key]), valueIn(after, [key])];
    if (isSameJson(was, is)) return [];
    const within = linesWithin(was, is);
    if (within) return [{ sign: ' ', text: `${printed(' ', key)[0]!.text}:` }, ...indented(within)];
    return [
      ...(was === undefined ? [] : printed('-', { [key]: was })),
      ...(is === undefined ? [] : printed('+', { [key]: is })),
    ];
  });
}

function itemLines(was: unknown, is: unknown): Line[] {
  const within = linesWithin(was, is);
  if (!within)
    return [...(was === undefined ? [] : printed('-', [was])), ...(is === undefined ? [] : printed('+', [is]))];
  // A changed line gets no dash, so that it stands level with the line that replaces it.
  const [first, ...rest] = within;
  return first?.sign === ' '
    ? [{ sign: ' ', text: `- ${first.text}` }, ...indented(rest)]
    : [{ sign: ' ', text: '- …' }, ...indented(within)];
}

/** Items that are in both lists are left out, wherever they have moved. */
function listLines(before: unknown[], after: unknown[]): Line[] {
  const lacking = (items: unknown[], others: unknown[]): unknown[] => {
    const known = new Set(others.map((item) => JSON.stringify(item)));
    return items.filter((item) => !known.has(JSON.stringify(item)));
  };
  const [removed, added] = [lacking(before, after), lacking(after, before)];
  if (removed.length === added.length) return removed.flatMap((item, at) => itemLines(item, added[at]));
  return [
    ...removed.flatMap((item) => itemLines(item, undefined)),
    ...added.flatMap((item) => itemLines(undefined, item)),
  ];
}

/** Leaves out the outermost of the keys that all the lines are under. */
function trimmed(lines: Line[]): Line[] {
  const isUnder = (depth: number): boolean =>
    lines[depth]?.sign === ' ' &&
    lines.slice(depth + 1).every(({ text }) => text.search(/\S|$/) > lines[depth]!.text.search(/\S/));
  let shared = 0;
  while (isUnder(shared)) shared++;
  const kept = lines.slice(Math.max(0, shared - MOST_SHARED_KEYS));
  const margin = kept[0]?.text.search(/\S/) ?? 0;
  return kept.map(({ sign, text }) => ({ sign, text: text.slice(margin) }));
}

/** Numbers each value that is no part of a `shown` one, so that a change of it can still be seen. */
function hider(shown: readonly string[]): (value: unknown, key?: string) => unknown {
  const numbers = new Map<unknown, string>();
  return function hidden(value, key = ''): unknown {
    const inner = (/^(values(\.ya?ml)?|patch)$/.test(key) && embeddedIn(value)) || value;
    if (Array.isArray(inner)) return inner.map((item) => hidden(item, key));
    if (isRecord(inner)) return Object.fromEntries(Object.entries(inner).map(([at, one]) => [at, hidden(one, at)]));
    const isShown = !isSecretName(key) && shown.some((one) => one.includes(String(value)));
    return isShown || !value || value === true ? value : getOrCreate(numbers, value, () => `⟦${numbers.size}⟧`);
  };
}

/**
 * The values that an edit changes, under their keys. It is printed from data and never from the file's lines, because
 * a line may also hold a comment or a neighbour that is secret. If the edit's own values may be, `shown` has those that are not.
 */
export function shortDiffOf({ path, before, after }: Texts, shown?: readonly string[]): string {
  const hidden = shown ? hider(shown) : (value: unknown): unknown => value;
  const earlier = documentTexts(before);
  const lines = documentTexts(after).flatMap((text, at) => {
    if (text === earlier[at]) return [];
    const [was, is] = [earlier[at] ?? '', text].map((one) => hidden(valuesIn(one, path)[0] ?? null));
    return linesWithin(was, is) ?? [];
  });
  return trimmed(lines)
    .map(({ sign, text }) => `${sign} ${text.replace(/⟦\d+⟧/g, '***')}`)
    .join('\n');
}
