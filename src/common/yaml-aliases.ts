import type { EventType, State } from 'js-yaml';
import { Budget } from './budget.js';

/** How many characters aliases may add when they are written out. That is enough for any use of them by hand. */
const ALLOWANCE = 1_000_000;
const GROWTH = 4;

const tooMuch = (line = 0): Error =>
  Object.assign(new Error(), { reason: 'its aliases repeat too much', mark: { line } });

const lengthOf = (value: unknown): number => (typeof value === 'string' ? value.length + 1 : 1);

/** A listener for js-yaml, which writes out a list that is used as a key while it parses, before `aliasGuard` runs. */
export function aliasListener(text: string): (event: EventType, state: State) => void {
  // The parser may close one node twice.
  const budget = new Budget(2 * (ALLOWANCE + GROWTH * text.length));
  return (event, { kind, result, line }) => {
    const isAlias = event === 'close' && kind === null;
    if (!isAlias) return;
    for (const item of Array.isArray(result) ? result : [result])
      if (!budget.spend(lengthOf(item))) throw tooMuch(line);
  };
}

/**
 * A few nested YAML aliases can stand for billions of values, and one can hold itself. The function returned passes
 * on each document parsed from `text`, and throws as js-yaml does once together they are far larger than it.
 */
export function aliasGuard(text: string): (document: unknown) => unknown {
  // An anchor's name can be nearly anything, so only the two sigils are looked for.
  if (!text.includes('&') || !text.includes('*')) return (document) => document;
  const budget = new Budget(ALLOWANCE + GROWTH * text.length);
  return (document) => {
    const unvisited: object[] = [];
    const spend = (value: unknown): void => {
      if (!budget.spend(lengthOf(value))) throw tooMuch();
      if (typeof value === 'object' && value !== null) unvisited.push(value);
    };
    spend(document);
    for (let value = unvisited.pop(); value; value = unvisited.pop()) {
      if (!Array.isArray(value)) Object.keys(value).forEach(spend);
      Object.values(value).forEach(spend);
    }
    return document;
  };
}
