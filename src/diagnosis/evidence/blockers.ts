import type { Cluster } from '../../cluster/cluster.js';
import type { Node, Taint } from '../../cluster/model/node.js';
import type { Pod } from '../../cluster/model/pod.js';
import { formatRequirement, formatSelector, type Requirement } from '../../cluster/model/selectors.js';
import { subjectKey } from '../../cluster/model/workload.js';
import { subjectOf } from '../../cluster/subjects.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Blocker, BlockerOf } from '../../scheduler/blocker.js';
import type { Ranked } from '../closest.js';
import { isNearMiss } from '../near-miss.js';
import { NodeLabels } from '../node-labels.js';
import { shortageNotes } from './resources.js';

const MOST_EXPLAINED = 4;

/** A pod of the same workload from before the last change to its template. */
export const isPredecessor = (cluster: Cluster, other: Pod, pod: Pod): boolean =>
  other.owner?.name !== pod.owner?.name &&
  pod.owner?.kind === 'ReplicaSet' &&
  subjectKey(subjectOf(cluster, other)) === subjectKey(subjectOf(cluster, pod));

function tolerationNotes(taint: Taint, pod: Pod): Phrase[] {
  const near =
    pod.spec.tolerations.find(({ key }) => key === taint.key) ??
    pod.spec.tolerations.find(({ key }) => key && isNearMiss(key, taint.key));
  if (!near) return [];
  const toleration: Taint = { key: near.key ?? '', value: near.value, effect: near.effect ?? '' };
  if (near.key !== taint.key) return [phrase('note.toleration-key', { toleration, taint })];
  return [
    phrase(near.effect && near.effect !== taint.effect ? 'note.toleration-effect' : 'note.toleration-value', {
      toleration,
      taint,
    }),
  ];
}

function labelNotes(unmet: readonly Requirement[], cluster: Cluster): Phrase[] {
  const labels = new NodeLabels(cluster);
  return unmet
    .filter(({ key }) => key !== 'metadata.name')
    .slice(0, MOST_EXPLAINED)
    .flatMap(({ key, operator, values: wanted }) => {
      const values = labels.valuesOf(key);
      const value = operator === 'In' || operator === 'Exists' ? (wanted[0] ?? '') : undefined;
      const correction = value === undefined ? undefined : labels.correctionOf({ key, value });
      const format = (label: { key: string; value?: string }): string =>
        operator === 'In' ? `${label.key}=${label.value}` : label.key;
      return [
        values.length > 0 ? phrase('note.label-values', { key, values }) : phrase('note.label-absent', { key }),
        ...(correction
          ? [phrase('note.label-typo', { typed: format({ key, value }), known: format(correction) })]
          : []),
      ];
    });
}

function spreadNotes({ constraint, skew }: BlockerOf<'topology-spread'>): Phrase[] {
  if (!skew) return [];
  const values = {
    key: constraint.topologyKey,
    maxSkew: constraint.maxSkew,
    domain: skew.domain,
    matching: skew.matching,
  };
  return skew.emptiest === undefined
    ? [phrase('note.spread-min-domains', { ...values, minDomains: constraint.minDomains })]
    : [phrase('note.spread-skew', { ...values, emptiest: skew.emptiest, fewest: skew.fewest })];
}

function notesOn(blocker: Blocker, pod: Pod, node: Node, ranked: readonly Ranked[], cluster: Cluster): Phrase[] {
  const rollout =
    'holder' in blocker && isPredecessor(cluster, blocker.holder, pod)
      ? [phrase('note.rollout', { holder: blocker.holder })]
      : [];
  switch (blocker.cause) {
    case 'cordoned':
      return [cordonNote(node)];
    case 'taint':
      return tolerationNotes(blocker.taint, pod);
    case 'node-unhealthy': {
      const unhealthy = ranked
        .filter((other) => other.node.badConditions.length > 0)
        .map((other) => phrase('item.ailing', { node: other.node.name, conditions: other.node.badConditions }));
      return unhealthy.length > 0 ? [phrase('note.ailing', { nodes: unhealthy })] : [];
    }
    case 'node-selector':
      return labelNotes(blocker.unmet, cluster);
    case 'insufficient-resource':
      return shortageNotes(blocker, ranked, cluster);
    case 'volume-node-affinity':
    case 'volume-zone': {
      const chain = {
        pod: pod.name,
        claim: blocker.claim.name,
        volume: blocker.volume.name,
        needs: blocker.unmet.map(formatRequirement),
      };
      return [phrase('note.volume-chain', chain), ...labelNotes(blocker.unmet, cluster)];
    }
    case 'topology-spread':
      return spreadNotes(blocker);
    case 'pod-anti-affinity': {
      const values = {
        holder: blocker.holder,
        node: node.name,
        key: blocker.term.topologyKey,
        selector: formatSelector(blocker.term.selector),
      };
      return [
        phrase(blocker.rule === 'own' ? 'note.repelled-by-own-rule' : 'note.repelled-by-their-rule', values),
        ...rollout,
      ];
    }
    case 'host-port':
    case 'volume-in-use':
      return rollout;
    default:
      return [];
  }
}

export function cordonNote({ name: node, cordon }: Node): Phrase {
  if (!cordon?.at) return phrase('note.cordon-unknown', { node });
  return cordon.by
    ? phrase('note.cordon', { node, at: { time: cordon.at }, client: cordon.by })
    : phrase('note.cordon-time', { node, at: { time: cordon.at } });
}

/** The evidence behind the closest node's blockers. */
export function notesOnBlockers(
  obstacles: readonly Blocker[],
  pod: Pod,
  ranked: readonly Ranked[],
  cluster: Cluster,
): Phrase[] {
  const [closest] = ranked;
  return closest
    ? obstacles.slice(0, MOST_EXPLAINED).flatMap((blocker) => notesOn(blocker, pod, closest.node, ranked, cluster))
    : [];
}
