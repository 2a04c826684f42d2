import { styleText } from 'node:util';
import stringWidth from 'string-width';
import { plainText, type Text } from '../i18n/text.js';
import type { Translator } from '../i18n/translator.js';
import type { Page } from '../report/page.js';
import { remediesIn, type Block, type Report } from '../report/report-shape.js';

const WIDEST_LABEL = 40;
const MARK_COLOURS = { good: 'green', bad: 'red', unsure: 'yellow', plain: 'cyan' } as const;

/** Control characters in the cluster's text must not move the cursor or retitle the window. */
export const printable = (text: string): string => text.replace(/[^\P{C}\n\t]/gu, '�');

/** Turns reports into lines for a terminal. */
export class Terminal {
  constructor(private readonly hasColour: boolean) {}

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

  page({ mark, title, headline, parts }: Page): string {
    return [
      `${this.style(MARK_COLOURS[mark], '●')} ${this.style('bold', printable(plainText(title)))}`,
      this.text(headline),
      ...parts.flatMap((part) => ['', this.style('bold', this.text(part.title)), ...this.blocks(part.blocks)]),
    ].join('\n');
  }

  /** `endings` are more lines for each remedy, printed as they are. */
  report(title: Text, report: Report, translator: Translator, endings: readonly string[][] = []): string {
    const part = (heading: Text, blocks: readonly Block[]): string[] =>
      blocks.length > 0 ? ['', this.style('bold', this.text(heading)), ...this.blocks(blocks)] : [];
    return [
      `${this.style('red', '●')} ${this.style('bold', printable(plainText(title)))}`,
      this.text(report.headline),
      ...remediesIn(report).flatMap((remedy, at) => {
        if (!('fix' in remedy)) return [...part(remedy.title, remedy.blocks), ...(endings[at] ?? [])];
        const { title: heading, blocks, commands } = report.fixes[remedy.fix]!;
        return part(heading, [...blocks, { type: 'code', code: commands }]);
      }),
      ...part(translator.say('report.withheld'), report.withheld),
      ...part(translator.say('report.why'), report.why),
      ...part(translator.say('report.advice'), report.advice),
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
