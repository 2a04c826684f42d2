import { blockProblems, BLOCKS_TOO_LONG } from './block-kit.js';
import type { Block } from './blocks.js';
import { Refusal } from './refusal.js';

export type Arguments = Record<string, unknown>;

export interface Content {
  text: string;
  blocks: Block[];
}

/** Past this Slack cuts a new message's text without telling; refusing makes the loss visible. */
const MAX_POSTED_TEXT = 40_000;
export const MAX_UPDATED_TEXT = 4000;

/** The text and blocks of a call, if Slack would take them. */
export function contentOf(args: Arguments, maxText: number = MAX_POSTED_TEXT): Content {
  const text = optionalString(args, 'text') ?? '';
  const problems = blockProblems(args.blocks ?? []);
  if (problems.length > 0) {
    throw new Refusal(problems.includes(BLOCKS_TOO_LONG) ? 'msg_blocks_too_long' : 'invalid_blocks', problems);
  }
  const blocks = (args.blocks ?? []) as Block[];
  if (text.trim() === '' && blocks.length === 0) throw new Refusal('no_text');
  if (text.length > maxText) throw new Refusal('msg_too_long');
  return { text, blocks };
}

export function optionalString(args: Arguments, name: string): string | undefined {
  const value = args[name];
  if (value === undefined || value === '') return undefined;
  if (typeof value !== 'string') throw new Refusal('invalid_arguments', [`${name} must be a string`]);
  return value;
}

export function requiredString(args: Arguments, name: string): string {
  const value = optionalString(args, name);
  if (value === undefined) throw new Refusal('invalid_arguments', [`missing required field: ${name}`]);
  return value;
}

/** Form-encoded calls carry booleans as text. */
export const isTrue = (value: unknown): boolean => value === true || value === 'true' || value === '1';
