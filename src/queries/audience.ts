import type { Cluster } from '../cluster/cluster.js';
import { redactNames } from '../cluster/redact.js';
import type { Audience } from '../i18n/translator.js';
import { isFix, type Explanation, type Fix } from '../remedies/remedy.js';
import { shownRemedies } from '../report/remedies.js';

/** What a channel may be shown. */
export type Limits = Pick<Audience, 'sees' | 'hidesTaints'>;

/** The part of a cluster that a question covers: what the asker may see, and the namespace that they asked for. */
export type Extent = Pick<Audience, 'sees'> & { namespace?: string };

/** Whether a namespace is the one asked for, if any, and the channel may see it. */
export const isInScope = (namespace: string, { sees }: Pick<Audience, 'sees'>, asked = namespace): boolean =>
  asked === namespace && (sees?.(namespace) ?? true);

/** The audience, with the names that it may not see masked in quoted messages too. */
export function withRedaction(audience: Audience, cluster: Cluster): Audience {
  const { sees } = audience;
  return { ...audience, redact: sees && ((redaction) => redactNames(redaction, cluster, sees)) };
}

/** In the order of the audience's report. */
export const fixesShown = (answer: Explanation, limits: Limits): Fix[] => shownRemedies(answer, limits).filter(isFix);
