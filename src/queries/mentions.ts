import type { Cluster } from '../cluster/cluster.js';
import { isDown, type Node } from '../cluster/model/node.js';
import { subjectKey, type Subject } from '../cluster/model/workload.js';
import { topOwner } from '../cluster/subjects.js';
import { sortBy, uniqueBy } from '../common/collections.js';
import type { Stuck } from '../diagnosis/stuck.js';
import { selectsNode } from '../scheduler/filters/node-affinity.js';
import { isInScope, type NamespaceScope } from './audience.js';
import { Names, placesIn } from './names.js';

const MOST_MENTIONED = 20;
/** A shorter word begins too many names by chance. */
const SHORTEST_BEGINNING = 4;

export interface MentionedWorkload {
  subject: Subject;
  isStuck: boolean;
  /** The word that named the workload or one of its pods. It is absent if an application or a release was named. */
  word?: string;
}

/** What one cluster knows by the words of a sentence. */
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

/** A workload's own name or a pod's counts first, then an application's or a release's, and then a beginning. */
function workloadsNamed(words: readonly string[], names: Names, namespace?: string): MentionedWorkload[] {
  type Found = Omit<MentionedWorkload, 'isStuck'>;
  const stuck = names.allStuck.map(({ subject }) => subject);
  const own = { namespace, isName: (name: string) => words.includes(name) };
  const byOwnName = (): Found[] => {
    const named = [
      ...stuck.filter((one) => names.matches(one, own)).map((top) => ({ named: top, top })),
      ...names.all(own),
    ];
    const podsFirst = sortBy(named, (one) => [one.named.kind !== 'Pod']);
    return podsFirst.map((one) => ({ subject: one.top, word: one.named.name }));
  };
  const byManager = (): Found[] =>
    names
      .workloads({ namespace, isName: () => true })
      .filter(({ manager }) => manager && words.includes(bareName(manager.name)))
      .map((workload) => ({ subject: topOwner(workload) }));
  // A word may be the first part of a stuck workload's name, or the name of a pod that it has since replaced.
  const isBegun = (name: string): boolean =>
    words.some(
      (word) => word.length >= SHORTEST_BEGINNING && (name.startsWith(`${word}-`) || word.startsWith(`${name}-`)),
    );
  const byBeginning = (): Found[] =>
    stuck
      .filter((one) => names.matches(one, { namespace, isName: isBegun }))
      .map((subject) => ({ subject, word: subject.name }));
  const found = [byOwnName, byManager, byBeginning].map((search) => search()).find(({ length }) => length > 0) ?? [];
  const stuckKeys = new Set(stuck.map(subjectKey));
  return uniqueBy(found, ({ subject }) => subjectKey(subject))
    .slice(0, MOST_MENTIONED)
    .map((one) => ({ ...one, isStuck: stuckKeys.has(subjectKey(one.subject)) }));
}

function nodeMention(node: Node, { allStuck }: Names): Mentions['node'] {
  const state = isDown(node) ? 'not-ready' : node.cordon ? 'cordoned' : 'ready';
  const concerns = ({ pods }: Stuck): boolean =>
    pods.some(({ nodeName, spec }) =>
      nodeName
        ? nodeName === node.name
        : selectsNode(spec, node) && (state !== 'ready' || spec.nodeSelector.length > 0),
    );
  const stuck = allStuck.filter(concerns).map(({ subject }) => subject);
  return { name: node.name, state, stuck: stuck.slice(0, MOST_MENTIONED) };
}

/** Looks a sentence's words up among the names that the asker may see, and ignores the rest. */
export function mentionsOf(words: readonly string[], cluster: Cluster, scope: NamespaceScope): Mentions {
  const [names, places] = [new Names(cluster, scope), placesIn(cluster)];
  const isNamespace = (word: string): boolean => cluster.namespaces.has(word) || cluster.pods.cohorts.has(word);
  const node = words.map((word) => cluster.nodes.get(word)).find(Boolean);
  return {
    workloads: workloadsNamed(words, names, scope.namespace),
    namespaces: words.filter((word) => isNamespace(word) && isInScope(word, scope)),
    places: words.filter((word) => places.has(word)),
    node: node && nodeMention(node, names),
  };
}
