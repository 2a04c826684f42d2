import { phrase } from '../../i18n/phrase.js';
import type { Translator } from '../../i18n/translator.js';
import type { ParsedCommand } from '../../queries/parse/command.js';
import { followUpIn, lookedUp, meaningOf } from '../../queries/parse/sentence.js';
import { MOST_SUGGESTIONS, type ListRow } from '../../report/list.js';
import type { Message } from '../../slack/views/blocks.js';
import { pickerView } from '../../slack/views/replies.js';
import type { Exchange } from '../bot.js';
import type { ClusterChoice } from '../fleet/clusters.js';
import { followUp } from './follow-up.js';

/** Turns a sentence into the command that it comes to, or else answers it. */
export async function interpret(
  exchange: Exchange,
  command: ParsedCommand & { verb: 'sentence' },
  { clusters }: ClusterChoice,
): Promise<{ command: ParsedCommand } | { reply?: Message }> {
  const { bot, request, translator } = exchange;
  const { verb: _verb, text, ...options } = command;
  const asked = { channel: request.from.channel, namespace: command.namespace, words: lookedUp(text) };
  const { answers } = await bot.fleetClient.ask(clusters, 'mentions', () => asked);
  const meaning = meaningOf(
    text,
    answers.map(({ cluster, result }) => ({
      ...result,
      cluster: clusters.length > 1 ? cluster.name : undefined,
    })),
  );
  const picker = (says: Parameters<Translator['show']>[0], rows: readonly ListRow[]): { reply: Message } => ({
    reply: pickerView([translator.show(says)], rows.slice(0, MOST_SUGGESTIONS), rows.length, translator),
  });
  switch (meaning.verb) {
    case 'choose':
      return picker(
        phrase('reply.which-one'),
        meaning.workloads.map(({ subject, cluster }) => ({ subject, cluster })),
      );
    case 'node': {
      const { name: node, state, stuck, cluster } = meaning.node;
      const rest = phrase(stuck.length > 0 ? 'reply.node.concerns' : 'reply.node.concerns-nothing');
      return picker(
        { spans: translator.paragraph([phrase(`reply.node.${state}`, { node }), rest]) },
        stuck.map((subject) => ({ subject, cluster })),
      );
    }
    case 'unnamed': {
      const answered = meaning.otherwise.verb !== 'help' && (await followUp(exchange, followUpIn(text)));
      // "Will this fit?" is about what was dropped, and a list would answer another question.
      if (!answered && 'hasUnread' in request) return {};
      return answered || { command: { ...options, ...meaning.otherwise } };
    }
    default: {
      const namespace = command.namespace ?? ('namespace' in meaning ? meaning.namespace : undefined);
      return { command: { ...options, ...meaning, namespace } };
    }
  }
}
