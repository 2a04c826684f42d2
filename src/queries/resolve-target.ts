import type { Cluster } from '../cluster/cluster.js';
import type { Owner, Pod } from '../cluster/model/pod.js';
import { subjectKey, type Subject } from '../cluster/model/workload.js';
import { allWorkloads, podSubject, subjectOf, topOwner } from '../cluster/subjects.js';
import { sortBy, uniqueBy } from '../common/collections.js';
import { isNearMiss } from '../diagnosis/mistakes/near-miss.js';
import { findStuck, type Stuck } from '../diagnosis/stuck.js';
import type { Extent } from './audience.js';
import { namesKind, type Target } from './target.js';

export type Resolution =
  /** `pod` is set when one pod was named. */
  | { kind: 'stuck'; stuck: Stuck; pod?: Pod }
  | { kind: 'ambiguous'; choices: Stuck[] }
  /** `similar` are stuck, and begin with the same name. */
  | { kind: 'healthy'; subject: Subject; pods: Pod[]; similar: Subject[] }
  | { kind: 'several-healthy'; subjects: Subject[] }
  /** Not in the namespace that was given, but in others. */
  | { kind: 'elsewhere'; namespace: string; subjects: Subject[] }
  | { kind: 'unknown'; similar: Subject[] };

type NameTest = (name: string) => boolean;

/** The workloads and pods that one reading of a target may mean. */
class Search {
  constructor(
    private readonly cluster: Cluster,
    private readonly allStuck: readonly Stuck[],
    private readonly target: Target,
    private readonly sees: (namespace: string) => boolean,
  ) {}

  /** An exact name beats a beginning, and among equals the stuck one is meant. */
  resolve(): Resolution | undefined {
    return this.find((name) => name === this.target.name) ?? this.find((name) => name.startsWith(this.target.name));
  }

  private isMeant({ namespace, kind, name }: Subject, test: NameTest): boolean {
    const { target } = this;
    return (
      test(name) &&
      this.sees(namespace) &&
      (target.namespace ?? namespace) === namespace &&
      (!target.kind || namesKind(target.kind, kind))
    );
  }

  stuckWhere(test: NameTest): Stuck[] {
    return this.allStuck.filter(({ subject, pods, createFailure }) => {
      const isMeant = ({ name, kind }: Owner): boolean =>
        this.isMeant({ namespace: subject.namespace, kind, name }, test);
      return (
        isMeant(subject) ||
        (createFailure && isMeant(createFailure.workload)) ||
        pods.some(({ name, owner }) => isMeant({ name, kind: 'Pod' }) || (owner && isMeant(owner)))
      );
    });
  }

  /** Workloads before their pods, one for each workload. */
  private healthyWhere(test: NameTest): { named: Subject; top: Subject }[] {
    const { cluster } = this;
    const found: { named: Subject; top: Subject }[] = [];
    const consider = (named: Subject, top: Subject): void => {
      if (this.isMeant(named, test)) found.push({ named, top });
    };
    for (const workload of allWorkloads(cluster)) {
      consider(topOwner(workload), topOwner(workload));
      consider(workload, topOwner(workload));
    }
    for (const pod of cluster.pods.values()) {
      if (!test(pod.name) && !(pod.owner && test(pod.owner.name))) continue;
      const top = subjectOf(cluster, pod);
      consider(top, top);
      consider(podSubject(pod), top);
    }
    return uniqueBy(found, ({ top }) => subjectKey(top));
  }

  private find(test: NameTest): Resolution | undefined {
    const choices = this.stuckWhere(test);
    const [stuck] = choices;
    if (choices.length > 1) return { kind: 'ambiguous', choices };
    if (stuck) {
      const named = stuck.pods.filter((pod) => test(pod.name));
      return {
        kind: 'stuck',
        stuck,
        pod: named.length === 1 && !this.isMeant(stuck.subject, test) ? named[0] : undefined,
      };
    }
    const healthy = this.healthyWhere(test);
    const similar = this.stuckWhere((name) => name.startsWith(this.target.name)).map(({ subject }) => subject);
    if (healthy.length > 1 && similar.length === 0)
      return { kind: 'several-healthy', subjects: healthy.map(({ top }) => top) };
    if (!healthy[0]) return undefined;
    const { named, top } = healthy[0];
    const isOwn = (pod: Pod): boolean =>
      pod.namespace === top.namespace &&
      (named.kind === 'Pod' ? pod.name === named.name : subjectKey(subjectOf(this.cluster, pod)) === subjectKey(top));
    return { kind: 'healthy', subject: named, pods: [...this.cluster.pods.values()].filter(isOwn), similar };
  }
}

export function subjectsIn(resolution: Resolution | undefined): Subject[] {
  switch (resolution?.kind) {
    case 'stuck':
      return [resolution.stuck.subject];
    case 'ambiguous':
      return resolution.choices.map(({ subject }) => subject);
    case 'healthy':
      return [resolution.subject];
    case 'several-healthy':
    case 'elsewhere':
      return resolution.subjects;
    case 'unknown':
      return resolution.similar;
    case undefined:
      return [];
  }
}

function similarTo(
  typed: string,
  cluster: Cluster,
  allStuck: readonly Stuck[],
  sees: (namespace: string) => boolean,
): Subject[] {
  const isSimilar = ({ name, namespace }: Subject): boolean =>
    sees(namespace) &&
    (name.includes(typed) ||
      typed.startsWith(`${name}-`) ||
      [name, name.slice(0, typed.length)].some((known) => isNearMiss(typed, known)));
  const healthy = sortBy(Array.from(allWorkloads(cluster), topOwner).filter(isSimilar), ({ name }) => [
    name.length,
    name,
  ]);
  return uniqueBy([...allStuck.map(({ subject }) => subject).filter(isSimilar), ...healthy], subjectKey);
}

/** Whether the target is the whole name of something stuck. It looks at nothing that runs. */
export function isStuckByName(
  cluster: Cluster,
  readings: readonly Target[],
  { namespace, sees = () => true }: Extent,
): boolean {
  const allStuck = [...findStuck(cluster).values()];
  return readings.some(
    (reading) =>
      new Search(cluster, allStuck, { namespace, ...reading }, sees).stuckWhere((name) => name === reading.name)
        .length > 0,
  );
}

export function resolveTarget(
  cluster: Cluster,
  readings: readonly Target[],
  { namespace, sees = () => true }: Extent,
): Resolution {
  const allStuck = [...findStuck(cluster).values()];
  const search = (target: Target): Resolution | undefined => new Search(cluster, allStuck, target, sees).resolve();
  const targets = readings.map((reading) => ({ ...reading, namespace: reading.namespace ?? namespace }));
  for (const target of targets) {
    const resolution = search(target);
    if (resolution) return resolution;
  }
  for (const target of targets) {
    const subjects = target.namespace ? subjectsIn(search({ ...target, namespace: undefined })) : [];
    if (subjects.length > 0) return { kind: 'elsewhere', namespace: target.namespace!, subjects };
  }
  return { kind: 'unknown', similar: readings[0] ? similarTo(readings[0].name, cluster, allStuck, sees) : [] };
}
