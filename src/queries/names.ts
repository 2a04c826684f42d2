import type { Cluster } from '../cluster/cluster.js';
import type { Node } from '../cluster/model/node.js';
import type { Owner, Pod } from '../cluster/model/pod.js';
import type { Subject, Workload } from '../cluster/model/workload.js';
import { poolNameOf, zoneOf } from '../cluster/pools.js';
import { allWorkloads, podSubject, subjectOf, topOwner } from '../cluster/subjects.js';
import { groupBy } from '../common/collections.js';
import { pausingFilter, type Work } from '../common/work.js';
import { findStuck, type Stuck } from '../diagnosis/stuck.js';
import { isInScope, type NamespaceScope } from './audience.js';
import { namesKind } from './target.js';

/** What is looked for. A kind is given as the user typed it. */
export interface Sought {
  isName: (name: string) => boolean;
  kind?: string;
  namespace?: string;
}

/** An object that was found, and the workload by which people know it. */
export interface Named {
  named: Subject;
  top: Subject;
}

/** Finds pods and workloads by name. Every question looks names up here, so none finds what its asker may not see. */
export class Names {
  /** All that is stuck and that the asker may see. */
  readonly allStuck: Stuck[];

  constructor(
    readonly cluster: Cluster,
    private readonly scope: Pick<NamespaceScope, 'sees'>,
  ) {
    this.allStuck = [...findStuck(cluster).values()].filter(({ subject }) => isInScope(subject.namespace, scope));
  }

  matches({ namespace, kind, name }: Subject, sought: Sought): boolean {
    return (
      sought.isName(name) &&
      isInScope(namespace, this.scope, sought.namespace) &&
      (!sought.kind || namesKind(sought.kind, kind))
    );
  }

  /** A stuck workload also goes by the names of its waiting pods and of their owners. */
  stuck(sought: Sought): Stuck[] {
    return this.allStuck.filter(({ subject, pods, createFailure }) => {
      const matches = ({ name, kind }: Owner): boolean =>
        this.matches({ namespace: subject.namespace, kind, name }, sought);
      return (
        matches(subject) ||
        (createFailure && matches(createFailure.workload)) ||
        pods.some(({ name, owner }) => matches({ name, kind: 'Pod' }) || (owner && matches(owner)))
      );
    });
  }

  workloads(sought: Sought): Workload[] {
    return allWorkloads(this.cluster, (workload) => this.matches(workload, sought));
  }

  /** Whether stuck or not. Workloads come before pods, and one workload may be found several times. */
  *finding(sought: Sought): Work<Named[]> {
    const { cluster } = this;
    const found: Named[] = [];
    const consider = (named: Subject, top: Subject): void => {
      if (this.matches(named, sought)) found.push({ named, top });
    };
    const hasName = (one: { name: string } | undefined): boolean => one !== undefined && sought.isName(one.name);
    for (const workload of allWorkloads(cluster, (one) => hasName(one) || hasName(one.owner))) {
      const top = topOwner(workload);
      consider(top, top);
      consider(workload, top);
    }
    yield;
    const isNamed = (pod: Pod): boolean => hasName(pod) || hasName(pod.owner) || hasName(pod.burst);
    for (const pod of yield* pausingFilter(cluster.pods.values(), isNamed)) {
      const top = subjectOf(cluster, pod);
      consider(top, top);
      consider(podSubject(pod), top);
    }
    return found;
  }
}

/** A node, a pool or a zone. */
export interface Place {
  kind: 'node' | 'pool' | 'zone';
  nodes: Node[];
}

/** Every place by its name in lower case. Where names clash, a node wins over a pool, and a pool over a zone. */
export function placesIn({ nodes }: Cluster): Map<string, Place> {
  const places = new Map<string, Place>();
  const add = (kind: Place['kind'], nameOf: (node: Node) => string | undefined): void => {
    for (const [name, some] of groupBy(nodes.values(), (node) => nameOf(node)?.toLowerCase()))
      if (name && (kind !== 'node' || some.length === 1)) places.set(name, { kind, nodes: some });
  };
  add('zone', zoneOf);
  add('pool', poolNameOf);
  // The names of EKS nodes end in a domain that nobody types.
  add('node', ({ name }) => name.split('.')[0]);
  add('node', ({ name }) => name);
  return places;
}
