import type { ASTNode } from '@marcbachmann/cel-js';
import type { Budget } from '../../common/budget.js';
import { sortBy } from '../../common/collections.js';
import { celEnvironment } from './cel-environment.js';
import { Meter } from './meter.js';

/** The API server's own limit. */
const LONGEST_SELECTOR = 10 * 1024;

/** The node and all below it. */
function nodesIn(root: ASTNode): ASTNode[] {
  const nodes = [root];
  for (const { args } of nodes)
    for (const part of [args as unknown].flat(2))
      if (typeof part === 'object' && part !== null && 'op' in part) nodes.push(part as ASTNode);
  return nodes;
}

/** The library's `has` refuses `attributes["domain"].name`, which is how every selector uses it. */
function withoutHas(expression: string): string {
  const edits = nodesIn(celEnvironment().parse(expression).ast).flatMap((node) => {
    const field = node.op === 'call' && node.args[0] === 'has' ? node.args[1][0] : undefined;
    if (field?.op !== '.') return [];
    const [, name] = field.args;
    return [
      { from: node.start, to: node.start + 'has'.length, text: '' },
      { from: field.end - name.length, to: field.end, text: `hasField("${name}")` },
    ];
  });
  return sortBy(edits, ({ from }) => [-from]).reduce(
    (source, { from, to, text }) => source.slice(0, from) + text + source.slice(to),
    expression,
  );
}

/** Throws once the budget is overdrawn, unless the expression swallows the error. */
export type Program = (variables: object, budget: Budget) => unknown;

/** Throws for an expression that is malformed or too large. */
export function parseSelector(expression: string): Program {
  if (expression.length > LONGEST_SELECTOR) throw new Error('The selector is too long');
  const program = celEnvironment().parse(withoutHas(expression));
  const nodes = nodesIn(program.ast);
  // The library's `matches` takes JavaScript's patterns, which can run without end.
  for (const node of nodes) if (node.op === 'rcall' && node.args[0] === 'matches') node.args[0] = 'matchesRe2';
  const meter = new Meter(nodes);
  const { error } = program.check();
  if (error) throw error;
  return (variables, budget) => {
    meter.budget = budget;
    return program(variables);
  };
}
