import { createHmac } from 'node:crypto';
import { ApiError } from '../../cluster/api/errors.js';
import type { Change } from '../../cluster/change.js';
import { growthsOf, nodesIn, poolUids } from '../../cluster/runbook-change.js';
import type { Runbook } from '../../config/runbooks.js';
import { fieldsAfter } from '../../store/audit-entry.js';
import type { WritingOffer } from '../../store/offer.js';
import type { Bot } from '../bot.js';
import { idempotencyKeyFor } from './runbook-key.js';
import type { WriteTarget } from './target.js';

const TIMEOUT_MS = 10_000;
/** With these, no connection was made. */
const NEVER_SENT =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$|CERT|SELF_SIGNED|UNABLE_TO_VERIFY/;

export const runbookFor = ({ rules }: Bot, { target }: Change): Runbook | undefined =>
  rules.runbooks.find(({ name }) => name === target.name);

/** As for a patch that the API server refuses: nothing has happened, and trying again would not help. */
const refusal = (message: string): ApiError => new ApiError(400, message);

function secretOf({ secretEnv }: Runbook): string {
  const secret = process.env[secretEnv]?.trim();
  if (!secret) throw refusal(`${secretEnv} is not set`);
  return secret;
}

const requestFor = ({ rules }: Bot, { change, subject, approvers }: WritingOffer, key: string): object => ({
  version: 1,
  idempotencyKey: key,
  runbook: change.target.name,
  cluster: rules.clusterName,
  addNodes: growthsOf(change).map(({ pool, zone, count, from }) => ({ pool, zone, count, from, to: from + count })),
  workload: { namespace: subject.namespace, kind: subject.kind, name: subject.name },
  approvedBy: approvers,
});

/** Sends the one request. Returns whether the runbook said that it had it, and throws if it certainly did not. */
async function call(bot: Bot, runbook: Runbook, offer: WritingOffer): Promise<boolean> {
  const key = offer.write.key!;
  const body = JSON.stringify(requestFor(bot, offer, key));
  const timestamp = String(Math.floor(bot.clock.now() / 1000));
  const signature = createHmac('sha256', secretOf(runbook)).update(`${timestamp}.${body}`).digest('hex');
  const headers = {
    'content-type': 'application/json',
    'idempotency-key': key,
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
    if (NEVER_SENT.test(code)) throw refusal(code);
    return undefined;
  });
  void response?.body?.cancel();
  // A conflict is how a receiver says that it has seen the key, and a server's error may come after it has acted.
  if (response && response.status >= 300 && response.status < 500 && response.status !== 409)
    throw refusal(`HTTP ${response.status}`);
  return response?.ok ?? false;
}

/** A request cannot be read back, so one that may have been sent is taken as sent, and never sent again. */
export function runbookTarget(bot: Bot, change: Change): WriteTarget | undefined {
  const runbook = runbookFor(bot, change);
  const [node] = nodesIn(bot.live.cluster, growthsOf(change)[0]!);
  if (!runbook || !node) return undefined;
  return {
    reference: { kind: 'Node', name: node.name, uid: node.uid },
    isAhead: async () => false,
    putIn: (cached) => cached,
    writeFor: async ({ outcome }, waiting) => ({
      uid: '',
      key: await idempotencyKeyFor(bot, change, waiting),
      nodes: poolUids(bot.live.cluster, change),
      pods: waiting.filter(({ nodeName }) => !nodeName).map(({ name }) => name),
      expected: outcome.schedules,
    }),
    shows: () => true,
    stateAfter: fieldsAfter,
    stoppedBy: () => [],
    dryRun: async () => void secretOf(runbook),
    write: async (offer) => ({ isAcknowledged: await call(bot, runbook, offer) }),
  };
}
