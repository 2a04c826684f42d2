import type { Logger } from 'pino';
import type { KubeClient } from '../cluster/api/client.js';
import type { LiveCluster } from '../cluster/api/live.js';
import type { PlanOptions } from '../fixes/plan.js';
import { limitsOf, type Rules } from '../incidents/rules.js';
import type { Store } from '../incidents/store.js';
import { languageNamed, type Language } from '../report/language.js';
import { Voice } from '../report/voice.js';
import type { SlackApi } from '../slack/api.js';
import type { Person } from '../slack/requests.js';
import type { Metrics } from './metrics.js';
import type { Queues } from './queues.js';
import type { Turns } from './turns.js';

/** What a job can reach. */
export interface Bot {
  rules: Rules;
  live: LiveCluster;
  kube: KubeClient;
  store: Store;
  slack: SlackApi;
  queues: Queues;
  turns: Turns;
  metrics: Metrics;
  log: Logger;
}

export const planOptions = ({ rules }: Bot): PlanOptions => ({ policy: rules.policy, now: Date.now() });

/** The flag, else the channel's language, else the person's Slack locale, else the default. */
export async function voiceFor(
  { rules, store, slack }: Bot,
  { user, channel }: Person,
  asked?: Language,
): Promise<Voice> {
  const language =
    asked ?? (await store.channelLanguages.get(channel)) ?? languageNamed(await slack.localeOf(user)) ?? rules.language;
  return new Voice({ language, ...limitsOf(rules, channel) });
}
