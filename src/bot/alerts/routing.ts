import type { Labels } from '../../cluster/model/selectors.js';
import type { Subject } from '../../cluster/model/workload.js';
import { unique } from '../../common/collections.js';
import type { Route } from '../../config/rules.js';
import { seesNamespace, type Bot } from '../bot.js';

/**
 * Where a workload's alert goes: where its namespace chose, else by the first route that matches. While the chosen
 * channel is among the `failing`, as a mistyped one is, the alert takes that route as well.
 */
export function routesFor(
  bot: Bot,
  subject: Subject,
  labels: Labels,
  failing: ReadonlySet<string>,
): Omit<Route, 'matches'>[] {
  const { rules, fleet } = bot;
  if (rules.ignored.some((matches) => matches(subject, labels))) return [];
  const isSeenIn = (channel: string): boolean => seesNamespace(bot, channel, subject.namespace);
  const route = rules.routes.find(({ matches, channel }) => matches(subject, labels) && isSeenIn(channel));
  const { channel, mention = [] } = fleet.choices.byNamespace.get(subject.namespace) ?? {};

  const usual = route ? [{ ...route, mention: unique([...route.mention, ...mention]) }] : [];
  if (!channel || channel === route?.channel || !isSeenIn(channel)) return usual;
  return [{ afterMs: rules.alertAfterMs, ...route, channel, mention }, ...(failing.has(channel) ? usual : [])];
}
