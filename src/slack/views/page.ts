import type { types } from '@slack/bolt';
import { joinText, type Text } from '../../i18n/text.js';
import type { Translator } from '../../i18n/translator.js';
import type { Answer, Block, Part } from '../../report/answer.js';
import {
  actions,
  BlockBudget,
  button,
  context,
  heading,
  message,
  renderBlocks,
  richOrPlain,
  section,
  withIcon,
  type Message,
  type SlackBlock,
} from './blocks.js';
import { languageButtons } from './detail.js';
import { WAITING } from './head.js';
import { fallback } from './mrkdwn.js';
import { tableBlock } from './table.js';

const ICONS = { good: '✅', bad: '🔴', unsure: '🟡', plain: '📊' };

const titleOf = ({ mark, severity, title }: Answer): Text =>
  withIcon(severity ? WAITING[severity] : ICONS[mark], title);

const summaryOf = (page: Answer): Text => joinText([titleOf(page), page.headline], '\n');

/** A block for each row would fill a phone's screen with gaps. */
function compact(block: Block): Block {
  if (block.type !== 'rows') return block;
  const lines = block.rows.map(({ label, text }) => joinText([label, text], '  '));
  return { type: 'text', text: joinText(lines, '\n') };
}

const partBlocks = ({ title, blocks }: Pick<Part, 'title' | 'blocks'>, ...opening: SlackBlock[]): SlackBlock[] => [
  heading(title),
  ...opening,
  ...renderBlocks(blocks.map(compact)),
];

/** The blocks of each part, with the table in place of what it repeats. */
function tabledParts({ parts, table }: Answer): SlackBlock[][] {
  const shown = table && tableBlock(table);
  if (!shown) return [];
  const own = parts.some(({ id }) => id === table.partId) ? [] : [{ id: table.partId, title: table.title, blocks: [] }];
  return [...own, ...parts].map(({ id, title, blocks }) =>
    partBlocks(
      { title, blocks: blocks.filter(({ isInTable }) => !isInTable) },
      ...(id === table.partId ? [shown] : []),
    ),
  );
}

/** Only the last of an answer's messages is given its `id`. It has buttons for a page that is `heldBack`, and for the other language. */
const ownButtons = (id: string, translator: Translator, heldBack?: Answer): types.Button[] => [
  ...(heldBack?.button ? [button({ kind: 'details', threadId: id, isOpen: true }, heldBack.button)] : []),
  ...languageButtons(translator.audience.language, id),
];

export const pageHeadView = (
  pages: readonly Answer[],
  user: string,
  translator: Translator,
  id?: string,
  heldBack?: Answer,
): Message =>
  message(summaryOf(pages[0]!), [
    ...pages.map((page) => section(summaryOf(page))),
    context(translator.say('page.by', { user: { slackId: user } })),
    ...actions(id ? ownButtons(id, translator, heldBack) : []),
  ]);

/** `lead` is how much the messages above have left to say. */
export function pageView(
  page: Answer,
  lead: 'summary' | 'title' | 'nothing',
  translator: Translator,
  id?: string,
  heldBack?: Answer,
): Message {
  const next = (page.next ?? []).map(({ label, ask, url }, position) =>
    button(ask ? { kind: 'ask', text: ask } : { kind: 'link' }, label, { position, url }),
  );
  const footer = actions([...next, ...(id ? ownButtons(id, translator, heldBack) : [])]);
  const summary = section(summaryOf(page));
  const opening = lead === 'nothing' ? [] : [lead === 'title' ? section(titleOf(page)) : summary];
  const layOut = (isRich: boolean): SlackBlock[] => {
    const budget = new BlockBudget();
    const [foot, top] = [budget.whole(footer), budget.whole(opening)];
    const parts = isRich ? tabledParts(page) : page.parts.map((part) => partBlocks(part));
    const body = [...top, ...parts.flatMap((blocks) => budget.whole(blocks)), ...foot];
    return body.length > 0 ? body : [summary];
  };
  return { text: fallback(summaryOf(page)), ...richOrPlain(layOut) };
}
