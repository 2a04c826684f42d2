import { controlsOf } from '../../sandbox/slack/reading.js';

function outlineOfControl({ label, options, confirm }: ReturnType<typeof controlsOf>[number]) {
  const choices = options ? ` ▾ ${options.map((option) => option.label).join(' | ')}` : '';
  return `[${label}${choices}]${confirm ? ` (asks: ${confirm.title.text} ${confirm.text.text})` : ''}`;
}

function outlineOfBlock(block: any): string {
  if (block.type === 'divider') return '──';
  if (block.type === 'input') return `${block.label.text} ____ ${block.hint.text}`;
  if (block.type === 'context') return `(small) ${block.elements.map(({ text }: any) => text).join(' ')}`;
  return [block.text?.text, ...controlsOf({ blocks: [block] }).map(outlineOfControl)].filter(Boolean).join(' ');
}

/** A Slack message or form as lines that a person can review. */
export const outlineOf = ({ blocks }: { blocks: unknown[] }) => blocks.map(outlineOfBlock).join('\n');
