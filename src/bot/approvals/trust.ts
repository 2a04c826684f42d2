import { hasEvent } from '../../cluster/api/events.js';
import type { Click } from '../../queue/request.js';
import { isSignedBy } from '../../queue/signature.js';
import { APPROVAL_LIFETIME_MS, type Offer } from '../../store/offer.js';
import type { Bot } from '../bot.js';
import type { WriteTarget } from '../deliveries/delivery.js';

/** Where keys are set, anyone who can write to Redis is taken to be able to queue any job. */
export function isTrusted({ rules: { receiverKeys }, log }: Bot, click: Click): boolean {
  if (!receiverKeys || isSignedBy(click, receiverKeys)) return true;
  log.warn({ user: click.from.user }, 'A click was not signed by a known receiver');
  return false;
}

/** A signed click may have been put back in the queue, and a passed one may have waited for an agent that was down. */
export const isTooOld = ({ rules, clock }: Bot, { at, cluster }: Click): boolean =>
  Boolean(rules.receiverKeys ?? cluster) && clock.now() - at > APPROVAL_LIFETIME_MS;

export const eventIdOf = ({ id }: Offer, direction: 'apply' | 'undo'): string => `${id}.${direction}`;

/**
 * Whether the write has been made before, though Redis says otherwise: someone has put a sealed offer and its signed
 * click back, or a failover has lost the last writes. The cluster's own Event tells, and outlasts a click's minutes.
 */
export async function isReplay(
  { rules, kube }: Bot,
  offer: Offer,
  direction: 'apply' | 'undo',
  target: WriteTarget | undefined,
): Promise<boolean> {
  if (!target) return false;
  return hasEvent(kube, target.reference, eventIdOf(offer, direction)).catch((error: unknown) => {
    // Without keys, a role that may not list Events must still be able to apply a fix.
    if (rules.receiverKeys) throw error;
    return false;
  });
}
