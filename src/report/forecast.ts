import { subjectKey, type Subject } from '../cluster/model/workload.js';
import { isNonEmpty, sumBy, type NonEmpty } from '../common/collections.js';
import { isStuck, type Forecast, type WorkloadForecast } from '../forecast/forecast.js';
import { phrase, type Key, type Phrase, type Values } from '../i18n/phrase.js';
import type { Text } from '../i18n/text.js';
import type { Translator } from '../i18n/translator.js';
import type { Cause } from '../kube-messages/wordings.js';
import type { Advice } from '../remedies/remedy.js';
import {
  linesOf,
  MARKS,
  moreBlocks,
  plainPart,
  type Answer,
  type Block,
  type Part,
  type AnswerTable,
} from './answer.js';
import { scaleUpVerdict } from './growth.js';
import { MOST_ROWS } from './list.js';
import { adviceBlocks } from './remedies.js';

/** A workload that would be stuck, with why. */
export interface Explained {
  /** Two of them no Pending pod can have. */
  causes: (Cause | 'disruption-budget' | 'rollout-held')[];
  /** Equal for workloads that have one cause, though their figures differ. Without it, their leads must be equal. */
  likeness?: string;
  /** The request that no node is large enough for. */
  excess?: bigint;
  /** The cause, in a sentence or two. */
  lead: (translator: Translator) => Text;
  /** The rest, and what to do. */
  parts: (translator: Translator) => (Part & { isBetterThanRoom?: boolean; addsNodes?: boolean; isForOne?: boolean })[];
}

/** What becomes of one workload that is stuck. */
function fateOf({ subject: workload, role, wanted, scheduled, limitedBy, troubles }: WorkloadForecast): Phrase {
  const trouble = troubles[0]!;
  const values = { workload, scheduled, count: wanted };
  const isOnDownNode = role === 'evicted' && trouble.kind === 'waits' && trouble.downNode;
  if (trouble.kind === 'held' || isOnDownNode) return phrase('forecast.fate.held', values);
  if (limitedBy) return phrase('forecast.fate.limited', values);
  if (role !== 'applied') return phrase(`forecast.fate.${role}`, values);
  const old = trouble.kind === 'unplaced' ? trouble.oldPods : trouble.kind === 'refused' ? trouble.old.length : 0;
  if (old > 0) return phrase('forecast.fate.rollout', { ...values, old });
  // A StatefulSet's pods outside its new ordinals count as scheduled, and stay.
  return phrase(scheduled < wanted ? 'forecast.fate.applied' : 'forecast.fate.unfinished', values);
}

/** A headline names no more workloads than this. */
export const MOST_NAMED = 3;

const subjectsIn = (workloads: readonly WorkloadForecast[]): Subject[] => workloads.map(({ subject }) => subject);

function smoothSentence({ workloads, drained, warnings }: Forecast): Phrase {
  if (drained && workloads.length === 0) return phrase('forecast.smooth.empty-node');
  if (drained) return phrase(warnings.length > 0 ? 'forecast.smooth.drain-but' : 'forecast.smooth.drain');
  const applied = workloads.filter(({ role }) => role === 'applied');
  const count = sumBy(applied, ({ scheduled }) => scheduled);
  if (count === 0) return phrase('forecast.smooth.no-pods');
  return applied.length > MOST_NAMED
    ? phrase('forecast.smooth.many', { count, workloads: applied.length })
    : phrase('forecast.smooth.deploy', { count, workloads: subjectsIn(applied) });
}

function resultOf(
  workload: WorkloadForecast,
  { scaleUp }: Forecast,
): 'waits' | 'held' | 'none' | 'stuck' | 'may-stick' | 'preempted' | 'fits' {
  if (scaleUp && (isStuck(workload) || workload.mayStick)) return 'waits';
  if (workload.troubles[0]?.kind === 'held') return 'held';
  if (isStuck(workload)) return workload.scheduled === 0 ? 'none' : 'stuck';
  if (workload.mayStick) return 'may-stick';
  return workload.role === 'preempted' ? 'preempted' : 'fits';
}

/** If any workload is in trouble, the others are only counted. A single one has been spoken of already. */
function countsOf(forecast: Forecast, translator: Translator): { blocks: Block[]; table?: AnswerTable } {
  const { workloads, outcome, scaleUp } = forecast;
  if (workloads.length === 1 && !scaleUp && (outcome !== 'unsure' || isStuck(workloads[0]!))) return { blocks: [] };
  const { sees } = translator.audience;
  const troubled = [...workloads.filter(isStuck), ...workloads.filter(({ mayStick }) => mayStick)];
  const listed = troubled.length > 0 ? troubled : workloads;
  const visible = listed.filter(({ subject }) => sees?.(subject.namespace) ?? true);
  const shown = visible.slice(0, MOST_ROWS).map((one) => ({
    label: translator.show(one.subject),
    result: resultOf(one, forecast),
    values: { scheduled: one.scheduled, count: one.wanted },
  }));
  const rest = [
    ...moreBlocks('forecast.row.more', listed.length - shown.length, translator),
    ...moreBlocks('forecast.row.rest', workloads.length - listed.length, translator),
  ];
  if (shown.length === 0) return { blocks: rest };
  const rows = shown.map(({ label, result, values }) => ({
    label,
    text: translator.say(`forecast.row.${result}`, values),
  }));
  const table = {
    partId: 'pods',
    title: translator.say('forecast.part.counts'),
    head: (['table.workload', 'forecast.table.scheduled', 'forecast.table.result'] as const).map((key) =>
      translator.say(key),
    ),
    rows: shown.map(({ label, result, values }) => [
      label,
      translator.say('forecast.table.count', values),
      translator.say(`forecast.result.${result}`),
    ]),
  };
  return { blocks: [{ type: 'rows', rows, isInTable: true }, ...rest], table };
}

