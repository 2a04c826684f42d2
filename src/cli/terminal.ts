import { styleText } from 'node:util';
import { plainText, printable, type Text } from '../i18n/text.js';
import { blocksOf, type Answer, type Block } from '../report/answer.js';
import stringWidth from 'string-width';

const WIDEST_LABEL = 40;
const MARK_COLOURS = { good: 'green', bad: 'red', unsure: 'yellow', plain: 'cyan' } as const;

/** The command line itself is wrong. Exits with 2, where any other error exits with 1. */
export class UsageError extends Error {}

/** Turns answers into lines for a terminal. */
export class Terminal {
  constructor(private readonly hasColour = Boolean(process.stdout.isTTY && process.stdout.hasColors())) {}

  style(format: 'bold' | 'dim' | 'cyan' | 'red' | 'green' | 'yellow', text: string): string {
    return this.hasColour ? styleText(format, text, { validateStream: false }) : text;
  }

  text(text: Text): string {
    return text
      .map((span) =>
        'code' in span ? this.style('cyan', printable(span.code.replace(/\s+/g, ' '))) : printable(plainText([span])),
      )
      .join('');
  }

  blocks(blocks: readonly Block[]): string[] {
    return blocks.flatMap((block) => this.block(block));
  }

  /** `endings` are more lines for a part, by its id, and are printed as they are. */
  answer({ mark, title, headline, parts }: Answer, endings?: ReadonlyMap<string, string[]>): string {
    return [
      `${this.style(MARK_COLOURS[mark], '●')} ${this.style('bold', printable(plainText(title)))}`,
      this.text(headline),
      ...parts.flatMap((part) => [
        '',
        this.style('bold', this.text(part.title)),
        ...this.blocks(blocksOf(part)),
        ...(endings?.get(part.id) ?? []),
      ]),
    ].join('\n');
  }

  private block(block: Block): string[] {
    const indented = (text: string, format: 'dim' | 'green', margin = '    '): string[] =>
      printable(text)
        .split('\n')
        .map((line) => margin + this.style(format, line));
    switch (block.type) {
      case 'text': {
        const links = block.text.flatMap((span) => ('url' in span && typeof span.url === 'string' ? span.url : []));
        return [`  ${this.text(block.text)}`, ...links.flatMap((link) => indented(link, 'dim'))];
      }
      case 'aside':
        return [`  ${this.style('dim', printable(plainText(block.text)))}`];
      case 'quote':
        return [`  ${this.text(block.lead)}`, ...indented(block.quote, 'dim')];
      case 'code':
        // A here-document ends only at an unindented marker.
        return indented(block.code, 'green', block.code.includes("<<'EOF'") ? '' : '    ');
      case 'rows': {
        const labels = block.rows.map(({ label }) => this.text(label));
        const width = Math.min(WIDEST_LABEL, Math.max(...labels.map((label) => stringWidth(label))));
        return block.rows.map(
          ({ text }, at) =>
            `  ${labels[at]}${' '.repeat(Math.max(0, width - stringWidth(labels[at]!)))}  ${this.text(text)}`,
        );
      }
    }
  }
}
