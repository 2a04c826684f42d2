import { unique } from '../../common/collections.js';
import { is, type Token, type Tokens } from './tokens.js';

/** How a sentence gives a number of replicas, and what that makes of the present number. The first that matches is meant. */
const COUNTS: [patterns: string[], counts: (figure: number, now: number) => number[]][] = [
  [['to number fold', 'in number fold', 'number times', 'times number'], (factor, now) => [factor * now]],
  // 扩 2 倍 is said for twice as many, and for three times as many.
  [['number fold'], (factor, now) => [factor * now, (factor + 1) * now]],
  [['double'], (_none, now) => [2 * now]],
  [['triple'], (_none, now) => [3 * now]],
  [['halve'], (_none, now) => unique([Math.floor(now / 2), Math.ceil(now / 2)])],
  [['number fewer', 'number workload|replica fewer'], (fewer, now) => [now - fewer]],
  [['number more', 'number workload|replica more'], (more, now) => [now + more]],
  [['to|total number', 'number total', 'number replica total', 'total runs number'], (total) => [total]],
  [['reduce workload by number', 'reduce|dies by|runs number', 'reduce number'], (fewer, now) => [now - fewer]],
  [['by|add|more|again number', 'again runs|scale|fits|can number'], (more, now) => [now + more]],
  [['another replica', 'another workload replica', 'add replica', 'add workload replica'], (_none, now) => [now + 1]],
  // 扩容 5 个 is said for five more, and for five in all.
  [['scale number'], (figure, now) => [now + figure, figure]],
  [['number'], (total) => [total]],
];

/**
 * Takes the number of replicas that is asked about. It may follow from the present one, and may be left open, as when the
 * person takes the present one to be another than it is. `stated` is what an aside gave for it.
 */
export function takeCounts(tokens: Tokens, stated?: Token): ((now: number) => number[]) | undefined {
  const present = [
    'from number',
    'number to number',
    'number now',
    'number replica now',
    'now number',
    'now runs number',
  ];
  const start = present.map((pattern) => tokens.find(pattern)).find(Boolean);
  const hasTarget = tokens.those('number|double|triple|halve').length > 1;
  const from = hasTarget ? start?.find((one) => is(one, 'number')) : undefined;
  if (from) tokens.drop([from]);
  else if (tokens.has('now|from number', 'now runs number')) return undefined;
  for (const [patterns, counts] of COUNTS) {
    const found = patterns.map((pattern) => tokens.find(pattern)).find(Boolean);
    if (!found) continue;
    const isBare = found.length === 1 && is(found[0], 'number');
    // With a bare number, "add" or "drop" is left over, since it may make the number a difference.
    tokens.drop([...found.filter((one) => !is(one, 'workload')), ...(isBare ? [] : tokens.those('add|reduce'))]);
    if (found.some((one) => is(one, 'more'))) tokens.take('more');
    const figure = found.find((one) => is(one, 'number'))?.value ?? NaN;
    // "Up 3" and "3 new pods" may be a difference too.
    const difference = isBare && tokens.has('again|relative') ? [tokens.has('away') ? -figure : figure] : [];
    return (now) =>
      unique([now, (from ?? stated)?.value ?? now]).flatMap((base) => [
        ...counts(figure, base),
        ...difference.map((more) => base + more),
      ]);
  }
  return undefined;
}

const RESOURCES = { cpu: 'cpu', memory: 'memory', gpu: 'gpu', storage: 'ephemeral-storage' };
const [RESOURCE, UNIT] = [Object.keys(RESOURCES).join('|'), 'Gi|Mi|Ti|milli'];
/** The longest comes first. */
const SIZES = [
  `number ${UNIT} in|free ${RESOURCE}`,
  `number ${UNIT} ${RESOURCE}`,
  `number free|more|times ${RESOURCE}`,
  `number|half ${RESOURCE}`,
  `number ${UNIT}`,
  ...['', ' to|in|can|requests'].flatMap((link) => [`${RESOURCE}${link} number ${UNIT}`, `${RESOURCE}${link} number`]),
];

function requestOf(words: Token[]): [resource: string, quantity: string] {
  const amount = words.find((one) => is(one, 'number'))?.value ?? 0.5;
  const unit = words.find((one) => is(one, UNIT));
  const named = Object.entries(RESOURCES).find(([concept]) => words.some((one) => is(one, concept)))?.[1];
  if (is(unit, 'milli') || (unit?.text === 'm' && (named ?? 'cpu') === 'cpu')) return ['cpu', `${amount}m`];
  // People write 8G and 8GB for 8Gi, which is also the larger of the two readings.
  if (unit)
    return [
      named === RESOURCES.storage ? named : 'memory',
      `${amount}${unit.concepts.find((one) => UNIT.includes(one))}`,
    ];
  return [named!, `${amount}`];
}

/** Takes each request, from the left, so that in "cpu 4 gpu 1" and in "4 cpu 1 gpu" each figure goes to its own resource. */
export function takeRequests(tokens: Tokens): [resource: string, quantity: string][] {
  const requests: [string, string][] = [];
  for (const first of tokens.all) {
    const words = SIZES.map((size) => tokens.find(size)).find((found) => found?.[0] === first);
    if (!words) continue;
    // In "CPU 4 核" the resource is named twice, and in "8g cpu 4" it belongs to the next figure.
    const next = tokens.beside(words.at(-1)!, 1);
    if (is(first, 'cpu') && is(next, 'cpu') && !is(tokens.beside(next!, 1), 'number')) words.push(next!);
    if (is(words[1], 'Gi') && is(words.at(-1), 'cpu|gpu')) words.pop();
    requests.push(requestOf(words));
    tokens.drop(words);
  }
  return requests;
}
