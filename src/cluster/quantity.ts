/** Amounts by resource name. Bigints, because the scheduler compares exact integers. */
export type Resources = ReadonlyMap<string, bigint>;

const QUANTITY = /^\+?(?=\.?\d)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d{1,2}))?$/;
const DECIMAL_EXPONENTS: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const BINARY_PREFIXES = 'KMGTPE';
/** Arithmetic on a number, and printing it, take more than linear time in its digits. */
const LONGEST_QUANTITY = 100;

const divideUp = (amount: bigint, by: bigint): bigint => (amount + by - 1n) / by;

export const isQuantity = (text: string): boolean => text.length <= LONGEST_QUANTITY && QUANTITY.test(text.trim());

/** A Kubernetes quantity in thousandths, rounded up as the API server does. An error names `what`, and never the value. */
export function parseMilli(quantity: string | number, what = 'an amount'): bigint {
  const text = String(quantity).trim();
  if (text.length > LONGEST_QUANTITY) throw new Error(`a quantity may have at most ${LONGEST_QUANTITY} characters`);
  const match = QUANTITY.exec(text);
  if (!match) throw new Error(`${what} is not a quantity such as 500m or 2Gi`);
  const [, whole = '', fraction = '', binary, decimal = '', exponent = '0'] = match;
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(binary ? BINARY_PREFIXES.indexOf(binary) + 1 : 0);
  const power = 3 - fraction.length + (DECIMAL_EXPONENTS[decimal] ?? Number(exponent));
  return power >= 0 ? digits * 10n ** BigInt(power) : divideUp(digits, 10n ** BigInt(-power));
}

/** The scheduler counts CPU in millicores and everything else in whole units. */
export const toSchedulerUnits = (resource: string, milli: bigint): bigint =>
  resource === 'cpu' ? milli : divideUp(milli, 1000n);

export const parseAmount = (resource: string, quantity: string | number): bigint =>
  toSchedulerUnits(resource, parseMilli(quantity, `the amount of ${resource}`));

export const parseResources = (list: Record<string, string> = {}): Resources =>
  new Map(Object.entries(list).map(([resource, quantity]) => [resource, parseAmount(resource, quantity)]));

export const isBytes = (resource: string): boolean =>
  /^(memory|storage|ephemeral-storage|hugepages-.*)$/.test(resource);

/** Whole GPUs or slices of one. Plugins that share a GPU also offer its memory and cores, which are not counted. */
export const isGpu = (resource: string): boolean => /gpu|\/mig-/i.test(resource) && !/mem|core/i.test(resource);

/** A valid quantity. Rounding goes down, so that a figure given as "would fit" does fit. */
export function formatAmount(resource: string, amount: bigint): string {
  if (resource === 'cpu') return amount % 1000n === 0n ? String(amount / 1000n) : `${amount}m`;
  if (!isBytes(resource) || amount < 1024n) return String(amount);
  const units = [
    ...['Ei', 'Pi', 'Ti', 'Gi', 'Mi'].map((suffix, at) => ({ suffix, size: 1024n ** BigInt(6 - at) })),
    ...['T', 'G', 'M'].map((suffix, at) => ({ suffix, size: 1000n ** BigInt(4 - at) })),
  ];
  const exact = units.filter(({ size }) => amount % size === 0n).sort((a, b) => Number(b.size - a.size))[0];
  const unit = exact ?? (amount < 1024n ** 2n ? { suffix: 'Ki', size: 1024n } : { suffix: 'Mi', size: 1024n ** 2n });
  return `${amount / unit.size}${unit.suffix}`;
}
