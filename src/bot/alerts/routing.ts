import type { Labels } from '../../cluster/model/selectors.js';
import type { Subject } from '../../cluster/model/workload.js';
import { unique } from '../../common/collections.js';
import type { Route } from '../../config/rules.js';
import { seesNamespace, type Bot } from '../bot.js';

/** Where a workload's alert goes: where its namespace chose, else by the first route that matches. */
export function routeFor(bot: Bot, subject: Subject, labels: Labels): Omit<Route, 'matches'> | undefined {
  const { rules, fleet } = bot;
  if (rules.ignored.some((matches) => matches(subject, labels))) return undefined;
  const isSeenIn = (channel: string): boolean => seesNamespace(bot, channel, subject.namespace);
  const route = rules.routes.find(({ matches, channel }) => matches(subject, labels) && isSeenIn(channel));
  const { channel, mention = [] } = fleet.choices.byNamespace.get(subject.namespace) ?? {};
  if (channel && isSeenIn(channel)) return { afterMs: rules.alertAfterMs, ...route, channel, mention };
  return route && mention.length > 0 ? { ...route, mention: unique([...route.mention, ...mention]) } : route;
}
