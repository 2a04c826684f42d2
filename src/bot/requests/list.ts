import { subjectKey } from '../../cluster/model/workload.js';
import { sortBy } from '../../common/collections.js';
import { diagnose } from '../../diagnosis/diagnose.js';
import { findStuck, leadPod, podCounts, type Stuck } from '../../diagnosis/stuck.js';
import { phrase } from '../../i18n/phrase.js';
import { Translator } from '../../i18n/translator.js';
import { note, type Message } from '../../slack/views/blocks.js';
import { staleWarning } from '../../slack/views/head.js';
import { MOST_ROWS, pickerView, type Row } from '../../slack/views/replies.js';
import { isInScope } from '../authorise.js';
import type { Bot } from '../bot.js';

/** The most pods first, each with its first cause unless it is set aside. */
export async function rowsFor(bot: Bot, all: readonly Stuck[]): Promise<Row[]> {
  const { live, quarantine } = bot;
  const { cluster } = live;
  const rows: Row[] = [];
  for (const stuck of sortBy(all, (one) => [-podCounts(cluster, one).waiting, subjectKey(one.subject)]).slice(
    0,
    MOST_ROWS,
  )) {
    await bot.eventLoop.nextTurn();
    const pod = leadPod(stuck, cluster);
    const finding = quarantine.holds(stuck, pod)
      ? undefined
      : quarantine.handle(stuck, pod, () => diagnose(cluster, stuck, pod, live.now()).findings[0]);
    rows.push({
      subject: stuck.subject,
      waiting: podCounts(cluster, stuck).waiting,
      cause: finding?.cause,
      starting: finding?.kind === 'starting',
    });
  }
  return rows;
}

export const lacksNamespace = ({ live: { cluster } }: Bot, namespace: string): boolean =>
  !cluster.namespaces.has(namespace) && !cluster.hidden.has('Namespace');

export async function listStuck(bot: Bot, translator: Translator, namespace?: string): Promise<Message> {
  const { live, rules } = bot;
  const all = [...findStuck(live.cluster).values()].filter(({ subject }) =>
    isInScope(subject.namespace, translator.audience, namespace),
  );
  const warning = staleWarning(live.staleSince, translator);
  const values = { count: all.length, cluster: rules.clusterName, namespace: namespace ?? '' };
  if (all.length > 0)
    return pickerView(
      [translator.say('reply.list', values), ...warning],
      await rowsFor(bot, all),
      all.length,
      translator,
    );
  if (warning.length > 0) return pickerView([...warning, translator.say('reply.cannot-tell')], [], 0, translator);
  if (!namespace) return note(translator, phrase(translator.audience.sees ? 'reply.none-here' : 'reply.none', values));
  return note(
    translator,
    phrase(lacksNamespace(bot, namespace) ? 'reply.no-such-namespace' : 'reply.none-in-namespace', values),
  );
}