/** `explained` has stuck workloads that the audience may see, by their cause. `room` says which nodes would help. */
export function forecastPage(
  forecast: Forecast,
  title: Phrase,
  explained: ReadonlyMap<NonEmpty<WorkloadForecast>, Explained>,
  room: Advice | undefined,
  translator: Translator,
): Answer {
  const { outcome, workloads, doubts, warnings, notes, scaleUp } = forecast;
  const stuck = scaleUp ? [] : workloads.filter(isStuck);
  const onlyOthersSuffer = !forecast.drained && stuck.length > 0 && stuck.every(({ role }) => role === 'preempted');
  const [first = isNonEmpty(stuck) ? stuck : undefined, ...others] = explained.keys();
  const part = (id: string, heading: Phrase, blocks: Block[]): Part[] =>
    plainPart(id, translator.show(heading), blocks);
  const named = (some: readonly WorkloadForecast[]): Values => ({
    workloads: { spans: translator.list(subjectsIn(some), MOST_NAMED) },
    count: some.length,
  });
  const causeOf = (alike: NonEmpty<WorkloadForecast>): Text =>
    translator.sentences(
      ...(onlyOthersSuffer && alike === first ? [translator.say('forecast.only-by-preempting')] : []),
      translator.show(fateOf(alike[0])),
      explained.get(alike)?.lead(translator) ?? translator.say('forecast.hidden-cause'),
      ...(alike.length > 1 ? [translator.say('forecast.fate.likewise', named(alike.slice(1)))] : []),
    );
  const causePart = (alike: NonEmpty<WorkloadForecast>, heading: Key): Part[] =>
    part(subjectKey(alike[0].subject), phrase(heading), [{ type: 'text', text: causeOf(alike) }]);
  const isCauseInHeadline = outcome === 'stuck' && stuck.length === 1;
  const lead = {
    fits: () => [phrase('forecast.verdict.fits'), smoothSentence(forecast)],
    stuck: () => [
      phrase('forecast.verdict.stuck'),
      isCauseInHeadline ? { spans: causeOf(first!) } : phrase('forecast.lead.stuck', named(stuck)),
      ...(workloads.some(({ mayStick }) => mayStick) ? [phrase('forecast.lead.or-more')] : []),
    ],
    unsure: () =>
      scaleUp && !doubts[0]
        ? scaleUpVerdict(scaleUp)
        : [first ? phrase('forecast.lead.may-stick', named(stuck)) : phrase('forecast.verdict.unsure'), doubts[0]!],
  }[outcome]();
  const unexplained = stuck.length - [first ?? [], ...others].flat().length;
  const remediesOf = (alike: NonEmpty<WorkloadForecast>): ReturnType<Explained['parts']> => {
    // The first remedies come before their cause, which would have said whose they are.
    const isAmongOthers = (alike === first ? stuck : alike).length > 1;
    const whose = phrase('forecast.only-for', { workload: alike[0].subject });
    const parts = explained.get(alike)?.parts(translator) ?? [];
    return parts.map((one) =>
      one.isForOne && isAmongOthers ? { ...one, title: translator.facts({ spans: one.title }, whose) } : one,
    );
  };
  const remedies = first ? remediesOf(first) : [];
  const showsRoom = scaleUp
    ? scaleUp.why === 'autoscaler-unseen' || scaleUp.full
    : !remedies.some(({ addsNodes }) => addsNodes);
  const roomTitle = phrase(forecast.room?.isEnough ? 'forecast.part.room' : 'forecast.part.some-room');
  const counts = countsOf(forecast, translator);
  const otherDoubts = [...(scaleUp && doubts[0] ? scaleUpVerdict(scaleUp, false) : []), ...doubts.slice(1)];
  return {
    mark: MARKS[outcome],
    title: translator.show(title),
    headline: translator.sentences(...lead.map((says) => translator.show(says))),
    parts: [
      ...remedies.filter(({ isBetterThanRoom }) => isBetterThanRoom),
      ...part('room', roomTitle, room && showsRoom ? adviceBlocks(room, translator) : []),
      ...remedies.filter(({ isBetterThanRoom }) => !isBetterThanRoom),
      ...(first && !isCauseInHeadline
        ? causePart(first, `forecast.part.${outcome === 'stuck' ? 'why' : 'worst'}`)
        : []),
      ...others.flatMap((alike) => [...causePart(alike, 'forecast.part.also'), ...remediesOf(alike).slice(0, 1)]),
      ...part('unexplained', phrase('forecast.part.also'), moreBlocks('forecast.unexplained', unexplained, translator)),
      ...part('warnings', phrase('forecast.part.warnings'), linesOf(warnings, translator)),
      ...part('doubts', phrase('forecast.part.doubts'), linesOf(otherDoubts, translator)),
      ...part('notes', phrase('forecast.part.notes'), linesOf(notes, translator)),
      ...part('pods', phrase('forecast.part.counts'), counts.blocks),
    ],
    table: counts.table,
  };
}
