import type { Button } from '../../slack/buttons.js';
import type { FleetMember } from '../../store/fleet-store.js';
import { Store } from '../../store/store.js';
import type { Bot } from '../bot.js';

async function holds(store: Store, button: Button): Promise<boolean> {
  if ('offerId' in button) return store.offers.has(button.offerId);
  return 'threadId' in button && ((await store.threads.has(button.threadId)) || store.pastes.has(button.threadId));
}

/** The other cluster that posted this button, if it was another. An id is looked for, so that any release's buttons work. */
export async function otherOwnerOf({ fleet, store }: Bot, button: Button): Promise<FleetMember | undefined> {
  const { others } = fleet;
  if (button.kind === 'explain') return others.find(({ name }) => name === button.cluster);
  if (others.length === 0 || (await holds(store, button))) return undefined;
  const held = await Promise.all(others.map((cluster) => holds(fleet.storeOf(cluster), button)));
  return others[held.indexOf(true)];
}
