import type { Cluster } from '../../cluster/cluster.js';
import { DEFAULT_SCHEDULER, type Pod } from '../../cluster/model/pod.js';
import type { Subject } from '../../cluster/model/workload.js';
import { managerOf, originOf } from '../../cluster/subjects.js';
import type { Diagnosis, Finding, FindingOf } from '../../diagnosis/diagnosis.js';
import { partialPodOf } from '../../diagnosis/partial-pod.js';
import type { Hold } from '../../diagnosis/queues/hold.js';
import { isPredecessor } from '../../diagnosis/rollout.js';
import type { Stuck } from '../../diagnosis/stuck.js';
import { isTinyLimit, slipsIn } from '../../diagnosis/unit-slips.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { templateFix } from '../fixes/workload-fixes.js';
import { kubectl } from '../kubectl.js';
import type { FixPolicy } from '../policy.js';
import { suggest, type Advice, type Suggestion } from '../remedy.js';
import { addPullSecret, correctUnits } from './edits.js';
import { imageAdvice, PULL_SECRET } from './images.js';
import { adviceOnClause, settlingAdvice, settlingCommand } from './reported.js';
import { adviceOnInit, adviceOnStartUp } from './start-up.js';
import { rolloutAdvice, unitSentence, workloadAdvice } from './workload.js';

/** An old pod on another node still has the disk that this one needs. */
const isHeldByPredecessor = (pod: Pod, cluster: Cluster): boolean =>
  [...cluster.pods.values()].some(
    (other) =>
      other.namespace === pod.namespace &&
      other.claims.some(({ name }) => pod.claims.some((use) => use.name === name)) &&
      isPredecessor(cluster, other, pod),
  );

function stepsFor(finding: Finding, pod: Pod, cluster: Cluster): Advice[] {
  const say = (says: Phrase, command?: string): Advice[] => [{ says: [says], command }];
  const describe = kubectl(pod, 'describe', 'pod', pod.name);
  switch (finding.kind) {
    case 'gated':
      return say(phrase('advice.gate'));
    case 'unanswered':
      return finding.scheduler === DEFAULT_SCHEDULER
        ? say(
            phrase('advice.default-scheduler'),
            kubectl({ namespace: 'kube-system' }, 'get', 'pods', '-l', 'component=kube-scheduler'),
          )
        : say(phrase('advice.custom-scheduler', { scheduler: finding.scheduler }));
    case 'no-nodes':
      return say(phrase('advice.no-nodes'), kubectl({}, 'get', 'nodes'));
    case 'image': {
      const { problem } = finding;
      const needsLogin =
        (problem === 'credentials' || problem === 'rate-limit') && pod.spec.source.pullSecrets.length === 0;
      const useSecret = needsLogin
        ? workloadAdvice(phrase('advice.use-pull-secret'), addPullSecret(PULL_SECRET), pod, cluster)
        : undefined;
      return imageAdvice(finding, pod, useSecret);
    }
    case 'init':
      return [adviceOnInit(finding, pod)];
    case 'start-up':
      return [adviceOnStartUp(finding, pod.nodeName)];
    case 'node-down':
      return finding.exists
        ? say(phrase('advice.repair-node', { node: finding.node }), kubectl({}, 'describe', 'node', finding.node))
        : say(phrase('advice.node-gone'), kubectl({}, 'get', 'nodes'));
    case 'reported':
      if (finding.cause === 'attach-failed' && isHeldByPredecessor(pod, cluster))
        return [rolloutAdvice(originOf(cluster, pod))];
      if (pod.nodeName) return say(phrase(`next.${finding.cause}`), describe);
      return [...adviceOnClause(finding.clause, partialPodOf(pod)), settlingAdvice(finding.cause, partialPodOf(pod))];
    case 'disagreement':
    case 'starting':
    case 'no-evidence':
      return say(phrase('next.unknown'), describe);
    case 'blocker':
    case 'provisioning':
    case 'not-created':
    case 'held':
      return [];
  }
}

function stepsForNotCreated(
  { cause, topic, workload, isBlockedByRollout }: FindingOf<'not-created'>,
  subject: Subject,
  cluster: Cluster,
): Advice[] {
  const named = topic ? [topic] : [];
  switch (cause) {
    case 'quota': {
      const rollout = isBlockedByRollout
        ? [rolloutAdvice({ subject, manager: managerOf(cluster, subject, workload) })]
        : [];
      return [
        ...rollout,
        { says: [phrase('advice.quota')], command: kubectl(subject, 'describe', 'resourcequota', ...named) },
      ];
    }
    case 'unknown':
      return [
        {
          says: [phrase('advice.admission')],
          command: kubectl(subject, 'describe', workload.kind.toLowerCase(), workload.name),
        },
      ];
    default:
      return [
        {
          says: [phrase(`next.${cause}`)],
          command: settlingCommand(cause, { ...subject, nodeSelector: [], claims: [], ofDaemonSet: false }),
        },
      ];
  }
}

/** Never to unsuspend the job or remove its gate, which would take quota that the queue has given to others. */
const adviceOnHold = ({ state, inspect }: Hold, subject: Subject): Suggestion =>
  suggest('next-step', phrase(`advice.held.${state}`), inspect && kubectl(subject, ...inspect));

/** What to do about a first finding that is no node's blocker. */
export function adviceOnFinding(
  { findings: [finding], subject, pod }: Diagnosis,
  { pods }: Stuck,
  cluster: Cluster,
  policy: FixPolicy,
): Suggestion[] {
  if (finding.kind === 'held') return [adviceOnHold(finding.hold, subject!)];
  const slip = pod?.nodeName && slipsIn(pod.spec.source, cluster).find(isTinyLimit);
  if (slip)
    return [
      {
        kind: 'correct-unit',
        parts: [workloadAdvice(unitSentence(slip), correctUnits(cluster), pod, cluster)],
        fix: templateFix('correct-unit', correctUnits(cluster), {
          replicas: [pod, ...pods.filter((other) => other !== pod)],
          cluster,
          policy,
        }),
      },
    ];
  const parts =
    finding.kind === 'not-created' ? stepsForNotCreated(finding, subject!, cluster) : stepsFor(finding, pod!, cluster);
  return parts.length > 0 ? [{ kind: 'next-step', parts }] : [];
}
