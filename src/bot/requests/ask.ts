import { waitingSince, type Pod } from '../../cluster/model/pod.js';
import { subjectKey } from '../../cluster/model/workload.js';
import { sortBy } from '../../common/collections.js';
import { diagnose } from '../../diagnosis/diagnose.js';
import { findStuck, leadPod, podCounts, stuckSince, type Stuck } from '../../diagnosis/stuck.js';
import { resolveTarget, type Target } from '../../diagnosis/target.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Translator } from '../../i18n/translator.js';
import type { Request } from '../../queue/request.js';
import { notPendingBlocks } from '../../report/healthy.js';
import { reportOf } from '../../report/report.js';
import { lastingError } from '../../slack/api.js';
import { message, note, renderBlocks, section, type Message } from '../../slack/views/blocks.js';
import { staleWarning } from '../../slack/views/head.js';
import { MOST_ROWS, pickerView, workloadRows, type Row } from '../../slack/views/replies.js';
import type { Incident } from '../../store/incident.js';
import { planOptions, type Bot } from '../bot.js';
import { refreshThread } from '../threads/refresh.js';

const MOST_SUGGESTIONS = 5;

/** The most pods first, each with its first cause. */
async function rowsFor(bot: Bot, all: readonly Stuck[]): Promise<Row[]> {
  const { cluster } = bot.live;
  const rows: Row[] = [];
  for (const stuck of sortBy(all, (one) => [-podCounts(cluster, one).waiting, subjectKey(one.subject)]).slice(
    0,
    MOST_ROWS,
  )) {
    await bot.eventLoop.nextTurn();
    const [{ cause, kind }] = diagnose(cluster, stuck, leadPod(stuck), planOptions(bot)).findings;
    rows.push({
      subject: stuck.subject,
      waiting: podCounts(cluster, stuck).waiting,
      cause,
      starting: kind === 'starting',
    });
  }
  return rows;
}

export async function listStuck(
  bot: Bot,
  translator: Translator,
  inScope: (namespace: string) => boolean,
  namespace?: string,
): Promise<Message> {
  const { live, rules } = bot;
  const all = [...findStuck(live.cluster).values()].filter(({ subject }) => inScope(subject.namespace));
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
  const exists = live.cluster.namespaces.has(namespace) || live.cluster.hidden.has('Namespace');
  return note(translator, phrase(exists ? 'reply.none-in-namespace' : 'reply.no-such-namespace', values));
}

/** Opens a thread. Returns a private message only if that cannot be done. */
async function openThread(
  bot: Bot,
  request: Request,
  translator: Translator,
  stuck: Stuck,
  pod: Pod | undefined,
): Promise<Message | undefined> {
  const { id, at, from } = request;
  const opening: Incident = {
    id,
    kind: 'question',
    channel: from.channel,
    language: translator.audience.language,
    mention: [],
    members: [{ subject: stuck.subject, pod: pod?.name }],
    onlyPod: pod !== undefined,
    workloads: 1,
    pods: stuck.pods.length,
    causes: {},
    openedAt: at,
    since: pod ? waitingSince(pod) : stuckSince(stuck),
    revision: '',
  };
  try {
    await refreshThread(bot, id, {
      priority: 'urgent',
      opening,
      change: { parentTs: request.type === 'command' ? request.parentTs : from.threadTs },
      onFirstPost: () => bot.metrics.answerSeconds.observe((Date.now() - at) / 1000),
    });
  } catch (error) {
    const code = lastingError(error);
    if (!code) throw error;
    const { headline } = reportOf(
      diagnose(bot.live.cluster, stuck, pod ?? leadPod(stuck), planOptions(bot)),
      translator.audience,
    );
    const why = translator.say(
      /^(not_in_channel|channel_not_found)$/.test(code) ? 'reply.invite-me' : 'reply.cannot-post',
      {
        error: code,
      },
    );
    return pickerView([why, headline], [], 0, translator);
  }
  return (await bot.store.threads.get(id))
    ? undefined
    : note(translator, phrase('reply.just-resolved', { subject: stuck.subject }));
}

/** Answers a question about a target: in the channel if it is stuck, else with the private message returned. */
export async function ask(
  bot: Bot,
  request: Request,
  translator: Translator,
  typed: string,
  readings: readonly Target[],
  inScope: (namespace: string) => boolean,
): Promise<Message | undefined> {
  const { live, rules } = bot;
  await bot.eventLoop.nextTurn();
  const resolution = resolveTarget(live.cluster, readings, inScope);
  const warning = staleWarning(live.staleSince, translator);
  const picker = (says: Phrase[], rows: readonly Row[], total = rows.length): Message =>
    pickerView([...warning, translator.paragraph(says)], rows, total, translator);
  switch (resolution.kind) {
    case 'stuck':
      return openThread(bot, request, translator, resolution.stuck, resolution.pod);
    case 'ambiguous':
      return picker(
        [phrase('reply.ambiguous', { target: typed })],
        await rowsFor(bot, resolution.choices),
        resolution.choices.length,
      );
    case 'unknown': {
      const rows = resolution.similar.slice(0, MOST_SUGGESTIONS).map((subject) => ({ subject }));
      const next =
        rows.length > 0 ? phrase('reply.did-you-mean') : phrase('reply.try-list', { command: rules.command });
      return picker([phrase('reply.unknown', { target: typed, cluster: rules.clusterName }), next], rows);
    }
    case 'healthy': {
      const blocks = notPendingBlocks(resolution.subject, resolution.pods, translator);
      const rows = resolution.similar.slice(0, MOST_SUGGESTIONS).map((subject) => ({ subject }));
      const others =
        rows.length > 0
          ? [section(translator.say('reply.these-are-pending')), ...workloadRows(rows, rows.length, translator)]
          : [];
      const summary = [...warning.flat(), ...blocks.flatMap((block) => (block.type === 'text' ? block.text : []))];
      return message(summary, [...warning.map((text) => section(text)), ...renderBlocks(blocks), ...others]);
    }
  }
}
