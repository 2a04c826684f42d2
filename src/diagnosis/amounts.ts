import { formatAmount, isBytes } from '../cluster/quantity.js';
import { phrase, type Phrase, type Value } from '../i18n/phrase.js';

const NAMED = ['cpu', 'memory', 'ephemeral-storage'] as const;

const namedOf = (resource: string): (typeof NAMED)[number] | undefined => NAMED.find((name) => name === resource);

/** A resource as prose calls it. */
export function resourceName(resource: string): Value {
  const named = namedOf(resource);
  return named ? phrase(`resource.${named}`) : resource;
}

/** So much of a resource. Chinese counts cores, bytes and devices each in its own way. */
export function amountOf(resource: string, figure: bigint): Phrase {
  const amount = formatAmount(resource, figure);
  if (!/^\d+$/.test(amount) || isBytes(resource))
    return phrase('amount.measured', { amount, resource: resourceName(resource) });
  return resource === 'cpu'
    ? phrase('amount.cores', { amount, count: Number(amount) })
    : phrase('amount.counted', { amount, resource });
}

/** An amount in a sentence that has already named the resource. */
export function figureOf(resource: string, figure: bigint): Value {
  const amount = formatAmount(resource, figure);
  if (!/^\d+$/.test(amount) || isBytes(resource)) return amount;
  return phrase(resource === 'cpu' ? 'figure.cores' : 'figure.counted', { amount });
}
