import { unique } from '../../common/collections.js';
import type { Text } from '../../i18n/text.js';
import { Translator } from '../../i18n/translator.js';
import {
  remediesIn,
  type Block,
  type FixReport,
  type RemedyReport,
  type Report,
  type SuggestionReport,
} from '../../report/report-shape.js';
import { BlockBudget, code, context, heading, LONGEST_SECTION, renderBlocks, type SlackBlock } from './blocks.js';
import type { UnderSuggestion } from './git-offer.js';
import { mrkdwn } from './mrkdwn.js';

const DIVIDER: SlackBlock = { type: 'divider' };

export interface ReportLayout {
  /** Everything, in place of what fits a phone's screen. */
  isFull: boolean;
  footer: SlackBlock[];
  /** What stands under a fix, and whether that includes a way to apply it other than by its commands. */
  underFix?: (at: number) => { blocks: SlackBlock[]; needsCommands: boolean };
  /** By its place among the remedies. */
  underSuggestion?: (at: number) => UnderSuggestion | undefined;
}

/** The best, and the best that has a button if that is another. A last resort is left for Details. */
function bestOf(report: Report, { underFix, underSuggestion }: ReportLayout): RemedyReport[] {
  const remedies = remediesIn(report);
  const isUsualFix = (remedy: RemedyReport): boolean => 'fix' in remedy && !report.fixes[remedy.fix]!.isDetail;
  const hasButton = (remedy: RemedyReport, at: number): boolean =>
    'fix' in remedy
      ? isUsualFix(remedy) && underFix?.(remedy.fix).needsCommands === false
      : underSuggestion?.(at)?.hasDiff === true;
  const withButton = remedies.find(hasButton) ?? remedies.find(isUsualFix);
  return unique([...remedies.slice(0, 1), ...(withButton ? [withButton] : [])]);
}

const isManifest = (block: Block): boolean =>
  block.isAboutYaml ?? (block.type === 'code' && !block.code.startsWith('kubectl '));

const isShownWhole = ({ blocks }: FixReport): boolean =>
  blocks.every((block) =>
    block.type === 'code'
      ? code(block.code).length > 0
      : block.type !== 'text' || mrkdwn(block.text).length + 2 <= LONGEST_SECTION,
  );

/** Lays a report out in one message. When room runs short the explanation gives way, never part of a fix. */
export function reportBlocks(report: Report, translator: Translator, layout: ReportLayout): SlackBlock[] {
  const { isFull, footer, underFix, underSuggestion } = layout;
  const budget = new BlockBudget();
  const render = (blocks: readonly Block[]): SlackBlock[] =>
    renderBlocks(blocks.filter(({ isDetail }) => isFull || !isDetail));
  const part = (title: Text, blocks: SlackBlock[]): SlackBlock[] => {
    const start =
      blocks.length > 0 ? budget.whole([...(isFull ? [DIVIDER, heading(title)] : []), ...blocks.slice(0, 1)]) : [];
    return start.length > 0 ? [...start, ...budget.leading(blocks.slice(1))] : [];
  };
  const fixBlocks = (at: number): SlackBlock[] => {
    const fix = report.fixes[at]!;
    const { blocks = [], needsCommands = true } = underFix?.(at) ?? {};
    const commands = isFull || needsCommands ? code(fix.commands) : [];
    return isShownWhole(fix) ? budget.whole([heading(fix.title), ...render(fix.blocks), ...commands, ...blocks]) : [];
  };
  const all = remediesIn(report);
  const under = new Map(all.map((remedy, at) => [remedy, underSuggestion?.(at)]));
  const suggestionBlocks = (suggestion: SuggestionReport): SlackBlock[] => {
    const { title } = suggestion;
    const { blocks: inGit = [], hasDiff } = under.get(suggestion) ?? {};
    const blocks = suggestion.blocks.filter((block) => !(hasDiff && isManifest(block)));
    const codes = blocks.filter(({ type }) => type === 'code');
    const hidesAllCode = !isFull && codes.length > 0 && codes.every(({ isDetail }) => isDetail);
    return budget.whole([
      heading(title),
      ...render(blocks),
      ...(hidesAllCode ? [context(translator.say('detail.code-in-details'))] : []),
      ...inGit,
    ]);
  };

  const foot = budget.whole(footer);
  const shown = isFull ? all : bestOf(report, layout);
  const fixes = new Map(shown.map((remedy) => [remedy, 'fix' in remedy ? fixBlocks(remedy.fix) : []]));
  const remedies = shown.flatMap((remedy) => ('fix' in remedy ? fixes.get(remedy)! : suggestionBlocks(remedy)));
  const withheld = part(translator.say('report.withheld'), render(report.withheld));
  const why = part(translator.say('report.why'), render(report.why));
  const advice = part(translator.say('report.advice'), render(report.advice));
  const body = isFull ? [...remedies, ...withheld, ...why, ...advice] : [...why, ...remedies, ...withheld, ...advice];
  return [...(body[0] === DIVIDER ? body.slice(1) : body), ...foot];
}
