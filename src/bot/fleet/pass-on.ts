import type { Request } from '../../queue/request.js';
import type { FleetMember } from '../../store/fleet-store.js';
import { prefixFor } from '../../store/store.js';
import type { Bot } from '../bot.js';

/** Hands a request to another cluster. A silent one gets nothing, since it would act on the request whenever it came back. */
export async function passOnIfThere(bot: Bot, request: Request, cluster: FleetMember): Promise<boolean> {
  const { silent } = await bot.fleetClient.ask([cluster], 'ping', () => ({}));
  if (silent.length > 0) return false;
  await bot.queues.add({ ...request, cluster: cluster.name }, prefixFor(cluster.name));
  return true;
}
