import type { Cluster } from '../cluster/cluster.js';
import { isDown, type Node } from '../cluster/model/node.js';
import { subjectKey, type Subject } from '../cluster/model/workload.js';
import { poolNameOf, zoneOf } from '../cluster/pools.js';
import { allWorkloads, subjectOf, topOwner } from '../cluster/subjects.js';
import { uniqueBy } from '../common/collections.js';
import { findStuck, type Stuck } from '../diagnosis/stuck.js';
import { selectsNode } from '../scheduler/filters/node-affinity.js';
import { isInScope, type Extent } from './audience.js';

const MOST_MENTIONED = 20;
/** A shorter word begins too many names by chance. */
const SHORTEST_BEGINNING = 4;

export interface MentionedWorkload {
  subject: Subject;
  isStuck: boolean;
  /** As it was named, if by itself or by one of its pods and not through an application or a release. */
  word?: string;
}

/** What one cluster knows by the words of a sentence. It goes between instances, so it only gains fields. */
export interface Mentions {
  workloads: MentionedWorkload[];
  namespaces: string[];
  /** The words that name a node, a pool or a zone. */
  places: string[];
  /** With the stuck workloads that are on it, or that it is closed to. */
  node?: { name: string; state: 'ready' | 'cordoned' | 'not-ready'; stuck: Subject[] };
}

/** A manager's name may have its namespace before it. */
const bareName = (name: string): string => name.split(/[/_]/).at(-1)!;

function workloadsNamed(
  words: readonly string[],
  cluster: Cluster,
  allStuck: Map<string, Stuck>,
  extent: Extent,
): MentionedWorkload[] {
  const found = (subject: Subject, word?: string): MentionedWorkload[] =>
    isInScope(subject.namespace, extent, extent.namespace)
      ? [{ subject, word, isStuck: allStuck.has(subjectKey(subject)) }]
      : [];
  const workloads = [...allWorkloads(cluster)];
  const stuck = [...allStuck.values()].map(({ subject }) => subject);
  const named = [...stuck, ...workloads.map(topOwner)].flatMap((subject) =>
    words.includes(subject.name) ? found(subject, subject.name) : [],
  );
  const byPod = [...cluster.pods.values()].flatMap((pod) =>
    words.includes(pod.name) ? found(subjectOf(cluster, pod), pod.name) : [],
  );
  const managed = (): MentionedWorkload[] =>
    workloads.flatMap((one) => (one.manager && words.includes(bareName(one.manager.name)) ? found(topOwner(one)) : []));
  const begun = (): MentionedWorkload[] =>
    stuck.flatMap((subject) => {
      // Either the name's first part, or a pod of it that has since been replaced.
      const word = words.find(
        (one) =>
          one.length >= SHORTEST_BEGINNING &&
          (subject.name.startsWith(`${one}-`) || one.startsWith(`${subject.name}-`)),
      );
      return word ? found(subject, subject.name) : [];
    });
  const direct = [...byPod, ...named];
  const all = [() => direct, managed, begun].map((search) => search()).find(({ length }) => length > 0) ?? [];
  return uniqueBy(all, ({ subject }) => subjectKey(subject)).slice(0, MOST_MENTIONED);
}

function nodeMention(node: Node, allStuck: Map<string, Stuck>, extent: Extent): Mentions['node'] {
  const state = isDown(node) ? 'not-ready' : node.cordon ? 'cordoned' : 'ready';
  const concerns = ({ subject, pods }: Stuck): boolean =>
    isInScope(subject.namespace, extent) &&
    pods.some(({ nodeName, spec }) =>
      nodeName
        ? nodeName === node.name
        : selectsNode(spec, node) && (state !== 'ready' || spec.nodeSelector.length > 0),
    );
  return {
    name: node.name,
    state,
    stuck: [...allStuck.values()]
      .filter(concerns)
      .map(({ subject }) => subject)
      .slice(0, MOST_MENTIONED),
  };
}

/** Looks a sentence's words up among the names that the asker may see, and ignores the rest. */
export function mentionsOf(words: readonly string[], cluster: Cluster, extent: Extent): Mentions {
  const allStuck = findStuck(cluster);
  const isNamespace = (word: string): boolean => cluster.namespaces.has(word) || cluster.pods.cohorts.has(word);
  const places = new Set(
    [...cluster.nodes.values()].flatMap((one) => [one.name, one.name.split('.')[0], poolNameOf(one), zoneOf(one)]),
  );
  const node = words.map((word) => cluster.nodes.get(word)).find(Boolean);
  return {
    workloads: workloadsNamed(words, cluster, allStuck, extent),
    namespaces: words.filter((word) => isNamespace(word) && isInScope(word, extent)),
    places: words.filter((word) => places.has(word)),
    node: node && nodeMention(node, allStuck, extent),
  };
}
