import type { Cluster } from '../../cluster/cluster.js';
import { requestsOf, type Pod, type SpecSource } from '../../cluster/model/pod.js';
import { deriveSpec } from '../../cluster/pod-spec.js';
import { isOutdated, isPredecessor, isSuperseded, podsOf } from '../../cluster/rollouts.js';
import { workloadOf } from '../../cluster/subjects.js';
import { firstResult, minBy } from '../../common/collections.js';
import { phrase } from '../../i18n/phrase.js';
import { isLargerThanNode } from '../candidates/requirements.js';
import type { Diagnosis, Finding } from '../diagnosis.js';
import type { Note } from '../note.js';
import {
  changeBehind,
  containerLimitOf,
  failingContainerOf,
  referencesNamedIn,
  requestOf,
  type RevisionPair,
} from './changes.js';

type Fields = Record<string, string> | undefined;

const picked = (fields: Fields, isKept: (key: string) => boolean): Fields =>
  Object.fromEntries(Object.entries(fields ?? {}).filter(([key]) => isKept(key)));

/**
 * A pod without what admission added to it. The earlier template is gone, so for a pod of any revision that is judged by
 * the present `template` and by `made`, which is what became of that.
 */
function ownPartOf(pod: Pod, template: SpecSource, made: SpecSource): Pod {
  const { source } = pod.spec;
  const written = new Map(template.containers.map((container) => [container.name, container]));
  const isRenamed = !source.containers.some(({ name, role }) => role === 'app' && written.has(name));
  const containers = source.containers.flatMap((container) => {
    const isGone = !made.containers.some(({ name }) => name === container.name);
    const own = written.get(container.name);
    if (!own) return isRenamed && isGone ? [container] : [];
    const requests = picked(container.requests, (key) => key in requestsOf(own));
    const limits = picked(container.limits, (key) => key in (own.limits ?? {}));
    return [{ ...container, requests, limits, granted: undefined }];
  });
  const nodeSelector = picked(
    source.nodeSelector,
    (key) => key in (template.nodeSelector ?? {}) || !(key in (made.nodeSelector ?? {})),
  );
  return { ...pod, spec: deriveSpec({ ...source, containers, nodeSelector, overhead: undefined }) };
}

/** What the newest revision altered that accounts for the wait, beside a pod of the one that still runs. */
export interface BadRevision {
  running: Pod;
  says: Note;
  /** No node could ever hold it, so it is more likely wrong than the nodes are. */
  isImpossible?: boolean;
}

/** Whether the failure is of a kind that a template causes, through a field of which the cache keeps little or nothing. */
function mayBeOfTemplate({ finding, error, running: { spec: old }, newest, after }: RevisionPair): boolean {
  const container = failingContainerOf(finding);
  if (container && !after.spec.source.containers.some(({ name }) => name === container)) return false;
  switch (finding.cause) {
    case 'config-missing':
    case 'service-account-missing':
      // What the pod does name was asked for before, or is injected, so the earlier template would miss it too.
      return referencesNamedIn(error, newest.spec).length === 0;
    case 'container-failed':
    case 'pod-security':
    case 'admission-denied':
      return true;
    case 'init-blocked':
      // One that has not failed may be waiting for something else.
      return finding.kind === 'init' && (finding.container.restarts > 0 || Boolean(finding.container.exitCode));
    case 'quota':
      return [...old.requests.keys()].some(
        (resource) =>
          error.includes('must specify') &&
          [requestOf, containerLimitOf].some((read) => read(old, resource) > 0n && read(newest.spec, resource) === 0n),
      );
    case 'image-pull':
      return old.source.pullSecrets.some((name) => !newest.spec.source.pullSecrets.includes(name));
    case 'no-scheduler':
      return old.schedulerName !== newest.spec.schedulerName;
    default:
      return finding.kind === 'not-created' && finding.cause === 'unknown';
  }
}

/** Only a revision that still has a pod running can be compared with: the cache keeps no earlier template. */
export function badRevisionOf(
  { pod, subject, findings: [finding], placement, quotes, verdicts }: Diagnosis,
  cluster: Cluster,
): BadRevision | undefined {
  const workload = subject && workloadOf(cluster, subject);
  if (!workload?.rollout || placement?.leavingPod || (pod && isSuperseded(cluster, pod))) return undefined;
  const isEarlier = (other: Pod): boolean =>
    (pod && isPredecessor(cluster, other, pod)) || isOutdated(cluster, other, workload);
  const pods = podsOf(cluster, workload);
  const earlier = pods.filter((other) => other.phase === 'Running' && isEarlier(other));
  const running = minBy(earlier, ({ isReady, createdAt, name }) => [!isReady, -createdAt, name]);
  const template = workload.template?.spec ?? pod?.spec;
  if (!running || !template) return undefined;
  const isNewestReady = pods.some((other) => other.isReady && !isEarlier(other));
  // A revision that has started on one node is not what stops it starting on another.
  if (isNewestReady && pod?.nodeName) return undefined;
  const newest = pod ?? { ...running, spec: template };
  const ownPart = (one: Pod): Pod => ownPartOf(one, template.source, newest.spec.source);
  const error = quotes[0]?.text ?? '';
  const comparison = {
    finding,
    error,
    running,
    newest,
    template,
    before: ownPart(running),
    after: ownPart(newest),
    cluster,
  };
  // The lead may be a mere consequence, as when the running pod holds the GPU of a node that the new one does not tolerate.
  const ownNode = verdicts?.find(({ node }) => node.name === running.nodeName);
  const others = [placement?.candidates.nodes[0], ownNode].flatMap(
    (one) =>
      one?.blockers.map((blocker): Finding => ({ kind: 'blocker', cause: blocker.cause, blocker, node: one.node })) ??
      [],
  );
  let says = firstResult([finding, ...others], (one) => changeBehind({ ...comparison, finding: one }));
  if (running.isReady && !isNewestReady && mayBeOfTemplate(comparison)) says ??= phrase('note.revision-fails');
  const blocker = finding.kind === 'blocker' ? finding.blocker : undefined;
  const isImpossible =
    blocker &&
    isLargerThanNode(blocker) &&
    placement?.candidates.nodes.every(({ blockers }) => blockers.some(isLargerThanNode));
  return (
    says && { running, says: { ...says, at: pod?.createdAt }, isImpossible: isImpossible && !placement?.wrongUnit }
  );
}
