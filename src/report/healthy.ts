import type { Cluster } from '../cluster/cluster.js';
import type { Pod } from '../cluster/model/pod.js';
import type { Subject } from '../cluster/model/workload.js';
import { workloadOf } from '../cluster/subjects.js';
import { isOnePerNode } from '../cluster/workload-traits.js';
import { minBy } from '../common/collections.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import type { Translator } from '../i18n/translator.js';
import { printCommand } from '../remedies/command.js';
import { logsOf } from '../remedies/kubectl.js';
import type { Blocker } from '../scheduler/blocker.js';
import { runFilters } from '../scheduler/verdicts.js';
import { newPodsOf } from '../simulation/new-pod.js';
import type { Block } from './answer.js';
import { blockerLine } from './blockers.js';

/** A DaemonSet has no replica count: it lacks pods because no node suits it. Names the node that comes closest. */
function whyNoPods(subject: Subject, cluster: Cluster): Phrase {
  const workload = isOnePerNode(subject) ? workloadOf(cluster, subject) : undefined;
  const [pod] = workload ? newPodsOf(workload, [subject.name], cluster, 0) : [];
  // The pod has its controller's tolerations, and a node's ill health passes.
  const keepsAway = ({ cause }: Blocker): boolean => cause === 'taint' || cause === 'node-selector';
  const nearest = minBy(
    (pod ? runFilters(pod, cluster) : []).map(({ node, blockers }) => ({ node, blockers: blockers.filter(keepsAway) })),
    ({ blockers }) => [blockers.length, blockers[0]?.cause !== 'taint'],
  );
  return nearest?.blockers[0]
    ? phrase('healthy.daemon-set-no-node', {
        subject,
        node: nearest.node.name,
        reason: blockerLine(nearest.blockers[0]),
      })
    : phrase('healthy.no-pods', { subject });
}

/** What to say about something that is not Pending. People often mistake a crash loop for it. */
export function notPendingBlocks(
  { subject, pods }: { subject: Subject; pods: readonly Pod[] },
  cluster: Cluster,
  translator: Translator,
): Block[] {
  for (const pod of pods) {
    const crashing = pod.trouble?.containers.find(
      ({ init, reason, state, exitCode }) =>
        !init && (reason === 'CrashLoopBackOff' || (state === 'terminated' && exitCode)),
    );
    if (!crashing) continue;
    const sentences = [
      phrase('healthy.crashing', { subject, container: crashing.name }),
      ...(crashing.exitCode ? [phrase('note.exit-code', { code: crashing.exitCode })] : []),
      phrase('healthy.read-logs'),
    ];
    const command = logsOf(pod, crashing.name, crashing.state === 'waiting');
    return [
      { type: 'text', text: translator.paragraph(sentences) },
      { type: 'code', code: printCommand(command, translator.audience.namedCluster) },
    ];
  }
  const phases = [...new Set(pods.map(({ phase, deleting }) => (deleting ? 'Terminating' : phase)))];
  const text =
    pods.length === 0
      ? translator.show(whyNoPods(subject, cluster))
      : translator.say('healthy.pods', { subject, count: pods.length, phases });
  return [{ type: 'text', text }];
}
