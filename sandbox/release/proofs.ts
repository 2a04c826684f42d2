// A replay changes times and uids, which seals and signatures cover. They are made again here as 0.2.0 made them, never
// by today's code, so a change to either form fails the upgrade tests.
import { createHmac, createPrivateKey, sign } from 'node:crypto';
import type { FleetKeys, Remains } from './recording.js';
import { CLUSTER_NAMES } from './stage.js';

interface Click {
  id: string;
  at: number;
  from: { user: string; team: string; channel: string };
  action: string;
  value: string;
  signature?: string;
}

function sealOf(key: string, record: object, keys: FleetKeys): string {
  const { UNPEND_SEAL_KEY } = key.includes(`{${CLUSTER_NAMES.agent}}`) ? keys.agent : keys.receiver;
  const statement = JSON.stringify([key, { ...record, seal: undefined }]);
  return createHmac('sha256', UNPEND_SEAL_KEY!).update(statement).digest('base64url');
}

function signatureOf({ id, at, from, action, value }: Click, { receiver }: FleetKeys): string {
  const der = Buffer.from(receiver['UNPEND_SIGNING_KEY']!, 'base64url');
  const statement = JSON.stringify(['unpend click', id, at, from.user, from.team, from.channel, action, value]);
  const key = createPrivateKey({ key: der, format: 'der', type: 'pkcs8' });
  return sign(null, Buffer.from(statement), key).toString('base64url');
}

/** Both kinds are deterministic, so a recording that nobody has changed comes back the same. */
export function withNewProofs<T extends Remains>(recording: T, keys: FleetKeys): T {
  const copy = structuredClone(recording);
  for (const [key, entry] of Object.entries(copy.records)) {
    const record = 'string' in entry && entry.string;
    if (typeof record === 'object' && 'seal' in record) record.seal = sealOf(key, record, keys);
  }
  for (const entry of Object.values(copy.jobs)) {
    const click = 'hash' in entry ? (entry.hash['data'] as Click | undefined) : undefined;
    if (click?.signature) click.signature = signatureOf(click, keys);
  }
  return copy;
}
