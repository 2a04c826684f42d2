import type { Language } from '../../i18n/language.js';
import type { Audience } from '../../i18n/translator.js';
import { audienceIn, type Bot } from '../bot.js';

/** The cluster's name, where a thread could be taken for another cluster's. */
export const namedCluster = ({ fleet, rules }: Bot): string | undefined =>
  fleet.others.length > 0 ? rules.clusterName : undefined;

export const threadAudience = (bot: Bot, channel: string, language: Language): Audience => ({
  ...audienceIn(bot, channel, language),
  namedCluster: namedCluster(bot),
});
