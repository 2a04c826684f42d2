import type { Cluster } from '../../cluster/cluster.js';
import type { Pod, PodSpec } from '../../cluster/model/pod.js';
import { formatRequirement } from '../../cluster/model/selectors.js';
import { formatAmount } from '../../cluster/quantity.js';
import { isOutdated, isPredecessor, isSuperseded, podsOf } from '../../cluster/rollouts.js';
import { subjectOf, workloadOf } from '../../cluster/subjects.js';
import { workloadTraits } from '../../cluster/workload-traits.js';
import { minBy } from '../../common/collections.js';
import { phrase, type Key, type Phrase } from '../../i18n/phrase.js';
import type { BlockerOf } from '../../scheduler/blocker.js';
import { selectsNode } from '../../scheduler/filters/node-affinity.js';
import { isTolerated } from '../../scheduler/tolerations.js';
import { Snapshot } from '../../simulation/snapshot.js';
import { successorOf } from '../../simulation/successor.js';
import { resourceName } from '../amounts.js';
import { isLargerThanNode } from '../candidates/requirements.js';
import type { Diagnosis, Finding } from '../diagnosis.js';
import { noteOf, type Note } from '../note.js';

/** What the newest revision altered that accounts for the wait, beside a pod of the one that still runs. */
export interface BadRevision {
  running: Pod;
  /** Absent where another sentence has said it. */
  says?: Note;
  /** No node could ever hold it, so it is more likely wrong than the nodes are. */
  isImpossible?: boolean;
}

function changeOf(field: Phrase, before: readonly string[], after: readonly string[]): Note | undefined {
  const [lost, gained] = [before.filter((one) => !after.includes(one)), after.filter((one) => !before.includes(one))];
  if (gained.length === 0) return undefined;
  return lost.length > 0
    ? noteOf('change', 'note.revision-changed', { field, before: lost, after: gained })
    : noteOf('change', 'note.revision-added', { field, after: gained });
}

const selectorOf = ({ spec }: Pod): string[] =>
  [...spec.nodeSelector, ...(spec.nodeAffinity ?? []).flatMap(({ labels }) => labels)].map(formatRequirement);

/** Whether the new selector shuts the pod out of some node that the running pod's lets it use. */
const losesNodes = (running: Pod, pod: Pod, cluster: Cluster): boolean =>
  [...cluster.nodes.values()].some((node) => selectsNode(running.spec, node) && !selectsNode(pod.spec, node));

function requestChange(
  { resource, requested }: BlockerOf<'insufficient-resource'>,
  running: Pod,
  pod: Pod,
  cluster: Cluster,
): Note | undefined {
  const before = running.spec.requests.get(resource) ?? 0n;
  const wouldHaveFitted = (): boolean => new Snapshot(cluster).place(successorOf(pod, running.spec)) !== undefined;
  if (requested <= before || (requested < 2n * before && !wouldHaveFitted())) return undefined;
  const figures = (amount: bigint): string[] => [formatAmount(resource, amount)];
  return changeOf(phrase('field.request', { resource: resourceName(resource) }), figures(before), figures(requested));
}

