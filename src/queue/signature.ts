import { sign, verify, type KeyObject } from 'node:crypto';
import type { Click } from './request.js';

/** All that a decision rests on. A signed click cannot be converted, so this must stay as it is while one may be queued. */
const statementOf = ({ id, at, from, action, value }: Click): Buffer =>
  Buffer.from(JSON.stringify(['unpend click', id, at, from.user, from.team, from.channel, action, value]));

/** A receiver's word that this click came from Slack. */
export const signed = (click: Click, key: KeyObject): Click => ({
  ...click,
  signature: sign(null, statementOf(click), key).toString('base64url'),
});

export function isSignedBy(click: Click, keys: readonly KeyObject[]): boolean {
  const signature = Buffer.from(typeof click.signature === 'string' ? click.signature : '', 'base64url');
  return keys.some((key) => verify(null, statementOf(click), key, signature));
}
