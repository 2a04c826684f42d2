import { sortBy } from '../../common/collections.js';
import { phrase, type Key } from '../../i18n/phrase.js';
import type { Text } from '../../i18n/text.js';
import { Translator } from '../../i18n/translator.js';
import { message, note, withIcon, type Message } from './blocks.js';
import { clusterNames } from './cluster-names.js';
import { staleWarning } from './head.js';
import { MOST_ROWS, MOST_SUGGESTIONS, pickerView, type Row } from './replies.js';

/** The clusters whose answer is missing or out of date. */
export interface Gaps {
  silent: string[];
  stale: { cluster: string; since: number }[];
}

export interface StuckList {
  rows: Row[];
  total: number;
  /** The namespace that was asked for does not exist there. */
  lacksNamespace?: boolean;
}

export type ClusterList = StuckList & { cluster: string };

export function gapWarnings({ silent, stale }: Gaps, translator: Translator): Text[] {
  const staleNames = stale.map(({ cluster }) => cluster);
  const since = { time: Math.min(...stale.map((one) => one.since)) };
  return [
    ...(silent.length > 0
      ? [translator.say('fleet.silent', { clusters: clusterNames(silent, translator), count: silent.length })]
      : []),
    ...(stale.length > 0
      ? [translator.say('fleet.stale', { clusters: clusterNames(staleNames, translator), count: stale.length, since })]
      : []),
  ].map((text) => withIcon('⚠️', text));
}

/** Those that are known to have nothing Pending, which a stale one is not. */
export const clearAmong = (lists: readonly ClusterList[], { stale }: Gaps): string[] =>
  lists
    .filter(({ total, cluster }) => total === 0 && !stale.some((one) => one.cluster === cluster))
    .map(({ cluster }) => cluster);

/** As many rows as fit, shared out evenly, so that a flood in one cluster hides no other. */
export function fairShares(lists: readonly ClusterList[], most: number): Row[] {
  const ranked = lists.flatMap(({ rows, cluster }, order) =>
    rows.map((row, rank) => ({ row: { ...row, cluster }, rank, order })),
  );
  const kept = sortBy(ranked, ({ rank, order }) => [rank, order]).slice(0, most);
  return sortBy(kept, ({ rank, order }) => [order, rank]).map(({ row }) => row);
}

const totalOf = (lists: readonly ClusterList[]): number => lists.reduce((sum, { total }) => sum + total, 0);

const otherClustersHint = (hasOthers: boolean, translator: Translator): Text[] =>
  hasOthers ? [translator.say('fleet.other-clusters')] : [];

export const silenceView = (cluster: string, translator: Translator): Message =>
  message(gapWarnings({ silent: [cluster], stale: [] }, translator)[0]!);

interface AskedList {
  namespace?: string;
  isLimited: boolean;
  hasOthers: boolean;
}

function emptyListKey(lists: readonly StuckList[], { namespace, isLimited }: AskedList): Key {
  if (!namespace) return isLimited ? 'reply.none-here' : 'reply.none';
  return lists.every(({ lacksNamespace }) => lacksNamespace) ? 'reply.no-such-namespace' : 'reply.none-in-namespace';
}

/** The list of a cluster that was asked alone, whose rows need not name it. */
export function soleListView(
  lists: readonly ClusterList[],
  { stale }: Gaps,
  asked: AskedList,
  translator: Translator,
): Message {
  const { rows, total, cluster } = lists[0]!;
  const warning = staleWarning(stale[0]?.since, translator);
  const values = { count: total, cluster, namespace: asked.namespace ?? '' };
  if (total > 0) return pickerView([translator.say('reply.list', values), ...warning], rows, total, translator);
  if (warning.length > 0) return pickerView([...warning, translator.say('reply.cannot-tell')], [], 0, translator);
  return note(translator, phrase(emptyListKey(lists, asked), values));
}

export function fleetListView(
  lists: readonly ClusterList[],
  gaps: Gaps,
  asked: AskedList,
  translator: Translator,
): Message {
  const { namespace, hasOthers } = asked;
  const troubled = lists.filter(({ total }) => total > 0).map(({ cluster }) => cluster);
  const clear = clearAmong(lists, gaps);
  const none = emptyListKey(lists, asked);
  const total = totalOf(lists);
  const lines = [
    ...gapWarnings(gaps, translator),
    ...(clear.length > 0
      ? [translator.say(none, { cluster: clusterNames(clear, translator), namespace: namespace ?? '' })]
      : []),
    ...otherClustersHint(hasOthers, translator),
    ...(total > 0 ? [translator.say('reply.list', { count: total, cluster: clusterNames(troubled, translator) })] : []),
  ];
  return pickerView(lines, fairShares(lists, MOST_ROWS), total, translator);
}

interface SearchResult {
  typed: string;
  match: 'stuck' | 'healthy' | 'similar';
  /** Where that is known to be so. */
  clusters: string[];
  /** Whether the rows are of stuck workloads. */
  showsStuck: boolean;
  hasOthers: boolean;
}

/** The answer to a name that no one cluster can give. */
export function fleetChoiceView(
  lists: readonly ClusterList[],
  gaps: Gaps,
  found: SearchResult,
  translator: Translator,
): Message {
  const { typed, match, clusters, showsStuck, hasOthers } = found;
  const rows = fairShares(lists, match === 'similar' ? MOST_SUGGESTIONS : MOST_ROWS);
  const values = { target: typed, cluster: clusterNames(clusters, translator) };
  const verdict = ({ stuck: 'fleet.stuck-in-several', healthy: 'fleet.healthy', similar: 'reply.unknown' } as const)[
    match
  ];
  const lead =
    match === 'similar'
      ? 'reply.did-you-mean'
      : match === 'healthy' && showsStuck
        ? 'reply.these-are-pending'
        : undefined;
  const says = [
    ...(clusters.length > 0 ? [phrase(verdict, values)] : []),
    ...(lead && rows.length > 0 ? [phrase(lead)] : []),
  ];
  const lines = [
    ...gapWarnings(gaps, translator),
    ...otherClustersHint(hasOthers, translator),
    ...(says.length > 0 ? [translator.paragraph(says)] : []),
  ];
  return pickerView(lines, rows, showsStuck ? totalOf(lists) : rows.length, translator);
}
