import type { Cluster } from '../../cluster/cluster.js';
import type { Node } from '../../cluster/model/node.js';
import type { Pod, PodTerm } from '../../cluster/model/pod.js';
import { getOrCreate } from '../../common/collections.js';
import type { BlockerOf } from '../blocker.js';
import type { AssumedPod, Check, Filter } from '../filter.js';
import { located, placedMatching, termMatches } from '../placed-pods.js';

type Repulsion = BlockerOf<'pod-anti-affinity'>;

const shareDomain = (a: Node, b: Node, { topologyKey }: PodTerm): boolean =>
  a.labels.has(topologyKey) && a.labels.get(topologyKey) === b.labels.get(topologyKey);

function checkAffinity(pod: Pod, cluster: Cluster): Check {
  const terms = pod.spec.podAffinity;
  if (terms.length === 0) return () => [];
  // A companion must match every term at once, and be on a node that has one of their labels.
  const matchesAll = (other: Pod): boolean => terms.every((term) => termMatches(cluster, term, other));
  const inADomain = ({ node }: AssumedPod): boolean => terms.some(({ topologyKey }) => node.labels.has(topologyKey));
  const companions = [...placedMatching(cluster, terms)].filter(inADomain);
  const domains = new Map(
    terms.map((term) => [term, new Set(companions.map(({ node }) => node.labels.get(term.topologyKey)))]),
  );
  const matchesItself = matchesAll(pod);

  return (node, assumedPods) => {
    const imagined = assumedPods.filter((assumed) => inADomain(assumed) && matchesAll(assumed.pod));
    // The first pod of a group that wants its own company may start anywhere.
    const isFirst = matchesItself && companions.length + imagined.length === 0;
    const isMet = (term: PodTerm): boolean =>
      node.labels.has(term.topologyKey) &&
      (isFirst ||
        domains.get(term)?.has(node.labels.get(term.topologyKey)) ||
        imagined.some((assumed) => shareDomain(assumed.node, node, term)));
    return terms.filter((term) => !isMet(term)).map((term) => ({ cause: 'pod-affinity', term }));
  };
}

function checkAntiAffinity(pod: Pod, cluster: Cluster, rule: Repulsion['rule']): Check {
  /** By topology key, then by domain. */
  const barred = new Map<string, Map<string | undefined, Repulsion>>();
  const bar = (term: PodTerm, holders: Iterable<AssumedPod>): void => {
    const domains = getOrCreate(barred, term.topologyKey, () => new Map());
    for (const { pod: holder, node } of holders) {
      const domain = node.labels.get(term.topologyKey);
      if (domain !== undefined && !domains.has(domain))
        domains.set(domain, { cause: 'pod-anti-affinity', term, holder, rule });
    }
  };
  if (rule === 'own') {
    for (const term of pod.spec.podAntiAffinity) bar(term, placedMatching(cluster, [term]));
  } else {
    for (const [terms, holders] of cluster.pods.repelling) {
      for (const term of terms) if (termMatches(cluster, term, pod)) bar(term, located(cluster, holders));
    }
  }

  // The scheduler skips the filter when no rule of this pod or of a placed one applies, and so overlooks a nominee's.
  const heedsNominees =
    pod.spec.podAffinity.length + pod.spec.podAntiAffinity.length > 0 ||
    [...barred.values()].some(({ size }) => size > 0);

  return (node, assumedPods) => {
    const blockers: Repulsion[] = [];
    for (const [topologyKey, domains] of barred) {
      const blocker = domains.get(node.labels.get(topologyKey));
      if (blocker) blockers.push(blocker);
    }
    for (const assumed of assumedPods) {
      if (assumed.nominated && !heedsNominees) continue;
      const [author, target] = rule === 'own' ? [pod, assumed.pod] : [assumed.pod, pod];
      const term = author.spec.podAntiAffinity.find(
        (one) => shareDomain(assumed.node, node, one) && termMatches(cluster, one, target),
      );
      if (term) blockers.push({ cause: 'pod-anti-affinity', term, holder: assumed.pod, rule });
    }
    return blockers;
  };
}

export const interPodAffinity: Filter = (pod, cluster) => {
  const checks = [
    checkAffinity(pod, cluster),
    checkAntiAffinity(pod, cluster, 'own'),
    checkAntiAffinity(pod, cluster, 'theirs'),
  ];
  return (node, assumedPods) => checks.flatMap((check) => check(node, assumedPods));
};