function relevantChange(finding: Finding, running: Pod, pod: Pod, cluster: Cluster): Note | undefined {
  const listed = (field: Key, itemsOf: (one: Pod) => string[]): Note | undefined =>
    changeOf(phrase(field), itemsOf(running), itemsOf(pod));
  const edited = (field: Key, rulesOf: (spec: PodSpec) => unknown): Note | undefined => {
    const { hashLabel = '' } = workloadTraits(subjectOf(cluster, pod));
    // The API server writes each revision's hash into the selectors of rules that ask for that.
    const [before, after] = [running, pod].map(({ spec, labels }) =>
      JSON.stringify(rulesOf(spec)).replaceAll(labels.get(hashLabel) ?? '\0', ''),
    );
    return before === after ? undefined : noteOf('change', 'note.revision-edited', { field: phrase(field) });
  };
  const selector = (): Note | undefined =>
    losesNodes(running, pod, cluster) ? listed('field.selector', selectorOf) : undefined;
  switch (finding.cause) {
    case 'insufficient-resource':
      return (
        (finding.kind === 'blocker' &&
          finding.blocker.cause === finding.cause &&
          requestChange(finding.blocker, running, pod, cluster)) ||
        selector()
      );
    case 'node-selector':
    case 'taint':
    case 'volume-node-affinity':
      return selector();
    case 'pod-affinity':
    case 'pod-anti-affinity':
      return (
        edited('field.pod-rules', ({ podAffinity, podAntiAffinity }) => [podAffinity, podAntiAffinity]) ?? selector()
      );
    case 'topology-spread':
      return edited('field.spread', ({ spread }) => spread);
    case 'host-port':
      return listed('field.ports', ({ spec }) => spec.hostPorts.map(({ port }) => String(port)));
    case 'pvc-missing':
    case 'pvc-unbound':
      return workloadTraits(pod.owner).keepsIdentity
        ? undefined
        : listed('field.claims', ({ claims }) => claims.filter(({ ephemeral }) => !ephemeral).map(({ name }) => name));
    case 'image-pull':
      return listed('field.image', ({ spec }) => spec.source.containers.flatMap(({ image }) => image ?? []));
    case 'init-blocked':
      return listed('field.init-container', ({ spec }) =>
        spec.source.containers
          .map(({ name }) => name)
          .filter((name) => finding.kind === 'init' && name === finding.container.name),
      );
    default:
      return undefined;
  }
}

/** Whether the failure is of a kind that a template causes, through a field of which the cache keeps little or nothing. */
function mayBeOfTemplate(
  finding: Finding,
  { source, requests, schedulerName }: PodSpec,
  newest: PodSpec | undefined,
): boolean {
  switch (finding.cause) {
    case 'config-missing':
    case 'container-failed':
    case 'service-account-missing':
    case 'pod-security':
      return true;
    case 'init-blocked':
      // One that has not failed may be waiting for something else.
      return finding.kind === 'init' && (finding.container.restarts > 0 || Boolean(finding.container.exitCode));
    case 'quota':
      return [...(newest?.requests ?? [])].some(([resource, amount]) => amount > (requests.get(resource) ?? 0n));
    case 'image-pull':
      return source.pullSecrets.some((name) => !newest?.source.pullSecrets.includes(name));
    case 'no-scheduler':
      return schedulerName !== newest?.schedulerName;
    default:
      return false;
  }
}

/** Only a revision that still has a pod running can be compared with: the cache keeps no earlier template. */
export function badRevisionOf(
  { pod, subject, findings: [finding], placement }: Diagnosis,
  cluster: Cluster,
): BadRevision | undefined {
  const workload = subject && workloadOf(cluster, subject);
  if (!workload?.rollout || placement?.leavingPod || (pod && isSuperseded(cluster, pod))) return undefined;
  const isEarlier = (other: Pod): boolean =>
    (pod && isPredecessor(cluster, other, pod)) || isOutdated(cluster, other, workload);
  const pods = podsOf(cluster, workload);
  const earlier = pods.filter((other) => other.phase === 'Running' && isEarlier(other));
  const running = minBy(earlier, ({ isReady, createdAt, name }) => [!isReady, -createdAt, name]);
  if (!running) return undefined;
  const blocker = finding.kind === 'blocker' ? finding.blocker : undefined;
  const failsAlone =
    running.isReady &&
    pods.every((other) => !other.isReady || isEarlier(other)) &&
    mayBeOfTemplate(finding, running.spec, (pod ?? workload.template)?.spec);
  const says =
    (pod && relevantChange(finding, running, pod, cluster)) ?? (failsAlone ? phrase('note.revision-fails') : undefined);
  const isImpossible =
    blocker &&
    isLargerThanNode(blocker) &&
    placement?.candidates.nodes.every(({ blockers }) => blockers.some(isLargerThanNode));
  const hasLostToleration = blocker?.cause === 'taint' && isTolerated(running.spec.tolerations, blocker.taint);
  return says || hasLostToleration ? { running, says, isImpossible: isImpossible && !placement?.wrongUnit } : undefined;
}
