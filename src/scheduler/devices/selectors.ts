import { LRUCache } from 'lru-cache';
import type { AttributeValue, Device } from '../../cluster/model/devices.js';
import { parseMilli } from '../../cluster/quantity.js';
import { Budget } from '../../common/budget.js';
import { getOrCreate } from '../../common/collections.js';
import { Quantity, Semver } from './cel-environment.js';
import { parseSelector, type Program } from './parse-selector.js';

/** `missingKey` is an error for the scheduler too. Of any other failure, Unpend cannot be sure. */
export type Selection = boolean | 'unknown' | { missingKey: string };

/** For one selector on one device. A comparison takes about 20, and a pattern a few hundred. */
const MOST_STEPS = 20_000;
const STEPS_TO_BEGIN = 20;
const STEPS_PER_POD = 5_000_000;
/** What each device adds to a pod's budget, so that ordinary selectors hold in a cluster of any size. */
const STEPS_PER_DEVICE = 1000;
const MOST_RESULTS_KEPT = 500_000;

const stepsToCompile = (expression: string): number => 20_000 + 20 * expression.length;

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

function evaluate(program: Program, { driver, attributes, capacity }: Device, budget: Budget): Selection {
  try {
    const device = {
      driver,
      attributes: byDomain(attributes, celValue),
      capacity: byDomain(capacity, (amount) => new Quantity(parseMilli(amount))),
    };
    const result: unknown = program({ device }, budget);
    return typeof result === 'boolean' ? result : 'unknown';
  } catch (error) {
    const missingKey = /^No such key: (\S+)/.exec((error as Error).message)?.[1];
    // Later versions give a device more fields than these three.
    return missingKey && missingKey !== 'allowMultipleAllocations' ? { missingKey } : 'unknown';
  }
}

interface Selector {
  /** Absent if the expression cannot be read. */
  program?: Program;
  results: WeakMap<Device, { selection: Selection; steps: number }>;
}

function compile(expression: string): Selector {
  try {
    return { program: parseSelector(expression), results: new WeakMap() };
  } catch {
    return { results: new WeakMap() };
  }
}

const compiled = new LRUCache<string, Selector>({ max: 200, memoMethod: (expression) => compile(expression) });
let resultsKept = 0;

function resultOf({ program, results }: Selector, device: Device): { selection: Selection; steps: number } {
  if (!program) return { selection: 'unknown', steps: 0 };
  if (!results.has(device)) {
    const budget = new Budget(MOST_STEPS);
    const selection = evaluate(program, device, budget);
    results.set(device, {
      selection: budget.isOverdrawn ? 'unknown' : selection,
      steps: STEPS_TO_BEGIN + Math.min(budget.spent, MOST_STEPS),
    });
    if (++resultsKept % MOST_RESULTS_KEPT === 0) compiled.clear();
  }
  return results.get(device)!;
}

/**
 * Evaluates the selectors of one pod, within one budget for all of them on all devices. A result that is remembered
 * from another pod is paid for all the same, so that no answer depends on what was asked before.
 */
export class DeviceSelectors {
  readonly budget = new Budget(STEPS_PER_POD);
  private readonly devices = new Set<Device>();
  private readonly paid = new Map<string, { selector: Selector; selections: Map<Device, Selection> }>();

  /** In order, stopping at the first that does not hold. */
  select(expressions: readonly string[], device: Device): Selection {
    for (const expression of expressions) {
      const selection = this.paid.get(expression)?.selections.get(device) ?? this.payFor(expression, device);
      if (selection !== true) return selection;
    }
    return true;
  }

  private payFor(expression: string, device: Device): Selection {
    if (this.budget.isOverdrawn) return 'unknown';
    if (!this.devices.has(device)) this.budget.grant(STEPS_PER_DEVICE);
    this.devices.add(device);
    if (!this.paid.has(expression) && !this.budget.spend(stepsToCompile(expression))) return 'unknown';
    const { selector, selections } = getOrCreate(this.paid, expression, () => ({
      selector: compiled.memo(expression),
      selections: new Map(),
    }));
    const { selection, steps } = resultOf(selector, device);
    this.budget.spend(steps);
    selections.set(device, selection);
    return selection;
  }
}
