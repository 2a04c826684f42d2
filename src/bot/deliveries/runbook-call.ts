import { createHmac } from 'node:crypto';
import { ApiError } from '../../cluster/api/errors.js';
import { changeKey, type Change } from '../../cluster/change.js';
import type { Pod } from '../../cluster/model/pod.js';
import { growthsOf, poolUids } from '../../cluster/runbook-change.js';
import { hashOf } from '../../common/ids.js';
import type { Runbook } from '../../config/runbooks.js';
import type { WritingOffer } from '../../store/offer.js';
import type { Bot } from '../bot.js';
import { writerKey } from './elsewhere.js';

const TIMEOUT_MS = 10_000;
/** With these errors, no connection was made. */
const NEVER_SENT =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$|CERT|SELF_SIGNED|UNABLE_TO_VERIFY/;

export const runbookFor = ({ rules }: Bot, { target }: Change): Runbook | undefined =>
  rules.runbooks.find(({ name }) => name === target.name);

/** `writeOnce` takes this status to mean that nothing has happened, and that trying again would not help. */
const rejection = (message: string): ApiError => new ApiError(400, message);

export function secretOf({ secretEnv }: Runbook): string {
  const secret = process.env[secretEnv]?.trim();
  if (!secret) throw rejection(`${secretEnv} is not set`);
  return secret;
}

/**
 * The key follows from the cluster: what is asked for, the nodes that the pools have, and the pod that has waited
 * longest, which tells one shortage from the next.
 */
export async function idempotencyKeyFor(
  { store, rules, live, clock }: Bot,
  change: Change,
  oldest: Pod,
): Promise<string> {
  const key = hashOf([rules.clusterName, changeKey(change), poolUids(live.cluster, change), oldest.uid]);
  const earlierId = await store.writers.get(writerKey(change, 'apply'));
  const earlier = earlierId ? await store.offers.get(earlierId) : undefined;
  const waitingSince = oldest.createdAt + clock.now() - clock.clusterNow();
  if (earlier?.state !== 'applied' || earlier.write.at < waitingSince) return key;
  // The same was asked for while this pod waited. If nodes came and went again, the cluster looks just as it did then.
  return earlier.result?.arrival?.added ? hashOf([key, earlier.write.key]) : earlier.write.key!;
}

const requestFor = ({ rules }: Bot, { change, subject, approvers, write }: WritingOffer): object => ({
  version: 1,
  idempotencyKey: write.key,
  runbook: change.target.name,
  cluster: rules.clusterName,
  addNodes: growthsOf(change).map(({ pool, zone, count, from }) => ({ pool, zone, count, from, to: from + count })),
  workload: { namespace: subject.namespace, kind: subject.kind, name: subject.name },
  approvedBy: approvers,
});

/** Sends the one request. Returns whether the runbook said that it had it, and throws if it certainly did not. */
export async function callRunbook(bot: Bot, runbook: Runbook, offer: WritingOffer): Promise<boolean> {
  const body = JSON.stringify(requestFor(bot, offer));
  const timestamp = String(Math.floor(bot.clock.now() / 1000));
  const signature = createHmac('sha256', secretOf(runbook)).update(`${timestamp}.${body}`).digest('hex');
  const headers = {
    'content-type': 'application/json',
    'idempotency-key': offer.write.key!,
    'x-unpend-timestamp': timestamp,
    'x-unpend-signature': `v1=${signature}`,
  };
  const request = {
    method: 'POST',
    headers,
    body,
    redirect: 'manual',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  } as const;
  const response = await fetch(runbook.url, request).catch((error: Error) => {
    const code = (error.cause as NodeJS.ErrnoException | undefined)?.code ?? '';
    if (NEVER_SENT.test(code)) throw rejection(code);
    return undefined;
  });
  void response?.body?.cancel();
  // A conflict is how a receiver says that it has seen the key, and a server's error may come after it has acted.
  if (response && response.status >= 300 && response.status < 500 && response.status !== 409)
    throw rejection(`HTTP ${response.status}`);
  return response?.ok ?? false;
}
