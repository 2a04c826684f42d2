import type { Logger } from 'pino';
import type { KubeClient } from '../cluster/api/client.js';
import type { LiveCluster } from '../cluster/api/live.js';
import { redactNames } from '../cluster/redact.js';
import type { Rules } from '../config/rules.js';
import { languageNamed, type Language } from '../i18n/language.js';
import { Translator, type Audience } from '../i18n/translator.js';
import type { EventLoopGate } from '../queue/event-loop-gate.js';
import type { Queues } from '../queue/queues.js';
import type { Person } from '../queue/request.js';
import type { PlanOptions } from '../remedies/context.js';
import type { SlackApi } from '../slack/api.js';
import type { Store } from '../store/store.js';
import { Fleet } from './fleet/fleet.js';
import { FleetClient } from './fleet/fleet-client.js';
import type { Metrics } from './metrics.js';
import type { Quarantine } from './quarantine.js';

/** What a job can reach. */
export interface Bot {
  /** Replaced when the settings file changes. */
  rules: Rules;
  fleet: Fleet;
  fleetClient: FleetClient;
  live: LiveCluster;
  kube: KubeClient;
  store: Store;
  slack: SlackApi;
  queues: Queues;
  eventLoop: EventLoopGate;
  quarantine: Quarantine;
  metrics: Metrics;
  log: Logger;
}

export const planOptions = ({ rules, live }: Bot): PlanOptions => ({ policy: rules.policy, now: live.now() });

export const seesNamespace = ({ fleet }: Bot, channel: string, namespace: string): boolean =>
  fleet.accessIn(channel).limits.sees?.(namespace) ?? true;

export function audienceIn({ rules, live, fleet }: Bot, channel: string, language: Language): Audience {
  const { sees, hidesTaints } = fleet.accessIn(channel).limits;
  return {
    language,
    cluster: rules.clusterName,
    sees,
    hidesTaints,
    redact: sees && ((redaction) => redactNames(redaction, live.cluster, sees)),
  };
}

/** The flag, else the channel's language, else the person's Slack locale, else the default. */
export async function translatorFor(bot: Bot, { user, channel }: Person, asked?: Language): Promise<Translator> {
  const { rules, store, slack } = bot;
  const language =
    asked ?? (await store.channelLanguages.get(channel)) ?? languageNamed(await slack.localeOf(user)) ?? rules.language;
  return new Translator(audienceIn(bot, channel, language));
}
