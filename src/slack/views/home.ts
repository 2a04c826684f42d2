import type { Change } from '../../cluster/change.js';
import type { Subject } from '../../cluster/model/workload.js';
import { groupBy, sortBy } from '../../common/collections.js';
import { phrase, type Key } from '../../i18n/phrase.js';
import { joinText } from '../../i18n/text.js';
import { Translator } from '../../i18n/translator.js';
import type { Risk } from '../../remedies/hazards.js';
import { changeSentences } from '../../report/fixes.js';
import type { AuditEntry } from '../../store/audit-entry.js';
import { actions, button, context, plain, section, withIcon, type SlackBlock } from './blocks.js';
import { clearAmong, fairShares, gapWarnings, type ClusterList, type Gaps } from './fleet.js';
import { fixRow } from './history.js';
import { linkTo, pullRequestRow, type ListedPullRequest } from './pull-request.js';
import { clusterNames, workloadRows } from './replies.js';

const MOST_HOME_BLOCKS = 100;
export const MOST_HOME_OFFERS = 10;
const MOST_STUCK_ROWS = 30;
const MOST_RECENT_FIXES = 5;
const MOST_PULL_REQUESTS = 8;

export type AwaitedOffer = { change: Change; cluster: string; subject: Subject; risk: Risk };

export interface HomeContent {
  /** `namespaces` is set where the viewer sees only those. */
  lists: (ClusterList & { namespaces?: string[] })[];
  gaps: Gaps;
  /** A group could not be looked up, so there may be more that the viewer may see. */
  mayBePartial?: boolean;
  offers: { shown: (AwaitedOffer & { url?: string })[]; total: number };
  audit: AuditEntry[];
  pullRequests?: ListedPullRequest[];
}

const header = (text: string): SlackBlock => ({ type: 'header', text: plain(text, 150) });

/** Some of `total` rows under a header, and a count of the rest. */
function listing(title: Key, rows: SlackBlock[], total: number, translator: Translator): SlackBlock[] {
  const rest = total > rows.length ? [context(translator.say('home.more', { count: total - rows.length }))] : [];
  return total > 0 ? [header(translator.plain(title)), ...rows, ...rest] : [];
}

function offerBlocks({ shown, total }: HomeContent['offers'], translator: Translator): SlackBlock[] {
  const rows = shown.map(({ cluster, subject, risk, change, url }, position) => {
    const facts = translator.facts(cluster, subject, phrase(`home.risk.${risk}`));
    const link = url ? button({ kind: 'link' }, translator.plain('button.open-thread'), { position, url }) : undefined;
    return section(joinText([facts, translator.paragraph(changeSentences(change, 'step'))], '\n'), link);
  });
  return listing('home.offers', rows, total, translator);
}

function pullRequestBlocks(pulls: readonly ListedPullRequest[], translator: Translator): SlackBlock[] {
  const rows = sortBy(pulls, ({ since }) => [-since])
    .slice(0, MOST_PULL_REQUESTS)
    .map((pull) => section(pullRequestRow(pull, translator), linkTo(pull.url, translator)));
  return listing('home.pull-requests', rows, pulls.length, translator);
}

function stuckBlocks({ lists, gaps }: HomeContent, translator: Translator, command: string): SlackBlock[] {
  const rowsByCluster = groupBy(fairShares(lists, MOST_STUCK_ROWS), ({ cluster }) => cluster);
  const clusterBlocks = ({ cluster, total, namespaces }: HomeContent['lists'][number]): SlackBlock[] => {
    const rows = rowsByCluster.get(cluster)!.map((row) => ({ ...row, cluster: undefined }));
    // A direct message would not be answered for someone who sees only their own namespaces.
    const shown = workloadRows(rows, rows.length, new Translator({ ...translator.audience, cluster }), !namespaces);
    return [section(withIcon('🔴', translator.say('reply.list', { count: total, cluster }))), ...shown];
  };
  const hidden = lists.reduce((sum, { total, cluster }) => sum + total - (rowsByCluster.get(cluster)?.length ?? 0), 0);
  const clear = clearAmong(lists, gaps);
  const none = lists.some(({ namespaces }) => namespaces) ? 'home.none-of-yours' : 'reply.none';
  return [
    header(translator.plain('home.stuck')),
    ...gapWarnings(gaps, translator).map((text) => section(text)),
    ...lists.filter(({ cluster }) => rowsByCluster.has(cluster)).flatMap(clusterBlocks),
    ...(hidden > 0
      ? [context(translator.say('home.more-stuck', { count: hidden, usage: `${command} --cluster NAME` }))]
      : []),
    ...(clear.length > 0
      ? [section(withIcon('✅', translator.say(none, { cluster: clusterNames(clear, translator) })))]
      : []),
  ];
}

function fixBlocks(audit: readonly AuditEntry[], translator: Translator): SlackBlock[] {
  const writes = audit.filter(({ event }) => event === 'applied' || event === 'undone');
  const byOffer = groupBy(
    sortBy(writes, ({ at }) => [at]),
    ({ offer }) => offer,
  );
  const rows = sortBy(byOffer.values(), (own) => [-own.at(-1)!.at])
    .slice(0, MOST_RECENT_FIXES)
    .flatMap((own) => fixRow(own, translator, true));
  return listing('home.fixes', rows, rows.length, translator);
}

/** The App Home: what waits for the viewer, what is stuck, and what was changed. */
export function homeBlocks(content: HomeContent, translator: Translator, command: string, now: number): SlackBlock[] {
  const seesAny = content.lists.length + content.gaps.silent.length > 0;
  const { mayBePartial } = content;
  const parts = [
    ...(mayBePartial ? [section(withIcon('⚠️', translator.say('fleet.groups-unknown')))] : []),
    ...offerBlocks(content.offers, translator),
    ...pullRequestBlocks(content.pullRequests ?? [], translator),
    ...(seesAny ? stuckBlocks(content, translator, command) : []),
    ...(seesAny || mayBePartial ? [] : [section(translator.say('home.limited', { command }))]),
    ...fixBlocks(content.audit, translator),
  ];
  const foot = [
    context(translator.say('home.as-of', { time: { time: now }, usage: `${command} help` })),
    ...actions([button({ kind: 'home' }, translator.plain('button.refresh'))]),
  ];
  // The oldest of the recent fixes give way, since Slack refuses a longer view.
  return [...parts.slice(0, MOST_HOME_BLOCKS - foot.length), ...foot];
}
