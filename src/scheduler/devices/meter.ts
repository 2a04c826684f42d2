import type { ASTNode } from '@marcbachmann/cel-js';
import { Budget } from '../../common/budget.js';
import { callCost } from './call-costs.js';

const CHARACTERS_PER_STEP = 4;
const STEPS_PER_FAILURE = 200;
const LARGEST_NUMBER = 2n ** 512n;
// The library remembers for good every type that it meets, written or evaluated. These leave it a finite number.
const MOST_CONTAINERS_IN_TYPE = 3;
const DEEPEST_VALUE = 10;

type Evaluate = (evaluator: unknown, node: unknown, context: unknown) => unknown;

/** The library has no limit on cost and no hook for one. These are the parts of its nodes that stand in for a hook. */
interface Internals {
  /** A macro or a constant is evaluated through the node that replaces it. */
  meta: { evaluate: Evaluate; alternate?: { evaluate: Evaluate }; macro?: { evaluate: Evaluate } };
  evaluate: Evaluate;
  check: (...parameters: unknown[]) => { name: string };
  /** Of a call, once it is checked: applies the function to its evaluated operands. */
  handle?: (operands: unknown[], ...rest: unknown[]) => unknown;
}

/** The map or list in which the node looks one thing up, at a cost that does not depend on its size. */
function lookedInto(node: ASTNode): ASTNode[] {
  if (node.op === '.' || node.op === '.?' || node.op === '[]' || node.op === '[?]') return [node.args[0]];
  return node.op === 'rcall' && node.args[0] === 'hasField' ? [node.args[1]] : [];
}

function partsOf(value: object): Iterable<unknown> {
  if (Array.isArray(value) || value instanceof Map) return value;
  // An optional keeps its value private.
  if ('orValue' in value && typeof value.orValue === 'function') return [value.orValue(null)];
  return Object.entries(value);
}

/** One instance, since an `exists` catches it again for each item that is left. */
const OVER_BUDGET = new Error('The selector costs too much');

/**
 * Makes an expression pay for each node that it evaluates, for the whole size of each value, and in advance for a
 * function that does more than read its operands. Whatever it builds has then been paid for, so this bounds memory too.
 */
export class Meter {
  /** Of the evaluation under way. CEL can swallow an error, so only this says whether the result counts. */
  budget = new Budget(0);

  constructor(nodes: readonly ASTNode[]) {
    const containers = new Set(nodes.flatMap(lookedInto));
    for (const node of nodes) {
      this.meterCheck(node as ASTNode & Internals);
      this.meterEvaluation(node as ASTNode & Internals, containers.has(node));
    }
  }

  private spend(steps: number): void {
    if (!this.budget.spend(steps)) throw OVER_BUDGET;
  }

  /** A part that occurs twice is paid for twice, as comparing or printing the value would visit it twice. */
  private payFor(value: unknown, depth = 0): void {
    this.spend(depth > DEEPEST_VALUE ? Infinity : 1);
    if (typeof value === 'string' || value instanceof Uint8Array) this.spend(value.length / CHARACTERS_PER_STEP);
    else if (typeof value === 'bigint' && (value > LARGEST_NUMBER || value < -LARGEST_NUMBER)) this.spend(Infinity);
    else if (typeof value === 'object' && value !== null)
      for (const part of partsOf(value)) this.payFor(part, depth + 1);
  }

  private meterCheck(node: ASTNode & Internals): void {
    const check = node.check.bind(node);
    node.check = (...parameters) => {
      const type = check(...parameters);
      // Types can double as values do, before anything is evaluated: `.map(x, {x: x})`.
      if (type.name.split('<').length - 1 > MOST_CONTAINERS_IN_TYPE) throw OVER_BUDGET;
      const { handle } = node;
      if (handle && (node.op === 'call' || node.op === 'rcall'))
        node.handle = (operands, ...rest) => {
          this.spend(callCost(node.args[0], operands));
          return handle(operands, ...rest);
        };
      return type;
    };
  }

  private meterEvaluation(node: Internals, isLookedInto: boolean): void {
    const { meta } = node;
    node.evaluate = (evaluator, _node, context) => {
      this.spend(1);
      try {
        const replacement = meta.alternate ?? meta.macro;
        const value = (replacement ?? meta).evaluate(evaluator, replacement ?? node, context);
        if (!isLookedInto) this.payFor(value);
        return value;
      } catch (error) {
        this.budget.spend(STEPS_PER_FAILURE);
        throw error;
      }
    };
  }
}
