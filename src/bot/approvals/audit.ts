import { actionOf } from '../../remedies/fixes/action.js';
import type { AuditEntry } from '../../store/audit-entry.js';
import type { Offer } from '../../store/offer.js';
import type { Bot } from '../bot.js';

type Details = Pick<AuditEntry, 'event' | 'at' | 'users' | 'reason' | 'before' | 'after'>;

/** To Redis and the log. Give the time of the click or write, not the present, so that a retried job adds nothing. */
export async function audit({ rules, store, log, metrics }: Bot, offer: Offer, details: Details): Promise<void> {
  const { id, threadId, subject, risk } = offer;
  const entry: AuditEntry = {
    ...details,
    cluster: rules.clusterName,
    offer: id,
    incident: threadId,
    subject,
    ...actionOf(offer),
    risk,
  };
  if (!(await store.addAudit(entry))) return;
  log.info({ audit: entry, incident: threadId }, 'Audit');
  if (entry.event !== 'applying' && entry.event !== 'undoing') metrics.fixes.inc({ outcome: entry.event });
}
