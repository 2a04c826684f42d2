import type { Cluster } from '../cluster/cluster.js';
import type { Pod } from '../cluster/model/pod.js';
import { subjectKey, type Subject } from '../cluster/model/workload.js';
import { allWorkloads, podSubject, subjectOf, topOwner } from '../cluster/subjects.js';
import { sortBy, uniqueBy } from '../common/collections.js';
import { isNearMiss } from './near-miss.js';
import { findStuck, type Stuck } from './stuck.js';

export interface Target {
  name: string;
  kind?: string;
  namespace?: string;
}

const KIND_NAMES: Record<string, string> = {
  Pod: 'po|pods?',
  Deployment: 'deploy|deployments?',
  ReplicaSet: 'rs|replicasets?',
  StatefulSet: 'sts|statefulsets?',
  DaemonSet: 'ds|daemonsets?',
  Job: 'jobs?',
  CronJob: 'cj|cronjobs?',
};

export const kindNamed = (word: string): string | undefined =>
  Object.entries(KIND_NAMES).find(([, names]) => new RegExp(`^(${names})(\\.(apps|batch))?$`, 'i').test(word))?.[0];

/** The readings of `NAME`, `KIND/NAME`, `NAMESPACE/NAME` or `NAMESPACE/KIND/NAME`. A namespace may be called `jobs`. */
export function readTarget(text: string): Target[] {
  const [name = '', second, third, ...rest] = text.toLowerCase().split('/').reverse();
  const kind = kindNamed(second ?? '');
  if (!name || rest.length > 0 || (third !== undefined && !kind)) return [];
  if (third !== undefined) return [{ namespace: third, kind, name }];
  return [...(kind ? [{ kind, name }] : []), { namespace: second, name }];
}

export type Resolution =
  /** `pod` is set when one pod was named. */
  | { kind: 'stuck'; stuck: Stuck; pod?: Pod }
  | { kind: 'ambiguous'; choices: Stuck[] }
  | { kind: 'healthy'; subject: Subject; pods: Pod[]; similar: Subject[] }
  | { kind: 'unknown'; similar: Subject[] };

function* everything(cluster: Cluster): Generator<{ named: Subject; subject: Subject }> {
  for (const workload of allWorkloads(cluster)) {
    const subject = topOwner(workload);
    yield { named: subject, subject };
    if (subject.kind !== workload.kind) yield { named: workload, subject };
  }
}

function resolveOne(cluster: Cluster, target: Target, inScope: (namespace: string) => boolean): Resolution {
  const isEligible = ({ namespace, kind }: Subject): boolean =>
    inScope(namespace) && (target.namespace ?? namespace) === namespace && (target.kind ?? kind) === kind;
  const allStuck = [...findStuck(cluster).values()].filter(({ subject }) => inScope(subject.namespace));
  const stuckWhere = (test: (name: string) => boolean): Stuck[] =>
    allStuck.filter(({ subject, pods, createFailure }) => {
      const isMeant = (name: string, kind: string): boolean => test(name) && isEligible({ ...subject, kind });
      return (
        isMeant(subject.name, subject.kind) ||
        (createFailure && isMeant(createFailure.workload.name, createFailure.workload.kind)) ||
        pods.some(({ name, owner }) => isMeant(name, 'Pod') || (owner && isMeant(owner.name, owner.kind)))
      );
    });

  const find = (test: (name: string) => boolean): Resolution | undefined => {
    const choices = stuckWhere(test);
    const [stuck] = choices;
    if (choices.length > 1) return { kind: 'ambiguous', choices };
    if (stuck) {
      const named = stuck.pods.filter((pod) => test(pod.name));
      const meansPod = named.length === 1 && !(test(stuck.subject.name) && isEligible(stuck.subject));
      return { kind: 'stuck', stuck, pod: meansPod ? named[0] : undefined };
    }
    const similar = stuckWhere((name) => name.startsWith(target.name)).map(({ subject }) => subject);
    for (const { named, subject } of everything(cluster)) {
      if (!test(named.name) || !isEligible(named)) continue;
      const isOwn = (pod: Pod): boolean =>
        pod.namespace === subject.namespace && subjectKey(subjectOf(cluster, pod)) === subjectKey(subject);
      return { kind: 'healthy', subject: named, pods: [...cluster.pods.values()].filter(isOwn), similar };
    }
    for (const pod of cluster.pods.values()) {
      if (test(pod.name) && isEligible(podSubject(pod)))
        return { kind: 'healthy', subject: podSubject(pod), pods: [pod], similar };
    }
    return undefined;
  };

  const resolution = find((name) => name === target.name) ?? find((name) => name.startsWith(target.name));
  if (resolution) return resolution;
  // The right name under a wrong kind or namespace is the likeliest slip of all.
  const isSimilar = ({ name, namespace }: Subject): boolean =>
    inScope(namespace) &&
    (name.includes(target.name) ||
      target.name.startsWith(`${name}-`) ||
      [name, name.slice(0, target.name.length)].some((known) => isNearMiss(target.name, known)));
  const healthy = Array.from(everything(cluster), ({ subject }) => subject).filter(isSimilar);
  const similar = [
    ...allStuck.map(({ subject }) => subject).filter(isSimilar),
    ...sortBy(healthy, ({ name }) => [name.length, name]),
  ];
  return { kind: 'unknown', similar: uniqueBy(similar, subjectKey) };
}

/** An exact name beats a beginning, and among equals the stuck one is meant. */
export function resolveTarget(
  cluster: Cluster,
  readings: readonly Target[],
  inScope: (namespace: string) => boolean,
): Resolution {
  let first: Resolution | undefined;
  for (const reading of readings) {
    const resolution = resolveOne(cluster, reading, inScope);
    if (resolution.kind !== 'unknown') return resolution;
    first ??= resolution;
  }
  return first ?? { kind: 'unknown', similar: [] };
}
