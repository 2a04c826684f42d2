import type { Cluster } from '../cluster/cluster.js';
import type { Subject } from '../cluster/model/workload.js';
import { redactNames } from '../cluster/redact.js';
import type { Audience } from '../i18n/translator.js';
import { isFix, type Explanation, type Fix } from '../remedies/remedy.js';
import { shownRemedies } from '../report/remedies.js';

/** What a channel may be shown. */
export type Limits = Pick<Audience, 'sees' | 'hidesTaints'>;

/** The part of a cluster that a question covers: what the asker may see, and the namespace that they asked for. */
export type NamespaceScope = Pick<Audience, 'sees'> & { namespace?: string };

/** Whether a namespace is the one asked for, if any, and the channel may see it. */
export const isInScope = (namespace: string, { sees }: Pick<Audience, 'sees'>, asked = namespace): boolean =>
  asked === namespace && (sees?.(namespace) ?? true);

/** For a person who may see only these of the channel's namespaces. */
export const narrowedTo = (limits: Limits, namespaces: readonly string[] | undefined): Limits =>
  namespaces ? { ...limits, sees: (name) => namespaces.includes(name) && isInScope(name, limits) } : limits;

/** Stored records, such as those of the audit, that are about workloads in the scope. */
export const recordsIn = <T>(records: readonly T[], subjectOf: (record: T) => Subject, scope: NamespaceScope): T[] =>
  records.filter((record) => isInScope(subjectOf(record).namespace, scope, scope.namespace));

/** Words that were written for another channel may name what a limited channel may not see, so they are dropped. */
export function auditFor<Entry extends { subject: Subject; shown?: { channel: string } }>(
  entries: readonly Entry[],
  channel: string,
  scope: Limits & NamespaceScope,
): Entry[] {
  const isLimited = Boolean(scope.sees || scope.hidesTaints);
  return recordsIn(entries, ({ subject }) => subject, scope).map((entry) =>
    isLimited && entry.shown?.channel !== channel ? { ...entry, shown: undefined } : entry,
  );
}

/** The audience, with the names that it may not see masked in quoted messages too. */
export function withRedaction(audience: Audience, cluster: Cluster): Audience {
  const { sees } = audience;
  return { ...audience, redact: sees && ((redaction) => redactNames(redaction, cluster, sees)) };
}

/** In the order of the audience's report. */
export const fixesShown = (answer: Explanation, limits: Limits): Fix[] => shownRemedies(answer, limits).filter(isFix);
