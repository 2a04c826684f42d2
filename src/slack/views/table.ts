import type { types } from '@slack/bolt';
import { formatUtc, printable, type Span, type Text } from '../../i18n/text.js';
import type { AnswerTable } from '../../report/answer.js';
import { charactersIn, type SlackBlock } from './blocks.js';
import { DATE_FORMAT } from './mrkdwn.js';

const MOST = { rows: 100, columns: 20, characters: 10_000 };

/** Slack reads no markup in these elements, so nothing is escaped. */
function elementOf(span: Span): types.RichTextElement {
  if ('code' in span) return { type: 'text', text: printable(span.code.replace(/\s+/g, ' ')) };
  if ('slackId' in span) return { type: 'user', user_id: span.slackId };
  if ('time' in span)
    return {
      type: 'date',
      timestamp: Math.floor(span.time / 1000),
      format: DATE_FORMAT,
      fallback: formatUtc(span.time),
    };
  return span.url ? { type: 'link', url: span.url, text: span.words } : { type: 'text', text: span.words };
}

/** Slack refuses an empty cell, and an empty piece of one. */
function cellOf(text: Text): types.RichTextBlock {
  const pieces = text.map(elementOf).filter((element) => element.type !== 'text' || element.text !== '');
  const elements = pieces.length > 0 ? pieces : [elementOf({ words: '–' })];
  return { type: 'rich_text', elements: [{ type: 'rich_text_section', elements }] };
}

/** None if it is beyond Slack's limits. Every column wraps, since a phone would otherwise cut its names. */
export function tableBlock({ head, rows }: AnswerTable): SlackBlock | undefined {
  const block: types.TableBlock = {
    type: 'table',
    column_settings: head.map(() => ({ is_wrapped: true })),
    rows: [head, ...rows].map((row) => row.map(cellOf)),
  };
  const fits = block.rows.length <= MOST.rows && head.length <= MOST.columns;
  return fits && charactersIn([block]) <= MOST.characters ? block : undefined;
}
