import { subjectKey } from '../cluster/model/workload.js';
import { isStuck, type Forecast, type WorkloadForecast } from '../forecast/forecast.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import type { Text } from '../i18n/text.js';
import type { Translator } from '../i18n/translator.js';
import type { Cause } from '../kube-messages/wordings.js';
import type { Advice } from '../remedies/remedy.js';
import { moreBlocks, plainPart, type Answer, type Block, type Part } from './answer.js';
import { MOST_ROWS } from './list.js';
import { adviceBlocks } from './remedies.js';

const MARKS = { fits: 'good', stuck: 'bad', unsure: 'unsure' } as const;

/** A workload that would be stuck, with why. */
export interface Explained {
  /** Two of them no Pending pod can have. */
  causes: (Cause | 'disruption-budget' | 'rollout-held')[];
  /** The cause, in a sentence or two. */
  lead: (translator: Translator) => Text;
  /** The rest, and what to do. */
  parts: (translator: Translator) => (Part & { isBetterThanRoom?: boolean })[];
}

const sumOf = (workloads: readonly WorkloadForecast[], count: 'wanted' | 'scheduled'): number =>
  workloads.reduce((sum, workload) => sum + workload[count], 0);

/** What becomes of one workload that is stuck. */
function fateOf({ subject: workload, role, wanted, scheduled, troubles: [trouble] }: WorkloadForecast): Phrase {
  const values = { workload, scheduled, count: wanted };
  if (trouble!.kind === 'held') return phrase('forecast.fate.held', values);
  if (role !== 'applied') return phrase(`forecast.fate.${role}`, values);
  const old = trouble!.kind === 'unplaced' ? trouble!.oldPods : trouble!.kind === 'refused' ? trouble!.old.length : 0;
  return phrase(old > 0 ? 'forecast.fate.rollout' : 'forecast.fate.applied', { ...values, old });
}

function smoothSentence({ workloads, drained, warnings }: Forecast): Phrase {
  if (drained && workloads.length === 0) return phrase('forecast.smooth.empty-node');
  if (drained) return phrase(warnings.length > 0 ? 'forecast.smooth.drain-but' : 'forecast.smooth.drain');
  const applied = workloads.filter(({ role }) => role === 'applied');
  const values = { count: sumOf(applied, 'scheduled'), workloads: applied.map(({ subject }) => subject) };
  return phrase(values.count === 0 ? 'forecast.smooth.no-pods' : 'forecast.smooth.deploy', values);
}

function countRows({ workloads }: Forecast, translator: Translator): Block[] {
  const { sees } = translator.audience;
  const visible = workloads.filter(({ subject }) => sees?.(subject.namespace) ?? true);
  const rows = visible.slice(0, MOST_ROWS).map(({ subject, role, wanted, scheduled }) => ({
    label: translator.show(subject),
    text: translator.say(role === 'preempted' ? 'forecast.row.preempted' : 'forecast.row', {
      scheduled,
      count: wanted,
    }),
  }));
  return [
    ...(rows.length > 0 ? [{ type: 'rows', rows } as const] : []),
    ...moreBlocks('forecast.row.more', workloads.length - rows.length, translator),
  ];
}

/** `explained` has the stuck workloads that the audience may see. `room` says which nodes would help. */
export function forecastPage(
  forecast: Forecast,
  title: Phrase,
  explained: ReadonlyMap<WorkloadForecast, Explained>,
  room: Advice | undefined,
  translator: Translator,
): Answer {
  const { outcome, workloads, doubts, warnings, notes } = forecast;
  const stuck = workloads.filter(isStuck);
  const onlyOthersSuffer = !forecast.drained && stuck.length > 0 && stuck.every(({ role }) => role === 'preempted');
  const [first = stuck[0], ...others] = explained.keys();
  const sentences = (list: readonly Phrase[], type: 'text' | 'aside' = 'text'): Block[] =>
    list.map((says) => ({ type, text: translator.show(says) }));
  const part = (id: string, heading: Phrase, blocks: Block[]): Part[] =>
    plainPart(id, translator.show(heading), blocks);
  const say = (...list: Phrase[]): Text => translator.paragraph(list);
  const leadOf = (workload: WorkloadForecast): Text[] => [
    say(fateOf(workload)),
    explained.get(workload)?.lead(translator) ?? say(phrase('forecast.hidden-cause')),
  ];
  const verdict = phrase(`forecast.verdict.${outcome}`);
  const asItStands = phrase(first ? 'forecast.unsure.at-worst' : 'forecast.unsure.otherwise');
  const headline = [
    outcome === 'unsure' ? say(verdict, doubts[0]!, asItStands) : say(verdict),
    ...(onlyOthersSuffer ? [say(phrase('forecast.only-by-preempting'))] : []),
    ...(first ? leadOf(first) : [say(smoothSentence(forecast))]),
    ...(stuck.length > 1 ? [say(phrase('forecast.more-stuck', { count: stuck.length - 1 }))] : []),
  ];
  const remedies = (first && explained.get(first)?.parts(translator)) ?? [];
  const roomTitle = phrase(forecast.room?.isEnough ? 'forecast.part.room' : 'forecast.part.some-room');
  return {
    mark: MARKS[outcome],
    title: translator.show(title),
    headline: translator.join(headline, 'join.sentences'),
    parts: [
      ...remedies.filter(({ isBetterThanRoom }) => isBetterThanRoom),
      ...part('room', roomTitle, room ? adviceBlocks(room, translator) : []),
      ...remedies.filter(({ isBetterThanRoom }) => !isBetterThanRoom),
      ...others.flatMap((workload) => [
        ...part(subjectKey(workload.subject), phrase('forecast.part.also'), [
          { type: 'text', text: translator.join(leadOf(workload), 'join.sentences') },
        ]),
        ...explained.get(workload)!.parts(translator).slice(0, 1),
      ]),
      ...part('warnings', phrase('forecast.part.warnings'), sentences(warnings)),
      ...part('doubts', phrase('forecast.part.doubts'), sentences(doubts.slice(1))),
      ...part('pods', phrase('forecast.part.pods'), [...countRows(forecast, translator), ...sentences(notes, 'aside')]),
    ],
  };
}
