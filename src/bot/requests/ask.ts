import { waitingSince, type Pod } from '../../cluster/model/pod.js';
import type { Subject } from '../../cluster/model/workload.js';
import { leadPod, stuckSince, type Stuck } from '../../diagnosis/stuck.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { joinText } from '../../i18n/text.js';
import type { Translator } from '../../i18n/translator.js';
import { Examination } from '../../queries/explain.js';
import { resolveTarget } from '../../queries/resolve-target.js';
import type { Target } from '../../queries/target.js';
import type { Request } from '../../queue/request.js';
import { notPendingBlocks } from '../../report/healthy.js';
import { lastingError } from '../../slack/errors.js';
import { context, message, note, renderBlocks, section, type Message } from '../../slack/views/blocks.js';
import { staleWarning } from '../../slack/views/head.js';
import { MOST_SUGGESTIONS, pickerView, workloadRows, type Row } from '../../slack/views/replies.js';
import type { Incident } from '../../store/incident.js';
import { inquiryOf, type Bot } from '../bot.js';
import { rowsFor } from '../rows.js';
import { refreshThread } from '../threads/refresh.js';

const rowsOf = (subjects: readonly Subject[]): Row[] =>
  subjects.slice(0, MOST_SUGGESTIONS).map((subject) => ({ subject }));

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
      onFirstPost: () => bot.metrics.answerSeconds.observe((bot.clock.now() - at) / 1000),
    });
  } catch (error) {
    const code = lastingError(error);
    if (!code) throw error;
    const examination = new Examination(inquiryOf(bot), stuck, pod ?? leadPod(stuck, bot.live.cluster));
    const headline = examination.headlineFor(translator.audience);
    const why = translator.say(
      /^(not_in_channel|channel_not_found)$/.test(code) ? 'reply.invite-me' : 'reply.cannot-post',
      {
        error: code,
      },
    );
    return pickerView([why, headline], [], 0, translator);
  }
  return (await bot.store.threads.get(id))?.posts['head']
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
  namespace?: string,
): Promise<Message | undefined> {
  const { live, rules, fleet } = bot;
  await bot.eventLoop.nextTurn();
  const resolution = resolveTarget(live.cluster, readings, { namespace, sees: translator.audience.sees });
  const preface = [
    ...staleWarning(live.staleSince, translator),
    ...(fleet.others.length > 0 && resolution.kind !== 'unknown'
      ? [translator.say('fleet.answer-from', { cluster: rules.clusterName })]
      : []),
  ];
  const picker = (says: Phrase[], rows: readonly Row[], total = rows.length): Message =>
    pickerView([...preface, translator.paragraph(says)], rows, total, translator);
  const tryList = phrase('reply.try-list', { command: rules.command });
  switch (resolution.kind) {
    case 'stuck':
      return openThread(bot, request, translator, resolution.stuck, resolution.pod);
    case 'ambiguous':
      return picker(
        [phrase('reply.ambiguous', { target: typed })],
        await rowsFor(bot, resolution.choices),
        resolution.choices.length,
      );
    case 'several-healthy': {
      const { subjects } = resolution;
      return picker([phrase('healthy.several', { target: typed, subjects, count: subjects.length }), tryList], []);
    }
    case 'elsewhere': {
      const { subjects } = resolution;
      return picker(
        [phrase('reply.elsewhere', { target: typed, namespace: resolution.namespace, subjects })],
        rowsOf(subjects),
      );
    }
    case 'unknown': {
      const rows = rowsOf(resolution.similar);
      const next = rows.length > 0 ? phrase('reply.did-you-mean') : tryList;
      return picker([phrase('reply.unknown', { target: typed, cluster: rules.clusterName }), next], rows);
    }
    case 'healthy': {
      const blocks = notPendingBlocks(resolution, bot.live.cluster, translator);
      const rows = rowsOf(resolution.similar);
      const others =
        rows.length > 0
          ? [section(translator.say('reply.these-are-pending')), ...workloadRows(rows, rows.length, translator)]
          : [context(translator.show(tryList))];
      const summary = joinText(
        [...preface, blocks.flatMap((block) => (block.type === 'text' ? block.text : []))],
        '\n',
      );
      return message(summary, [...preface.map((text) => section(text)), ...renderBlocks(blocks), ...others]);
    }
  }
}
