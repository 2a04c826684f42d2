import { markdown } from '../i18n/markdown.js';
import { printable, type Text } from '../i18n/text.js';
import type { Answer, Block } from '../report/answer.js';

const MARKS = { good: '✅ ', bad: '❌ ', unsure: '⚠️ ', plain: '' };

/** Longer than any run of backticks in the text, so that the text cannot end it. */
const fenceFor = (text: string, least: number): string =>
  '`'.repeat(Math.max(least, ...(text.match(/`+/g) ?? []).map(({ length }) => length + 1)));

/** Nothing in a comment's code closes an issue, so its characters stay as they are and can be copied. */
function codeSpan(code: string): string {
  const [fence, gap] = [fenceFor(code, 1), code.includes('`') ? ' ' : ''];
  return `${fence}${gap}${printable(code).replace(/\s+/g, ' ')}${gap}${fence}`;
}

const inline = (text: Text): string =>
  markdown(
    text.map((span) => ('words' in span ? { words: printable(span.words) } : span)),
    codeSpan,
  );

const fenced = (code: string): string => [fenceFor(code, 3), printable(code), fenceFor(code, 3)].join('\n');

function blockText(block: Block): string {
  switch (block.type) {
    case 'text':
    case 'aside':
      return inline(block.text);
    case 'quote':
      return `${inline(block.lead)}\n\n${fenced(block.quote)}`;
    case 'code':
      return fenced(block.code);
    case 'rows':
      return block.rows.map(({ label, text }) => `- ${inline(label)}: ${inline(text)}`).join('\n');
  }
}

/** For a comment on a pull request, or a job's summary. */
export const asMarkdown = ({ mark, title, headline, parts }: Answer): string =>
  [
    `### ${MARKS[mark]}${inline(title)}`,
    inline(headline),
    ...parts.flatMap((part) => [`#### ${inline(part.title)}`, ...part.blocks.map(blockText)]),
  ].join('\n\n');
