import type { ASTNode, ParseResult } from '@marcbachmann/cel-js';
import { sortBy } from '../../common/collections.js';
import { celEnvironment } from './cel-environment.js';

const LOOPS = new Set(['all', 'exists', 'exists_one', 'map', 'filter']);

/** The node and all below it. */
function nodesIn(value: unknown): ASTNode[] {
  if (Array.isArray(value)) return value.flatMap(nodesIn);
  const isNode = typeof value === 'object' && value !== null && 'op' in value;
  return isNode ? [value as ASTNode, ...nodesIn((value as ASTNode).args)] : [];
}

const loopBodyOf = (node: ASTNode): ASTNode[] => (node.op === 'rcall' && LOOPS.has(node.args[0]) ? node.args[2] : []);

/** The library's `has` refuses `attributes["domain"].name`, which is how every selector uses it. */
function withoutHas(expression: string): string {
  const edits = nodesIn(celEnvironment.parse(expression).ast).flatMap((node) => {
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

/** Throws for a loop within a loop, whose cost on thousands of devices has no useful bound. */
export function parseSelector(expression: string): ParseResult {
  const program = celEnvironment.parse(withoutHas(expression));
  for (const node of nodesIn(program.ast)) {
    if (nodesIn(loopBodyOf(node)).some((inner) => loopBodyOf(inner).length > 0)) throw new Error('Nested loops');
    // The library's `matches` takes JavaScript's patterns, which can run without end.
    if (node.op === 'rcall' && node.args[0] === 'matches') node.args[0] = 'matchesRe2';
  }
  return program;
}
