import type { Cluster } from '../cluster/cluster.js';
import type { Subject } from '../cluster/model/workload.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import { readClauses } from '../kube-messages/statements.js';
import { rolloutAdvice } from '../remedies/advice/workload.js';
import { kubectl } from '../remedies/kubectl.js';
import type { Explanation } from './diagnosis.js';
import type { CreateFailure } from './stuck.js';

function quotaNotes(message: string): Phrase[] {
  const [, requested, used, limited] = /requested: (\S+), used: (\S+), limited: (\S+)/.exec(message) ?? [];
  if (requested && used && limited) return [phrase('note.quota-figures', { requested, used, limited })];
  if (message.includes('must specify')) return [phrase('note.quota-needs-requests')];
  return message.includes('match these scopes') ? [phrase('note.quota-scope')] : [];
}

/** Why a workload has no pod to look at. */
export function explainNotCreated(
  subject: Subject,
  { workload, message }: CreateFailure,
  cluster: Cluster,
): Explanation {
  const quota = readClauses(message).find(({ cause }) => cause === 'quota');
  const isRollingOut =
    quota !== undefined &&
    message.includes('exceeded quota') &&
    [...cluster.workloads.ReplicaSet.values()].some(
      (other) =>
        other !== workload &&
        other.namespace === subject.namespace &&
        other.owner?.name === subject.name &&
        other.existing > 0,
    );
  const inspect = quota
    ? {
        says: [phrase('advice.quota')],
        command: kubectl(subject, 'describe', 'resourcequota', ...(quota.topic ? [quota.topic] : [])),
      }
    : {
        says: [phrase('advice.admission')],
        command: kubectl(subject, 'describe', workload.kind.toLowerCase(), workload.name),
      };
  return {
    findings: [{ kind: 'not-created', cause: quota ? 'quota' : 'unknown', quota: quota?.topic }],
    notes: [...quotaNotes(message), ...(isRollingOut ? [phrase('note.rollout-quota')] : [])],
    quotes: [{ speaker: 'controller', text: message }],
    advice: [...(isRollingOut ? rolloutAdvice(subject) : []), inspect],
  };
}
