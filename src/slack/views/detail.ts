import { LANGUAGES, type Language } from '../../i18n/language.js';
import { Translator } from '../../i18n/translator.js';
import type { FixReport, Report } from '../../report/report-shape.js';
import type { Offer } from '../../store/offer.js';
import { reportIn, type Thread } from '../../store/thread.js';
import { SNOOZES, type SnoozeLength } from '../buttons.js';
import {
  actions,
  BlockBudget,
  button,
  code,
  context,
  heading,
  LONGEST_SECTION,
  renderBlocks,
  type Message,
  type SlackBlock,
} from './blocks.js';
import { fallback, mrkdwn } from './mrkdwn.js';
import { offerBlocks } from './offer.js';
import { workloadRows } from './replies.js';

const DIVIDER: SlackBlock = { type: 'divider' };

export const languageButtons = (current: Language, threadId: string): ReturnType<typeof button>[] =>
  LANGUAGES.filter((language) => language !== current).map((language) =>
    button({ kind: 'language', threadId, language }, new Translator({ language }).plain('language.name')),
  );

function controls({ id, kind, phase, language, snooze }: Thread, translator: Translator): SlackBlock[] {
  const isOpen = phase === 'stuck' || phase === 'starting';
  const snoozes = (snooze ? [undefined] : (Object.keys(SNOOZES) as SnoozeLength[])).map((length) =>
    button({ kind: 'snooze', threadId: id, length }, translator.plain(`button.snooze-${length ?? 'off'}`)),
  );
  return [
    ...actions([
      ...languageButtons(language, id),
      ...(isOpen ? [button({ kind: 'recheck', threadId: id }, translator.plain('button.recheck'))] : []),
    ]),
    ...(phase === 'stuck' && kind !== 'question' ? actions(snoozes) : []),
  ];
}

/** Lays a report out in one message. When room runs short the explanation gives way, never part of a fix. */
export function reportBlocks(
  report: Report,
  translator: Translator,
  footer: SlackBlock[],
  underFix: (at: number) => SlackBlock[] = () => [],
): SlackBlock[] {
  const budget = new BlockBudget();
  const foot = budget.whole(footer);
  const why = [heading(translator.say('report.why')), ...renderBlocks(report.why)];
  const opening = budget.leading(why.slice(0, 2));
  const isShownWhole = ({ blocks }: FixReport): boolean =>
    blocks.every((block) => block.type !== 'text' || mrkdwn(block.text).length + 2 <= LONGEST_SECTION);
  const fixes = report.fixes.flatMap((fix, at) =>
    isShownWhole(fix)
      ? budget.whole([DIVIDER, heading(fix.title), ...renderBlocks(fix.blocks), ...code(fix.commands), ...underFix(at)])
      : [],
  );
  const part = (
    title: 'report.withheld' | 'report.advice' | 'report.advice-instead',
    blocks: SlackBlock[],
  ): SlackBlock[] => {
    const start =
      blocks.length > 0 ? budget.whole([DIVIDER, heading(translator.say(title)), ...blocks.slice(0, 1)]) : [];
    return start.length > 0 ? [...start, ...budget.leading(blocks.slice(1))] : [];
  };
  const withheld = part('report.withheld', renderBlocks(report.withheld));
  const evidence = budget.leading(why.slice(2));
  const advice = part(fixes.length > 0 ? 'report.advice-instead' : 'report.advice', renderBlocks(report.advice));
  return [...opening, ...evidence, ...fixes, ...withheld, ...advice, ...foot];
}

/** The first reply: the explanation, the fixes and the buttons. */
export function detailView(thread: Thread, offers: readonly Offer[], translator: Translator, now: number): Message {
  const report = reportIn(thread);
  const isLive = thread.phase === 'stuck';
  if (!report) {
    const budget = new BlockBudget();
    const foot = budget.whole(controls(thread, translator));
    const rows = budget.leading(workloadRows(thread.members, thread.counts.workloads, translator, isLive));
    return {
      text: fallback(translator.say('head.digest', { count: thread.counts.workloads })),
      blocks: [...rows, ...foot],
    };
  }
  const footer = [
    ...(thread.examinedPod && isLive ? [context(translator.say('detail.examined', { pod: thread.examinedPod }))] : []),
    ...(isLive ? [] : [context(translator.say('detail.past'))]),
    ...controls(thread, translator),
  ];
  const underFix = (at: number): SlackBlock[] => {
    const slot = thread.slots[at];
    const own = offers.filter(({ id }) => slot?.offers.some((offer) => offer.id === id));
    return slot ? offerBlocks(slot, own, translator, { isLive: isLive && !slot.withdrawn, now }) : [];
  };
  return { text: fallback(report.headline), blocks: reportBlocks(report, translator, footer, underFix) };
}
