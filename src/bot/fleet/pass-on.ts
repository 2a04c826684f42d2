import type { Request } from '../../queue/request.js';
import type { FleetMember } from '../../store/fleet-store.js';
import { prefixFor } from '../../store/store.js';
import type { Bot } from '../bot.js';

/** Hands a request to the cluster that is to answer it, which may be this one. */
export const passOn = ({ queues }: Bot, request: Request, { name }: FleetMember): Promise<void> =>
  queues.add({ ...request, cluster: name }, prefixFor(name));

/** False for a silent cluster, which would otherwise act on the request whenever it came back. */
export async function passOnIfThere(bot: Bot, request: Request, cluster: FleetMember): Promise<boolean> {
  const { silent } = await bot.fleetClient.ask([cluster], 'ping', () => ({}));
  if (silent.length === 0) await passOn(bot, request, cluster);
  return silent.length === 0;
}
