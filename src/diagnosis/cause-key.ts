import { registryOf } from '../cluster/images.js';
import { subjectKey } from '../cluster/model/workload.js';
import { blockerKey } from '../scheduler/blocker.js';
import { hasTopic, traitsOf } from './causes.js';
import type { Diagnosis } from './diagnosis.js';

/** Equal for workloads that one thing holds back, so that they share an alert. */
export function causeKey({ subject, findings: [finding], placement }: Diagnosis): string {
  const { cause } = finding;
  const own = `${cause} ${subject ? subjectKey(subject) : ''}`;
  const isShared = traitsOf(cause).alert === 'shared';
  switch (finding.kind) {
    case 'blocker': {
      const { blocker } = finding;
      // The closest of several cordoned nodes depends on the pod's size; the first by name does not.
      if (cause === 'cordoned') return `${cause} ${placement?.groups[0]?.nodes.reduce((a, b) => (a < b ? a : b))}`;
      if (blocker.cause === 'pvc-unbound') return `${cause} ${blocker.claim.className}`;
      return isShared ? blockerKey(blocker) : own;
    }
    case 'provisioning':
      return `${cause} ${finding.claim.className}`;
    case 'not-created':
      if (isShared) return `${cause} ${finding.topic}`;
      return cause === 'quota' && finding.topic ? `${cause} ${subject?.namespace}/${finding.topic}` : own;
    case 'gated':
      return `${cause} ${finding.gates.join()}`;
    case 'unanswered':
      return `${cause} ${finding.scheduler}`;
    case 'image':
      return `${cause} ${/^(rate-limit|unreachable|certificate)$/.test(finding.problem) ? registryOf(finding.image) : finding.image}`;
    case 'node-down':
    case 'starting':
      return `${finding.kind} ${finding.node}`;
    case 'no-nodes':
      return cause;
    case 'reported':
      // The scheduler's words, unchecked, are too vague to show that two workloads have one problem.
      if (!isShared || finding.clause.speaker !== 'kubelet') return own;
      return hasTopic(cause) ? `${cause} ${subject?.namespace}/${finding.clause.topic}` : cause;
    case 'resource-claim':
    case 'disagreement':
    case 'init':
    case 'no-evidence':
      return own;
  }
}
