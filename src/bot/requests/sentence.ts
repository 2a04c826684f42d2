import { phrase } from '../../i18n/phrase.js';
import type { Translator } from '../../i18n/translator.js';
import type { Mentions } from '../../queries/mentions.js';
import type { ParsedCommand } from '../../queries/parse/command.js';
import type { Reading } from '../../queries/parse/reading.js';
import { meaningOf } from '../../queries/parse/sentence.js';
import { lookedUp, possibleClusters } from '../../queries/parse/tokenize.js';
import type { InCluster } from '../../queries/parse/tokens.js';
import { MOST_SUGGESTIONS } from '../../report/list.js';
import { askBackView } from '../../slack/views/ask-back.js';
import type { Message } from '../../slack/views/blocks.js';
import { pickerView } from '../../slack/views/replies.js';
import type { Bot, Exchange } from '../bot.js';
import { allowedClusters, type ClusterChoice } from '../fleet/clusters.js';

/** Node names repeat from cluster to cluster, so each that has the node tells of its own. */
function nodeView(known: InCluster<Mentions>[], isAskedToAct: boolean | undefined, translator: Translator): Message {
  const nodes = known.flatMap(({ node, cluster }) => (node ? { ...node, cluster } : []));
  const rows = nodes.flatMap(({ stuck, cluster }) => stuck.map((subject) => ({ subject, cluster })));
  const lines = [
    ...(isAskedToAct ? [[phrase('reply.node.no-changes')]] : []),
    ...nodes.map(({ says, cluster }) => [...(cluster ? [phrase('fleet.answer-from', { cluster })] : []), ...says]),
    [phrase(rows.length > 0 ? 'reply.node.concerns' : 'reply.node.concerns-nothing')],
  ];
  const paragraphs = lines.map((line) => translator.paragraph(line));
  return pickerView(paragraphs, rows.slice(0, MOST_SUGGESTIONS), rows.length, translator);
}

/** "Why is api pending in edge?" says what `--cluster edge` does. */
export async function clusterNamedIn({ bot, request }: Exchange, command: ParsedCommand): Promise<string | undefined> {
  if (command.verb !== 'sentence') return undefined;
  const words = possibleClusters(command.text);
  const allowed = words.length > 0 ? await allowedClusters(bot, request.from) : [];
  return words.find((word) => allowed.some(({ name }) => name.toLowerCase() === word));
}

/** The name of one of this cluster's nodes is a question too. */
export function asSentence(
  { live, rules }: Bot,
  command: ParsedCommand,
  { clusters }: ClusterChoice,
): (ParsedCommand & { verb: 'sentence' }) | undefined {
  if (command.verb !== 'explain') return command.verb === 'sentence' ? command : undefined;
  const { target: text, ...options } = command;
  const isNode = live.cluster.nodes.has(text) && clusters.some(({ name }) => name === rules.clusterName);
  return isNode ? { ...options, verb: 'sentence', text } : undefined;
}

/** What each cluster knows by the words of a text. */
export async function mentionsIn(
  { bot, request }: Exchange,
  text: string,
  command: ParsedCommand,
  { clusters }: ClusterChoice,
): Promise<InCluster<Mentions>[]> {
  const asked = { channel: request.from.channel, namespace: command.namespace, words: lookedUp(text) };
  const { answers } = await bot.fleetClient.ask(clusters, 'mentions', () => asked);
  return answers.map(({ cluster, result }) => ({
    ...result,
    cluster: clusters.length > 1 || command.cluster ? cluster.name : undefined,
  }));
}

/** Turns a sentence into the command that it comes to, or else answers it. */
export async function interpret(
  exchange: Exchange,
  command: ParsedCommand & { verb: 'sentence' },
  choice: ClusterChoice,
): Promise<{ command: ParsedCommand } | { reply?: Message }> {
  const { bot, request, translator } = exchange;
  const { verb: _verb, text, ...options } = command;
  const known = await mentionsIn(exchange, text, command, choice);
  const meaning = meaningOf(text, known);
  // "Will this fit?" is about what was dropped, and a list would answer another question.
  if (meaning.verb === 'unnamed' && 'hasUnread' in request) return {};
  const reading = meaning.verb === 'unnamed' ? meaning.otherwise : meaning;
  const withOptions = <T extends Reading>(one: T): T => ({
    ...options,
    ...one,
    namespace: options.namespace ?? one.namespace,
  });
  switch (reading.verb) {
    case 'ask':
      return {
        reply: askBackView({ ...reading, readings: reading.readings.map(withOptions) }, bot.rules.command, translator),
      };
    case 'node':
      return { reply: nodeView(known, reading.isAskedToAct, translator) };
    default:
      return { command: withOptions(reading) };
  }
}
