import { z } from 'zod';
import { actionElementsOf, block, modal, textsIn, type Block } from './blocks.js';

export type Surface = 'message' | 'modal';

const MAX_BLOCKS = { message: 50, modal: 100 };
/** Slack documents `msg_blocks_too_long` without a size; this is where it has been observed. */
const MAX_MESSAGE_CHARACTERS = 13_000;
const MAX_CHARACTERS_BY_TYPE = { markdown: 12_000, table: 10_000, data_table: 20_000 };

export const BLOCKS_TOO_LONG = `blocks: more than ${MAX_MESSAGE_CHARACTERS} characters of text in one message`;

/** Everything for which Slack would refuse these blocks; empty if it would take them. */
export function blockProblems(blocks: unknown, surface: Surface = 'message'): string[] {
  const parsed = z.array(block).max(MAX_BLOCKS[surface]).safeParse(blocks);
  if (!parsed.success) return describe('blocks', parsed.error);
  return [...duplicateIds(parsed.data), ...excessByType(parsed.data), ...excessInMessage(parsed.data, surface)];
}

export function modalProblems(view: unknown): string[] {
  const parsed = modal.safeParse(view);
  if (!parsed.success) return describe('view', parsed.error);
  const problems = blockProblems(parsed.data.blocks, 'modal');
  if (problems.length > 0) return problems;
  const hasInput = (parsed.data.blocks as Block[]).some(({ type }) => type === 'input');
  return hasInput && !parsed.data.submit ? ['view.submit: required with an input block'] : [];
}

const home = z.strictObject({
  type: z.literal('home'),
  blocks: z.array(z.unknown()),
  private_metadata: z.string().max(3000).optional(),
});

/** A Home tab's blocks have a modal's limits. */
export function homeProblems(view: unknown): string[] {
  const parsed = home.safeParse(view);
  return parsed.success ? blockProblems(parsed.data.blocks, 'modal') : describe('view', parsed.error);
}

function describe(root: string, error: z.ZodError): string[] {
  return error.issues.map(({ path, message }) => `${[root, ...path].join('.')}: ${message}`);
}

/** A block id is unique in its message or view, an action id in its block. */
function duplicateIds(blocks: Block[]): string[] {
  return [
    ...repeated(blocks.map(({ block_id }) => block_id)).map((id) => `blocks: duplicate block_id "${id}"`),
    ...blocks.flatMap((block, index) =>
      repeated(actionElementsOf(block).map(({ action_id }) => action_id)).map(
        (id) => `blocks.${index}: duplicate action_id "${id}"`,
      ),
    ),
  ];
}

function excessByType(blocks: Block[]): string[] {
  return Object.entries(MAX_CHARACTERS_BY_TYPE)
    .filter(([type, max]) => characters(blocks.filter((block) => block.type === type)) > max)
    .map(([type, max]) => `blocks: more than ${max} characters in ${type} blocks`);
}

function excessInMessage(blocks: Block[], surface: Surface): string[] {
  if (surface !== 'message') return [];
  const problems: string[] = [];
  if (blocks.filter(({ type }) => type === 'table').length > 1) problems.push('blocks: more than one table');
  // A data table is paged, and has a larger limit of its own.
  const unpaged = blocks.filter(({ type }) => type !== 'data_table');
  if (characters(unpaged) > MAX_MESSAGE_CHARACTERS) problems.push(BLOCKS_TOO_LONG);
  return problems;
}

const characters = (blocks: Block[]): number => textsIn(blocks).join('').length;

const repeated = (ids: (string | undefined)[]): string[] => [
  ...new Set(ids.filter((id, index): id is string => id !== undefined && ids.indexOf(id) !== index)),
];
