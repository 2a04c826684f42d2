import { clip, formatUtc, printable, type Span, type Text } from '../../i18n/text.js';

const escape = (text: string): string => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

export const DATE_FORMAT = '{date_short_pretty} {time}';

/** Slack has no escape for a backtick, and one would end the code span. */
const withoutBackticks = (text: string): string => printable(text.replaceAll('`', 'ˋ'));

const literal = (text: string): string => escape(withoutBackticks(text));

/** For a `markdown` block, whose code knows no escapes. An invisible word joiner keeps `<` from opening a mention or link. */
export const fencedCode = (code: string): string =>
  `\`\`\`\n${withoutBackticks(code).replaceAll('<', '<\u2060')}\n\`\`\``;

export const codeBlock = (code: string): string => `\`\`\`\n${literal(code)}\n\`\`\``;

function markUp(span: Span): string {
  if ('words' in span) return span.url ? `<${escape(span.url)}|${escape(span.words)}>` : escape(span.words);
  if ('code' in span) return `\`${literal(span.code.replace(/\s+/g, ' '))}\``;
  if ('time' in span)
    return `<!date^${Math.floor(span.time / 1000)}^${DATE_FORMAT}${span.hasAge ? ', {ago}' : ''}|${formatUtc(span.time)}>`;
  if (/^[CGD]/.test(span.slackId)) return `<#${escape(span.slackId)}>`;
  return span.slackId.startsWith('S') ? `<!subteam^${escape(span.slackId)}>` : `<@${escape(span.slackId)}>`;
}

/** Cuts between spans, so that no marker is left open. */
export function mrkdwn(text: Text, longest = Infinity): string {
  let result = '';
  for (const span of text) {
    const piece = markUp(span);
    // Slack does not render a marker that touches a Chinese character or full-width punctuation.
    const touches = /`[\u2E80-\uFFEF]|[\u2E80-\uFFEF]`/.test(result.slice(-1) + piece.slice(0, 1));
    if (result.length + piece.length + 2 > longest) return `${result}…`;
    result += touches ? ` ${piece}` : piece;
  }
  return result;
}

/** The text that notifications and screen readers get. */
export const fallback = (text: Text): string =>
  mrkdwn(
    text.map((span) => ('code' in span ? { words: clip(span.code.replace(/[`*~\p{C}]/gu, ' '), 300) } : span)),
    2000,
  );
