import type { Subject } from '../../cluster/model/workload.js';
import type { Work } from '../../common/work.js';
import type { FindingOf } from '../../diagnosis/diagnosis.js';
import { phrase } from '../../i18n/phrase.js';
import { quotaRemedies } from '../capacity/limits.js';
import type { WorkloadContext } from '../context.js';
import { kubectl } from '../kubectl.js';
import { suggest, type Proposal } from '../remedy.js';
import { settlingCommand } from './reported.js';
import { unblockRollout } from './rollout.js';

function whereToLook({ cause, topic, workload }: FindingOf<'not-created'>, subject: Subject): Proposal {
  if (cause === 'quota') {
    const describe = kubectl(subject, 'describe', 'resourcequota', ...(topic ? [topic] : []));
    return suggest('next-step', phrase('advice.quota'), describe);
  }
  if (cause === 'unknown') {
    const describe = kubectl(subject, 'describe', workload.kind.toLowerCase(), workload.name);
    return suggest('next-step', phrase('advice.admission'), describe);
  }
  const pod = { ...subject, nodeSelector: [], claims: [], ofDaemonSet: false };
  return suggest('next-step', phrase(`next.${cause}`), settlingCommand(cause, pod));
}

/** For a workload whose pods the API server refuses. */
export function* adviceOnNotCreated(context: WorkloadContext): Work<Proposal[]> {
  const [finding] = context.diagnosis.findings;
  if (finding.kind !== 'not-created') return [];
  return [
    ...(finding.isBlockedByRollout ? [unblockRollout(context, 'impossible')] : []),
    ...(finding.cause === 'quota' ? yield* quotaRemedies(finding.workload, context) : []),
    whereToLook(finding, context.origin.subject),
  ];
}
