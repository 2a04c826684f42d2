import type { ParseResult } from '@marcbachmann/cel-js';
import { LRUCache } from 'lru-cache';
import type { AttributeValue, Device } from '../../cluster/model/devices.js';
import { parseMilli } from '../../cluster/quantity.js';
import { getOrCreate } from '../../common/collections.js';
import { Quantity, Semver } from './cel-environment.js';
import { parseSelector } from './parse-selector.js';

/** `missingKey` is an error for the scheduler too. Of any other failure, Unpend cannot be sure. */
export type Selection = boolean | 'unknown' | { missingKey: string };

type Selector = (device: Device) => Selection;

/** By domain and then by name. A domain that the device lacks reads as empty, and a name that it lacks is an error. */
function byDomain<Value>(values: ReadonlyMap<string, Value>, convert: (value: Value) => unknown): Map<string, unknown> {
  const domains = new Map<string, Map<string, unknown>>();
  for (const [qualified, value] of values) {
    const [domain = '', name = ''] = qualified.split('/');
    getOrCreate(domains, domain, () => new Map()).set(name, convert(value));
  }
  return Object.assign(new Map(domains), { get: (domain: string) => domains.get(domain) ?? new Map() });
}

const celValue = (value: AttributeValue): unknown => (typeof value === 'object' ? new Semver(value.version) : value);

function evaluate(program: ParseResult, { driver, attributes, capacity }: Device): Selection {
  try {
    const device = {
      driver,
      attributes: byDomain(attributes, celValue),
      capacity: byDomain(capacity, (amount) => new Quantity(parseMilli(amount))),
    };
    const result: unknown = program({ device });
    return typeof result === 'boolean' ? result : 'unknown';
  } catch (error) {
    const missingKey = /^No such key: (\S+)/.exec((error as Error).message)?.[1];
    // Later versions give a device more fields than these three.
    return missingKey && missingKey !== 'allowMultipleAllocations' ? { missingKey } : 'unknown';
  }
}

function compile(expression: string): Selector {
  try {
    const program = parseSelector(expression);
    const results = new WeakMap<Device, Selection>();
    return (device) => {
      if (!results.has(device)) results.set(device, evaluate(program, device));
      return results.get(device)!;
    };
  } catch {
    return () => 'unknown';
  }
}

const compiled = new LRUCache<string, Selector>({ max: 500, memoMethod: (expression) => compile(expression) });

/** In order, stopping at the first that does not hold. */
export function select(expressions: readonly string[], device: Device): Selection {
  for (const expression of expressions) {
    const selection = compiled.memo(expression)(device);
    if (selection !== true) return selection;
  }
  return true;
}
