import { getOrCreate } from '../../common/collections.js';
import { anyPattern } from '../../common/patterns.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Translator } from '../../i18n/translator.js';
import type { Person } from '../../queue/request.js';
import { clusterNames } from '../../slack/views/replies.js';
import { isBehind, type FleetMember } from '../../store/fleet-store.js';
import { clustersOpenTo, denialOf, refusalOfOutsider, refusalToAnswer } from '../authorise.js';
import { tell, type Bot } from '../bot.js';

/** Whether one person is among some users and groups. Many clusters list the same ones, and Slack is asked once. */
export class Membership {
  /** A group could not be looked up, so a "no" may have been wrong. */
  isUnsure = false;
  private readonly groups = new Map<string, Promise<boolean>>();

  constructor(
    private readonly bot: Bot,
    private readonly person: Person,
  ) {}

  async isAmong(listed: readonly string[]): Promise<boolean> {
    if (listed.includes(this.person.user)) return true;
    return (await Promise.all(listed.filter((id) => id.startsWith('S')).map((id) => this.isIn(id)))).includes(true);
  }

  private isIn(group: string): Promise<boolean> {
    return getOrCreate(this.groups, group, async () => {
      const denial = await denialOf(this.bot, this.person, [group]);
      this.isUnsure ||= denial === 'lookup-failed';
      return !denial;
    });
  }
}

/** The clusters that this channel may hear of, less those that this person may not as a guest. */
export const allowedClusters = async (bot: Bot, from: Person): Promise<FleetMember[]> =>
  (await clustersOpenTo(bot, from, bot.fleet.members)).filter((one) => bot.fleet.accessIn(from.channel, one).isAllowed);

/** The clusters that this colleague may ask about in this channel, and whether a failed look-up has left any out. */
export async function askableClusters(
  bot: Bot,
  from: Person,
): Promise<{ askable: FleetMember[]; mayBePartial: boolean }> {
  const membership = new Membership(bot, from);
  const allowed = await allowedClusters(bot, from);
  const found = allowed.map(async (cluster) => {
    const { onlyFor } = bot.fleet.accessIn(from.channel, cluster);
    return !onlyFor || (await membership.isAmong(onlyFor)) ? [cluster] : [];
  });
  const askable = (await Promise.all(found)).flat();
  return { askable, mayBePartial: membership.isUnsure && askable.length < allowed.length };
}

/** A whole name, else `all`, else every name that holds the word or fits the pattern. */
function named(clusters: readonly FleetMember[], typed: string): FleetMember[] {
  const exact = clusters.filter(({ name }) => name.toLowerCase() === typed);
  const fits = anyPattern([typed === 'all' ? '*' : typed.includes('*') ? typed : `*${typed}*`]);
  return exact.length > 0 ? exact : clusters.filter(({ name }) => fits(name.toLowerCase()));
}

/** The records of a cluster that is behind cannot be read, and it must not seem to have none. */
export function behindNotes(clusters: readonly FleetMember[], translator: Translator): Phrase[] {
  const names = clusters.filter(isBehind).map(({ name }) => name);
  return names.length > 0
    ? [phrase('fleet.behind', { clusters: clusterNames(names, translator), count: names.length })]
    : [];
}

export interface ClusterChoice {
  clusters: FleetMember[];
  /** The channel's defaults have left some out. */
  hasOthers: boolean;
}

/** For a request that is known to be for this cluster. A receiver may have checked it already, but each cluster keeps its own limits. */
export const selectOwnCluster = async (bot: Bot, from: Person): Promise<ClusterChoice | Phrase> =>
  (await refusalToAnswer(bot, from)) ?? { clusters: [bot.fleet.own], hasOthers: false };

/** The clusters that a question covers, or why it covers none. `typed` is what followed `--cluster`. */
export async function selectClusters(bot: Bot, from: Person, typed?: string): Promise<ClusterChoice | Phrase> {
  const outsider = await refusalOfOutsider(bot, from, bot.fleet.members);
  if (outsider) return outsider;
  const { askable, mayBePartial } = await askableClusters(bot, from);
  if (mayBePartial && askable.length === 0) return phrase('refusal.groups-unknown');
  // By itself, since the answer may come from another cluster.
  if (mayBePartial) await tell(bot, from, phrase('fleet.groups-unknown'));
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
