import { distance } from 'fastest-levenshtein';
import type { Cluster } from '../cluster/cluster.js';
import { isDown, type Node } from '../cluster/model/node.js';
import type { Pod } from '../cluster/model/pod.js';
import { subjectKey, type Subject, type Workload } from '../cluster/model/workload.js';
import { poolNameOf } from '../cluster/pools.js';
import { topOwner, workloadOf } from '../cluster/subjects.js';
import { groupBy, unique, uniqueBy } from '../common/collections.js';
import { pausingMap, type Work } from '../common/work.js';
import { nearest } from '../diagnosis/mistakes/near-miss.js';
import type { Phrase } from '../i18n/phrase.js';
import { nodeSentences } from '../report/node.js';
import { selectsNode } from '../scheduler/filters/node-affinity.js';
import { nodeResourcesFit } from '../scheduler/filters/node-resources-fit.js';
import { untoleratedTaints } from '../scheduler/tolerations.js';
import { isInScope, type Limits, type NamespaceScope } from './audience.js';
import { Names, placesIn } from './names.js';

const MOST_MENTIONED = 20;
/** A shorter word begins too many names by chance. */
const SHORTEST_BEGINNING = 4;

export interface MentionedWorkload {
  subject: Subject;
  isStuck: boolean;
  /** The word that named the workload or one of its pods. It is absent if an application or a release was named. */
  word?: string;
  /** The word of the sentence that led to it. */
  typed: string;
  replicas?: number;
}

/** What one cluster knows by the words of a sentence. */
export interface Mentions {
  workloads: MentionedWorkload[];
  namespaces: string[];
  /** The words that name a node, a pool or a zone. */
  places: string[];
  /** Those of the places that are nodes. */
  nodes: string[];
  /** Words that are nearly one of the names above. */
  similar: { word: string; name: string }[];
  /** With the stuck workloads that are on it, or that it is closed to. */
  node?: {
    name: string;
    says: Phrase[];
    stuck: Subject[];
    /** It is absent if its nodes are too many to name in a question. */
    pool?: { name: string; nodes: string[] };
  };
}

/** A manager's name may have its namespace before it. */
const bareName = (name: string): string => name.split(/[/_]/).at(-1)!;

/** What a controller adds to a workload's name to make a pod's. `api-gateway` and `api-v2` are other names. */
const POD_SUFFIX = /-(\d+|(?=[a-z]*\d)[a-z\d]{6,10}(-[a-z\d]{5})?|(?=[a-z]*\d|[^aeiou]+$)[a-z\d]{5})$/;

/** For each word, a workload's own name or a pod's counts first, then an application's or a release's, and then a beginning. */
function* workloadsNamed(
  words: readonly string[],
  all: readonly Workload[],
  names: Names,
  namespace?: string,
): Work<MentionedWorkload[]> {
  type Found = Pick<MentionedWorkload, 'subject' | 'word'> & { typed: string };
  const stuck = names.allStuck
    .map(({ subject }) => subject)
    .filter((one) => names.matches(one, { namespace, isName: () => true }));
  const wanted = new Set(words);
  const named = [
    ...stuck.map((top) => ({ named: top, top })),
    ...(yield* names.finding({ namespace, isName: (name) => wanted.has(name) })),
  ];
  const managed = groupBy(all, ({ manager }) => manager && bareName(manager.name));
  const byOwnName = (typed: string): Found[] =>
    named.filter((one) => one.named.name === typed).map(({ top }) => ({ subject: top, word: typed, typed }));
  const byManager = (typed: string): Found[] =>
    managed.get(typed)?.map((workload) => ({ subject: topOwner(workload), typed })) ?? [];
  // A word may be the first part of a stuck workload's name, or the name of a pod that it has since replaced.
  const byBeginning = (typed: string): Found[] =>
    stuck
      .filter(
        ({ name }) =>
          (typed.length >= SHORTEST_BEGINNING && name.startsWith(`${typed}-`)) ||
          typed.replace(POD_SUFFIX, '') === name,
      )
      .map((subject) => ({ subject, word: subject.name, typed }));
  const stuckKeys = new Set(stuck.map(subjectKey));
  return words.flatMap((typed) => {
    const found =
      [byOwnName, byManager, byBeginning].map((search) => search(typed)).find(({ length }) => length > 0) ?? [];
    return uniqueBy(found, ({ subject }) => subjectKey(subject))
      .slice(0, MOST_MENTIONED)
      .map((one) => ({
        ...one,
        isStuck: stuckKeys.has(subjectKey(one.subject)),
        replicas: workloadOf(names.cluster, one.subject)?.desired,
      }));
  });
}

