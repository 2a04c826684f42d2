import { subjectKey, type Subject } from '../../cluster/model/workload.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { joinText, type Text } from '../../i18n/text.js';
import type { Voice } from '../../i18n/translator.js';
import { stepSentence } from '../../report/fixes.js';
import type { AuditEntry } from '../../store/audit-entry.js';
import type { Member } from '../../store/incident.js';
import { button, context, heading, message, section, type Message, type SlackBlock } from './blocks.js';
import { mentions } from './offer.js';

export const MOST_ROWS = 15;

export interface Row extends Member {
  waiting?: number;
  starting?: boolean;
}

export const explainButton = (subject: Subject, at: number, voice: Voice): ReturnType<typeof button> =>
  button(`explain_${at}`, voice.plain('button.explain'), `${voice.audience.language} ${subjectKey(subject)}`);

/** A line for each workload, with a button that asks about it. */
export function workloadRows(rows: readonly Row[], total: number, voice: Voice, withButtons = true): SlackBlock[] {
  const shown = rows.slice(0, MOST_ROWS).map(({ subject, cause, waiting, starting }, at) => {
    const facts = [
      voice.show(subject),
      voice.show({ plain: subject.kind.replace(/\W/g, '').slice(0, 63) }),
      ...(waiting ? [voice.say('fact.pods', { count: waiting })] : []),
      ...(cause ? [voice.say(starting ? 'fact.starting' : `cause.${cause}`)] : []),
    ];
    return section(joinText(facts, ' · '), withButtons ? explainButton(subject, at, voice) : undefined);
  });
  return [
    ...shown,
    ...(total > shown.length ? [context(voice.say('reply.more-workloads', { count: total - shown.length }))] : []),
  ];
}

/** A private answer: some lines, then workloads to pick from. */
export function pickerView(lines: readonly Text[], rows: readonly Row[], total: number, voice: Voice): Message {
  const summary = joinText(lines, '\n');
  return message(summary, [section(summary), ...workloadRows(rows, total, voice)]);
}

export function helpView(voice: Voice, command: string, cluster: string): Message {
  const usages = [
    ['', 'help.list'],
    [' mongo-express', 'help.explain'],
    [' deploy/api -n shop', 'help.narrow'],
    [' api --lang zh', 'help.language'],
    [' lang zh', 'help.channel-language'],
    [' paste', 'help.paste'],
    [' history', 'help.history'],
  ] as const;
  const intro = voice.say('help.intro', { cluster });
  const lines = usages.map(([example, key]) => voice.say(key, { usage: command + example }));
  return message(intro, [section(intro), section(joinText(lines, '\n')), context(voice.say('help.more'))]);
}

function auditLine({ at, event, users, subject, steps }: AuditEntry, voice: Voice): Text {
  const what: Phrase = phrase(`audit.${event as Exclude<typeof event, `${string}ing`>}`, {
    users: mentions(users),
    subject,
  });
  return joinText(
    [
      joinText([[{ time: at }], voice.show(what)], ' · '),
      voice.paragraph(steps.map((step) => stepSentence(step, 'step'))),
    ],
    '\n',
  );
}

export function historyView(entries: readonly AuditEntry[], voice: Voice, cluster: string): Message {
  if (entries.length === 0) return message(voice.say('history.empty', { cluster }));
  const title = voice.say('history.title');
  return message(title, [
    heading(title),
    ...entries.map((entry) => section(auditLine(entry, voice))),
    context(voice.say('fact.cluster', { cluster })),
  ]);
}
