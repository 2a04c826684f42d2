import type { Cluster } from '../cluster/cluster.js';
import type { Subject } from '../cluster/model/workload.js';
import { redactNames } from '../cluster/redact.js';
import type { Audience } from '../i18n/translator.js';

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

/** A repository, a file or a diff is shown only to those who see one of the namespaces that its deployer belongs to. */
export const maySeeSource = (namespaces: readonly string[] | undefined, { sees }: Limits): boolean =>
  !sees || Boolean(namespaces?.some(sees));

/** A pull request goes by its repository's name, so it is listed only for those who may see its source too. */
export const pullRequestsIn = <Pull extends { offer: { subject: Subject; sourceNamespaces?: string[] } }>(
  pulls: readonly Pull[],
  scope: NamespaceScope,
): Pull[] =>
  recordsIn(pulls, ({ offer }) => offer.subject, scope).filter(({ offer }) =>
    maySeeSource(offer.sourceNamespaces, scope),
  );

interface Audited {
  subject: Subject;
  shown?: { channel: string };
  pullRequest?: { sourceNamespaces?: string[] };
}

/** Drops what a limited channel may not see: words that were written for another channel, and a hidden repository. */
export function auditFor<Entry extends Audited>(
  entries: readonly Entry[],
  channel: string,
  scope: Limits & NamespaceScope,
): Entry[] {
  const isLimited = Boolean(scope.sees || scope.hidesTaints);
  return recordsIn(entries, ({ subject }) => subject, scope).map(({ shown, pullRequest, ...entry }) => ({
    ...(entry as Entry),
    shown: isLimited && shown?.channel !== channel ? undefined : shown,
    pullRequest:
      pullRequest && !maySeeSource(pullRequest.sourceNamespaces, scope)
        ? { ...pullRequest, name: undefined, url: undefined }
        : pullRequest,
  }));
}

/** The audience, with the names that it may not see masked in quoted messages too. */
export function withRedaction(audience: Audience, cluster: Cluster): Audience {
  const { sees } = audience;
  return { ...audience, redact: sees && ((redaction) => redactNames(redaction, cluster, sees)) };
}
