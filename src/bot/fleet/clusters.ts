import { getOrCreate } from '../../common/collections.js';
import { anyPattern } from '../../common/patterns.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Person } from '../../queue/request.js';
import type { FleetMember } from '../../store/fleet-store.js';
import { denialOf, refusalOfOutsider } from '../authorise.js';
import type { Bot } from '../bot.js';

/** Whether a person is among some users and groups. Many clusters list the same ones, and Slack is asked once. */
export function membershipOf(bot: Bot, person: Person): (listed: readonly string[]) => Promise<boolean> {
  const groups = new Map<string, Promise<boolean>>();
  const isIn = (group: string): Promise<boolean> =>
    getOrCreate(groups, group, async () => !(await denialOf(bot, person, [group])));
  return async (listed) =>
    listed.includes(person.user) ||
    (await Promise.all(listed.filter((id) => id.startsWith('S')).map(isIn))).includes(true);
}

/** The clusters that this colleague may ask about in this channel. */
export async function askableClusters(bot: Bot, from: Person): Promise<FleetMember[]> {
  const { fleet } = bot;
  const isAmong = membershipOf(bot, from);
  const askable = fleet.members.map(async (cluster) => {
    const { isAllowed, onlyFor } = fleet.accessIn(from.channel, cluster);
    return isAllowed && (!onlyFor || (await isAmong(onlyFor))) ? [cluster] : [];
  });
  return (await Promise.all(askable)).flat();
}

/** A whole name, else `all`, else every name that holds the word or fits the pattern. */
function named(clusters: readonly FleetMember[], typed: string): FleetMember[] {
  const exact = clusters.filter(({ name }) => name.toLowerCase() === typed);
  const fits = anyPattern([typed === 'all' ? '*' : typed.includes('*') ? typed : `*${typed}*`]);
  return exact.length > 0 ? exact : clusters.filter(({ name }) => fits(name.toLowerCase()));
}

export interface Selection {
  clusters: FleetMember[];
  /** The channel's defaults have left some out. */
  hasOthers: boolean;
}

/** The clusters that a question covers, or why it covers none. `typed` is what followed `--cluster`. */
export async function selectClusters(bot: Bot, from: Person, typed?: string): Promise<Selection | Phrase> {
  const outsider = await refusalOfOutsider(bot, from);
  if (outsider) return outsider;
  const askable = await askableClusters(bot, from);
  if (askable.length === 0)
    return phrase(bot.fleet.accessIn(from.channel).onlyFor ? 'refusal.unlisted-channel' : 'fleet.no-cluster');
  if (typed) {
    const clusters = named(askable, typed);
    return clusters.length > 0
      ? { clusters, hasOthers: false }
      : phrase('fleet.unknown-cluster', { typed, clusters: askable.map(({ name }) => name) });
  }
  const defaults = askable.filter((cluster) => bot.fleet.accessIn(from.channel, cluster).isDefault);
  const clusters = defaults.length > 0 ? defaults : askable;
  return { clusters, hasOthers: clusters.length < askable.length };
}
