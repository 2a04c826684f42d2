// A step is about the work of evaluating one node of an expression. `npm run bench -- hostile` checks the rates.

const MOST_REPEATS = 1000;
const REPEAT = /(\)|\\E)?\{(\d+)(?:,(\d*))?\}/g;
const STEPS_PER_INSTRUCTION = 8;

/** At least as many instructions as RE2 compiles a pattern to. Compiling it to find out is what must be avoided. */
function instructionsIn(pattern: string): number {
  let instructions = pattern.length;
  let copies = 1;
  for (const [, group, least, most] of pattern.matchAll(REPEAT)) {
    const count = Math.min(Number(most || least) + 1, MOST_REPEATS);
    if (group) copies = Math.min(copies * count, MOST_REPEATS);
    else instructions += count;
  }
  return instructions * copies;
}

function matchCost(text: string, pattern: string): number {
  // Ignoring case visits every character of a range, and a class such as `\pL` holds hundreds of ranges.
  if (/\(\?[a-zA-Z]{0,8}i/.test(pattern) && /-(?:\\x\{|[^ -~])/.test(pattern)) return Infinity;
  const classes = pattern.match(/\\p/gi)?.length ?? 0;
  return instructionsIn(pattern) * (STEPS_PER_INSTRUCTION + 200 * classes + text.length / 4);
}

/** What a function costs beyond reading its operands, of which a method's receiver is the first. */
export function callCost(name: string, [first, second]: readonly unknown[]): number {
  // The library's pattern for a duration backtracks.
  if (name === 'duration' && typeof first === 'string') return first.length ** 3 / 50;
  if (typeof second !== 'string') return 0;
  // A time zone's rules are loaded for each call.
  if (first instanceof Date) return 3000;
  if (name === 'matchesRe2' && typeof first === 'string') return matchCost(first, second);
  // Searching, splitting and joining may each go through the second operand for every item of the first.
  return typeof first === 'string' || Array.isArray(first) ? (first.length * second.length) / 50 : 0;
}
