const times = (count: number, piece: (at: number) => string, separator = ''): string =>
  Array.from({ length: count }, (_, at) => piece(at)).join(separator);

/** Binds `v0` to the seed and each further name to `next` of the one before. */
const chain = (length: number, seed: string, next: (name: string) => string): string =>
  `cel.bind(v0, ${seed}, ${times(length, (at) => `cel.bind(v${at + 1}, ${next(`v${at}`)}, `)}size(v${length}) == 0${')'.repeat(length + 1)}`;

const fourfold = (name: string): string => times(4, () => name, '+');
const TEN = '[0,1,2,3,4,5,6,7,8,9]';
const inLoops = (depth: number, body: string): string =>
  `${times(depth, (at) => `${TEN}.all(i${at}, `)}${body}${')'.repeat(depth)}`;

/** Device selectors that would take minutes or gigabytes, each in its own way. */
export const COSTLY_SELECTORS: Record<string, string> = {
  'a list that grows in a map': `size([[1]]${'.map(x,x+x+x+x)'.repeat(14)}[0])==0`,
  'a list that grows in binds': chain(16, '[1]', fourfold),
  'a string that grows': chain(14, '"a"', fourfold),
  'bytes that grow': chain(15, 'b"a"', fourfold),
  'a string that is squared': chain(5, '"abc"', (name) => `${name}.split("").join(${name})`),
  'a string that grows without an operator': `size("ab"${'.split("").join("aaaa")'.repeat(20)}) == 0`,
  'a list that shares its halves': `dyn({"a": 1})[[dyn(1)]${'.map(x, dyn([x, x, x, x]))'.repeat(20)}] == 1`,
  'a type that doubles': `size([1]${'.map(x, {x: x})'.repeat(40)}) == 0`,
  'nested loops': inLoops(12, 'true'),
  'nested loops that swallow errors': inLoops(12, '1 / 0 == 1 || true'),
  'an excess that is swallowed': `${inLoops(12, 'true')} || true`,
  'a long pattern': `"a".matches("${'[a-z]{1000}'.repeat(900)}")`,
  'a repeated group': `"a".matches("(${'[a-z]'.repeat(1000)}){1000}")`,
  'a pattern of large classes': `"a".matches(r"${'[\\pL\\pN]'.repeat(1000)}")`,
  'a pattern that folds wide ranges': `"a".matches(r"(?i)${'[B-\\x{1E942}]'.repeat(100)}")`,
  'a pattern that is built': inLoops(3, '!"a".matches("b{100}" + string(i0 * 100 + i1 * 10 + i2))'),
  'a long duration': `duration("${'1'.repeat(9000)}") > duration("1s")`,
  'time zones': inLoops(3, 'timestamp(0).getHours("Asia/Tokyo") > 0'),
};

export const podTable = (rows: number): string =>
  `NAME READY STATUS RESTARTS AGE\n${times(rows, (at) => `p-${at} 0/1 Pending 0 5m\n`)}`;

/** A short dump whose keys, each a list of aliases, stand for gigabytes. */
export const ALIASES_IN_KEYS = `kind: Pod\na: &a ${'a'.repeat(500_000)}\n${times(40, (at) => `? [${times(900, () => '*a', ',')},${at}]\n: 1\n`)}`;
