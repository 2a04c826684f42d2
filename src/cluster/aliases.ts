/** In characters, were every alias written out. Enough for any use of them by hand. */
const ALLOWANCE = 1_000_000;
const GROWTH = 4;

/**
 * A few nested YAML aliases can stand for billions of values, and one can hold itself. The function returned passes
 * on each document parsed from `text`, and throws as js-yaml does once together they are far larger than it.
 */
export function aliasGuard(text: string): (document: unknown) => unknown {
  // An anchor's name can be nearly anything, so only the two sigils are looked for.
  if (!text.includes('&') || !text.includes('*')) return (document) => document;
  let budget = ALLOWANCE + GROWTH * text.length;
  return (document) => {
    const unvisited: object[] = [];
    const spend = (value: unknown): void => {
      budget -= typeof value === 'string' ? value.length + 1 : 1;
      if (budget < 0) throw Object.assign(new Error(), { reason: 'its aliases repeat too much', mark: { line: 0 } });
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
