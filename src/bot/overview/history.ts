import { sortBy, unique } from '../../common/collections.js';
import { Translator } from '../../i18n/translator.js';
import { auditFor, pullRequestsIn, type Limits, type NamespaceScope } from '../../queries/audience.js';
import type { Message } from '../../slack/views/blocks.js';
import { historyView, type HistoryPage } from '../../slack/views/history.js';
import type { FleetMember } from '../../store/fleet-store.js';
import { pullRequestName } from '../../store/pull-request.js';
import type { Exchange } from '../bot.js';

/** Of each cluster, where several are read at once. */
const MOST_ENTRIES = 1000;

/** Read from Redis, so that a silent cluster's history is there too. */
export async function showHistory(exchange: Exchange, clusters: FleetMember[], asked: HistoryPage): Promise<Message> {
  const { fleet } = exchange.bot;
  const { channel } = exchange.request.from;
  const scopeOn = (cluster: FleetMember): Limits & NamespaceScope => ({
    ...fleet.accessIn(channel, cluster).limits,
    namespace: asked.namespace,
  });
  const audits = clusters.map(async (cluster) => {
    const audit = await fleet.storeOf(cluster).readAudit(clusters.length > 1 ? MOST_ENTRIES : undefined);
    return auditFor(audit, channel, scopeOn(cluster));
  });
  const pulls = clusters.map(async (cluster) =>
    pullRequestsIn(await fleet.storeOf(cluster).openPullRequests(), scopeOn(cluster)).map(pullRequestName),
  );
  const [audited, open] = await Promise.all([Promise.all(audits), Promise.all(pulls)]);
  const entries = sortBy(audited.flat(), ({ at }) => [at]);
  const hidesTaints = clusters.some((cluster) => scopeOn(cluster).hidesTaints);
  const translator = new Translator({ language: exchange.translator.audience.language, hidesTaints });
  const names = clusters.map(({ name }) => name);
  return historyView(entries, translator, names, asked, unique(open.flat()));
}
