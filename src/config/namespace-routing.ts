import { CHANNEL_ANNOTATION, MENTION_ANNOTATION, type Namespace } from '../cluster/model/workload.js';
import { anyPattern } from '../common/patterns.js';
import { channelId, slackId, splitIds } from './fields.js';
import type { Rules } from './rules.js';

/** Where a namespace's annotations send its alerts. */
export interface Choice {
  channel?: string;
  mention: string[];
}

export interface Choices {
  byNamespace: Map<string, Choice>;
  /** Each is ignored, and the rest of the choice stands. */
  mistakes: string[];
}

export function readChoices(namespaces: Iterable<Namespace>, allowed: Rules['namespaceRouting']): Choices {
  const choices: Choices = { byNamespace: new Map(), mistakes: [] };
  const mayChoose = anyPattern(allowed.namespaces);
  for (const { name, alerts } of allowed.enabled ? namespaces : []) {
    if (!alerts || !mayChoose(name)) continue;
    const parsed = (annotation: string, schema: typeof channelId, text: string): string | undefined => {
      const { data, error } = schema.safeParse(text);
      if (error) choices.mistakes.push(`${annotation} on ${name} ${error.issues[0]?.message}`);
      return data;
    };
    const listed = channelId.refine(
      (id) => allowed.channels?.includes(id) ?? true,
      'is not among namespaceRouting.channels',
    );
    choices.byNamespace.set(name, {
      channel: alerts.channel ? parsed(CHANNEL_ANNOTATION, listed, alerts.channel) : undefined,
      mention: splitIds(alerts.mention ?? '').flatMap((id) => parsed(MENTION_ANNOTATION, slackId, id) ?? []),
    });
  }
  return choices;
}