/** The name that each word is nearly, such as `trainer` for `trainr`, or `api` for `api-gateway`. */
function* similarTo(
  words: readonly string[],
  all: readonly Workload[],
  places: string[],
): Work<NonNullable<Mentions['similar']>> {
  const workloads = unique(yield* pausingMap(all, (workload) => topOwner(workload).name, 1000));
  const known = unique([...workloads, ...places]);
  const found = yield* pausingMap(words, (word) => {
    const begun = places.filter((place) => place.startsWith(`${word}-`));
    const name =
      nearest(
        word,
        known.filter((one) => Math.abs(word.length - one.length) <= 2 && distance(word, one) <= 2),
      ) ??
      workloads.find((one) => word[one.length] === '-' && word.startsWith(one)) ??
      (begun.length === 1 && begun[0]);
    return name ? [{ word, name }] : [];
  });
  return found.flat();
}

function nodeMention(node: Node, { allStuck, cluster }: Names, { hidesTaints }: Limits): Mentions['node'] {
  const isTooSmallFor = (pod: Pod): boolean =>
    nodeResourcesFit(pod, cluster)!(node, []).some(
      (blocker) => blocker.cause === 'insufficient-resource' && blocker.requested > blocker.allocatable,
    );
  const concerns = (pod: Pod): boolean => {
    const { nodeName, spec } = pod;
    if (nodeName) return nodeName === node.name;
    const isClosed = isDown(node) || node.cordon !== undefined || untoleratedTaints(spec.tolerations, node).length > 0;
    return selectsNode(spec, node) && (spec.nodeSelector.length > 0 || (isClosed && !isTooSmallFor(pod)));
  };
  const stuck = allStuck.filter(({ pods }) => pods.some(concerns)).map(({ subject }) => subject);
  const pool = poolNameOf(node);
  const peers = [...cluster.nodes.values()].filter((one) => poolNameOf(one) === pool).map(({ name }) => name);
  return {
    name: node.name,
    pool: peers.length <= MOST_MENTIONED ? { name: pool?.toLowerCase() ?? '', nodes: peers } : undefined,
    says: nodeSentences(node, cluster, hidesTaints),
    stuck: stuck.slice(0, MOST_MENTIONED),
  };
}

/** Looks a sentence's words up among the names that the asker may see, and ignores the rest. */
export function* mentionsOf(
  typed: readonly string[],
  cluster: Cluster,
  scope: Limits & NamespaceScope,
): Work<Mentions> {
  const [names, places] = [new Names(cluster, scope), placesIn(cluster)];
  yield;
  const all = names.workloads({ namespace: scope.namespace, isName: () => true });
  const similar = yield* similarTo(typed, all, [...places.keys()]);
  const words = unique([...typed, ...similar.map(({ name }) => name)]);
  const isNamespace = (word: string): boolean => cluster.namespaces.has(word) || cluster.pods.cohorts.has(word);
  const nodes = words.filter((word) => places.get(word)?.kind === 'node');
  return {
    workloads: yield* workloadsNamed(words, all, names, scope.namespace),
    namespaces: words.filter((word) => isNamespace(word) && isInScope(word, scope)),
    places: words.filter((word) => places.has(word)),
    nodes,
    similar,
    node: nodes[0] ? nodeMention(places.get(nodes[0])!.nodes[0]!, names, scope) : undefined,
  };
}
