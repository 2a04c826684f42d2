import type { types } from '@slack/bolt';
import type { Phrase } from '../../i18n/phrase.js';
import { clip, joinText, type Text } from '../../i18n/text.js';
import type { Translator } from '../../i18n/translator.js';
import type { Block } from '../../report/answer.js';
import { encodeButton, type Button, type MenuName } from '../buttons.js';
import { codeBlock, fallback, fencedCode, mrkdwn } from './mrkdwn.js';

export type SlackBlock = types.KnownBlock;

export interface Message {
  text: string;
  blocks: SlackBlock[];
  /** What is sent in their place if Slack refuses a table or a `markdown` block among them. */
  plainBlocks?: SlackBlock[];
}

export const LONGEST_SECTION = 3000;
const MOST_BLOCKS = 50;
/** Slack documents no limit for a whole message, but has been seen to refuse about 13,000 characters. */
const LONGEST_MESSAGE = 12_000;
const SHORT_PARAGRAPHS = 500;

/** `verbatim` stops a bare `@here` or address in the text from becoming a mention or a link. */
const markup = (text: string): types.MrkdwnElement => ({ type: 'mrkdwn', text, verbatim: true });

export const plain = (text: string, longest: number): types.PlainTextElement => ({
  type: 'plain_text',
  text: clip(text, longest),
  emoji: false,
});

export const section = (text: Text, accessory?: types.Button): SlackBlock => ({
  type: 'section',
  text: markup(mrkdwn(text, LONGEST_SECTION)),
  ...(accessory && { accessory }),
});

export const heading = (text: Text): SlackBlock => ({
  type: 'section',
  text: markup(`*${mrkdwn(text, LONGEST_SECTION - 2)}*`),
});

export const context = (text: Text): SlackBlock => ({
  type: 'context',
  elements: [markup(mrkdwn(text, LONGEST_SECTION))],
});

export const actions = (elements: types.ActionsBlockElement[]): SlackBlock[] =>
  elements.length > 0 ? [{ type: 'actions', elements }] : [];

export function button(
  meaning: Button,
  label: string,
  { position, ...look }: { position?: number } & Pick<types.Button, 'style' | 'confirm' | 'url'> = {},
): types.Button {
  const { action, value } = encodeButton(meaning, position);
  return { type: 'button', action_id: action, text: plain(label, 75), value, ...look };
}

/** A drop-down whose options are buttons of one kind. */
export function menu(
  name: MenuName,
  placeholder: string,
  options: readonly { meaning: Button; label: string }[],
): types.StaticSelect {
  return {
    type: 'static_select',
    action_id: encodeButton(options[0]!.meaning, name).action,
    placeholder: plain(placeholder, 150),
    options: options.map(({ meaning, label }) => ({
      text: plain(label, 75),
      value: encodeButton(meaning, name).value,
    })),
  };
}

export const withIcon = (icon: string, text: Text): Text => [{ words: `${icon} ` }, ...text];

/** Half a command is worse than none, so code that is too long is left out. */
export function code(text: string): SlackBlock[] {
  const block = codeBlock(text);
  return !text || block.length > LONGEST_SECTION ? [] : [{ type: 'section', text: markup(block) }];
}

/** Like `code`, with a `markdown` block for what a section cannot hold. The message's budget keeps that within its limit. */
export function longCode(text: string): SlackBlock[] {
  const short = code(text);
  return short.length > 0 || !text ? short : [{ type: 'markdown', text: fencedCode(text) }];
}

export function quote(lead: Text, quoted: string): SlackBlock {
  const words = mrkdwn(lead, 1000);
  // Escaping can make a character five.
  const fits = words.length + codeBlock(quoted).length < LONGEST_SECTION;
  return { type: 'section', text: markup(`${words}\n${codeBlock(fits ? quoted : clip(quoted, 390))}`) };
}

/** Names the cluster, where there are others that it could be taken for. */
export function clusterLine(translator: Translator): SlackBlock[] {
  const { namedCluster: cluster } = translator.audience;
  return cluster ? [context(translator.say('fact.cluster', { cluster }))] : [];
}

function render(block: Block, showCode: typeof code): SlackBlock[] {
  switch (block.type) {
    case 'text':
      return [section(block.text)];
    case 'aside':
      return [context(block.text)];
    case 'rows':
      return block.rows.map(({ label, text }) => section([...label, { words: ' — ' }, ...text]));
    case 'code':
      return showCode(block.code);
    case 'quote':
      return [quote(block.lead, block.quote)];
  }
}

/** Short paragraphs share a section, which reads better on a phone. */
export function renderBlocks(blocks: readonly Block[], showCode = code): SlackBlock[] {
  const merged: Block[] = [];
  for (const block of blocks) {
    const last = merged.at(-1);
    const together =
      last?.type === 'text' && block.type === 'text' ? joinText([last.text, block.text], '\n') : undefined;
    if (together && mrkdwn(together).length <= SHORT_PARAGRAPHS) merged.splice(-1, 1, { type: 'text', text: together });
    else merged.push(block);
  }
  return merged.flatMap((block) => render(block, showCode));
}

export function charactersIn(blocks: readonly SlackBlock[]): number {
  let characters = 0;
  JSON.stringify(blocks, (key, value: unknown) => {
    if (key === 'text' && typeof value === 'string') characters += value.length;
    return value;
  });
  return characters;
}

/** Lays a message out with a table or a `markdown` block, if it has room for one, and again without. */
export function richOrPlain(layOut: (isRich: boolean) => SlackBlock[]): Omit<Message, 'text'> {
  const [blocks, plainBlocks] = [layOut(true), layOut(false)];
  const isRich = blocks.some(({ type }) => type === 'table' || type === 'markdown');
  return isRich ? { blocks, plainBlocks } : { blocks: plainBlocks };
}

/** Hands out one message's blocks and characters. Ask first for what matters most. */
export class BlockBudget {
  private blocks = MOST_BLOCKS;
  private characters = LONGEST_MESSAGE;

  /** All of the blocks, or none. */
  whole(blocks: SlackBlock[]): SlackBlock[] {
    const characters = charactersIn(blocks);
    if (blocks.length > this.blocks || characters > this.characters) return [];
    this.blocks -= blocks.length;
    this.characters -= characters;
    return blocks;
  }

  /** Returns as many blocks from the start as fit. */
  leading(blocks: SlackBlock[]): SlackBlock[] {
    const firstLeftOut = blocks.findIndex((block) => this.whole([block]).length === 0);
    return firstLeftOut < 0 ? blocks : blocks.slice(0, firstLeftOut);
  }
}

/** If room runs short, the last of the blocks give way and the footer stays. */
export function message(summary: Text, blocks: SlackBlock[] = [section(summary)], footer: SlackBlock[] = []): Message {
  const budget = new BlockBudget();
  const foot = budget.whole(footer);
  return { text: fallback(summary), blocks: [...budget.leading(blocks), ...foot] };
}

/** A message whose first block is also what its notification says. */
export const ledBy = (summary: Text, ...rest: SlackBlock[]): Message => message(summary, [section(summary), ...rest]);

/** A notification shows the text alone, without the thread around it. */
export const withClusterInNotification = (view: Message, cluster: string | undefined): Message =>
  cluster ? { ...view, text: `${fallback([{ code: cluster }])} · ${view.text}` } : view;

export const note = (translator: Translator, ...sentences: Phrase[]): Message =>
  message(translator.paragraph(sentences));
