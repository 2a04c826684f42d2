import { sortBy, unique } from '../../common/collections.js';
import type { ChannelAccess } from '../../config/access.js';
import type { Language } from '../../i18n/language.js';
import { Translator } from '../../i18n/translator.js';
import { isInScope } from '../../queries/audience.js';
import type { Person } from '../../queue/request.js';
import type { Message } from '../../slack/views/blocks.js';
import { historyView, type HistoryPage } from '../../slack/views/history.js';
import type { AuditEntry } from '../../store/audit-entry.js';
import type { FleetMember } from '../../store/fleet-store.js';
import { nameOf } from '../../store/pull-request.js';
import type { Bot } from '../bot.js';

/** Of each cluster, where several are read at once. */
const MOST_ENTRIES = 1000;

/** Read from Redis, so that a silent cluster's history is there too. */
export async function showHistory(
  { fleet }: Bot,
  { channel }: Person,
  clusters: readonly FleetMember[],
  language: Language,
  asked: HistoryPage,
): Promise<Message> {
  const limitsOn = (cluster: FleetMember): ChannelAccess['limits'] => fleet.accessIn(channel, cluster).limits;
  const audits = clusters.map(async (cluster) => {
    const limits = limitsOn(cluster);
    const audit = await fleet.storeOf(cluster).readAudit(clusters.length > 1 ? MOST_ENTRIES : undefined);
    // Words that were written for another channel may name what this one may not see.
    const mayRead = ({ shown }: AuditEntry): boolean =>
      shown?.channel === channel || !(limits.sees || limits.hidesTaints);
    return audit
      .filter(({ subject }) => isInScope(subject.namespace, limits, asked.namespace))
      .map((entry) => (mayRead(entry) ? entry : { ...entry, shown: undefined }));
  });
  const pulls = clusters.map(async (cluster) =>
    (await fleet.storeOf(cluster).openPullRequests())
      .filter(({ offer }) => isInScope(offer.subject.namespace, limitsOn(cluster), asked.namespace))
      .map(nameOf),
  );
  const [audited, open] = await Promise.all([Promise.all(audits), Promise.all(pulls)]);
  const entries = sortBy(audited.flat(), ({ at }) => [at]);
  const translator = new Translator({
    language,
    hidesTaints: clusters.some((cluster) => limitsOn(cluster).hidesTaints),
  });
  return historyView(
    entries,
    translator,
    clusters.map(({ name }) => name),
    asked,
    unique(open.flat()),
  );
}
