import type { Request } from '../../queue/request.js';
import { decodeButton, recordIdOf, type EncodedButton } from '../../slack/buttons.js';
import type { FleetMember } from '../../store/fleet-store.js';
import { prefixFor, Store } from '../../store/store.js';
import type { Bot } from '../bot.js';

const holds = async ({ offers, answers }: Store, id: string): Promise<boolean> =>
  (await Promise.all([offers.has(id), answers.has(id)])).includes(true);

/** The other cluster that posted this button, if it was another. An id is looked for, so that any release's buttons work. */
export async function otherOwnerOf({ fleet, store }: Bot, clicked: EncodedButton): Promise<FleetMember | undefined> {
  const { others } = fleet;
  const button = decodeButton(clicked);
  if (button?.kind === 'explain') return others.find(({ name }) => name === button.cluster);
  const id = recordIdOf(clicked);
  if (others.length === 0 || (await holds(store, id))) return undefined;
  // A cluster that is behind is looked in too, so that the person learns which one cannot take the click.
  const held = await Promise.all(
    others.map(({ name, format = 1 }) => holds(new Store(store.redis, prefixFor(name, format)), id)),
  );
  return others[held.indexOf(true)];
}

/** Hands a request to another cluster. A silent one gets nothing, since it would act on the request whenever it came back. */
export async function passOnIfThere(bot: Bot, request: Request, cluster: FleetMember): Promise<boolean> {
  const { silent } = await bot.fleetClient.ask([cluster], 'ping', () => ({}));
  if (silent.length > 0) return false;
  await bot.queues.add({ ...request, cluster: cluster.name }, prefixFor(cluster.name));
  return true;
}
