import type { Subject } from '../../cluster/model/workload.js';
import { phrase } from '../../i18n/phrase.js';
import { joinText, type Text } from '../../i18n/text.js';
import type { Translator } from '../../i18n/translator.js';
import type { Member } from '../../store/incident.js';
import { button, context, message, section, type Message, type SlackBlock } from './blocks.js';
import { clusterNames } from './cluster-names.js';

export const MOST_ROWS = 15;
export const MOST_SUGGESTIONS = 5;

export interface Row extends Member {
  waiting?: number;
  starting?: boolean;
  /** Set in a list of several clusters. */
  cluster?: string;
}

export const explainButton = (
  subject: Subject,
  at: number,
  translator: Translator,
  cluster = translator.audience.cluster,
): ReturnType<typeof button> =>
  button(
    { kind: 'explain', language: translator.audience.language, subject, cluster },
    translator.plain('button.explain'),
    {
      position: at,
    },
  );

/** A line for each workload, with a button that asks about it. */
export function workloadRows(
  rows: readonly Row[],
  total: number,
  translator: Translator,
  withButtons = true,
): SlackBlock[] {
  const shown = rows.slice(0, MOST_ROWS).map(({ subject, cause, waiting, starting, cluster }, at) => {
    const facts = [
      ...(cluster ? [translator.show(cluster)] : []),
      translator.show(subject),
      translator.show(
        subject.isParentPod ? phrase('fact.its-pods') : { plain: subject.kind.replace(/\W/g, '').slice(0, 63) },
      ),
      ...(waiting ? [translator.say('fact.pods', { count: waiting })] : []),
      ...(cause ? [translator.say(starting ? 'fact.starting' : `cause.${cause}`)] : []),
    ];
    return section(joinText(facts, ' · '), withButtons ? explainButton(subject, at, translator, cluster) : undefined);
  });
  return [
    ...shown,
    ...(total > shown.length ? [context(translator.say('reply.more-workloads', { count: total - shown.length }))] : []),
  ];
}

/** A private answer: some lines, then workloads to pick from. */
export function pickerView(
  lines: readonly Text[],
  rows: readonly Row[],
  total: number,
  translator: Translator,
): Message {
  const summary = joinText(lines, '\n');
  return message(summary, [section(summary), ...workloadRows(rows, total, translator)]);
}

export function helpView(translator: Translator, command: string, clusters: readonly string[]): Message {
  const usages = [
    ['', 'help.list'],
    [' mongo-express', 'help.explain'],
    [' deploy/api -n shop', 'help.narrow'],
    ...(clusters.length > 1 ? ([[' api --cluster NAME', 'help.cluster']] as const) : []),
    [' api --lang zh', 'help.language'],
    [' lang zh', 'help.channel-language'],
    [' check api --replicas 12', 'help.check'],
    [' drain worker-2', 'help.drain'],
    [' capacity', 'help.capacity'],
    [' paste', 'help.paste'],
    [' history', 'help.history'],
    [' incidents 30d', 'help.incidents'],
  ] as const;
  const intro =
    clusters.length > 0
      ? translator.say('help.intro', { cluster: clusterNames(clusters, translator) })
      : translator.say('help.intro-unnamed');
  const lines = usages.map(([example, key]) => translator.say(key, { usage: command + example }));
  return message(intro, [section(intro), section(joinText(lines, '\n')), context(translator.say('help.more'))]);
}
