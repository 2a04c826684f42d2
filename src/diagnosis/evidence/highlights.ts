import type { Cluster } from '../../cluster/cluster.js';
import type { Pod } from '../../cluster/model/pod.js';
import { siblingBehind } from '../../cluster/reservations.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Blocker } from '../../scheduler/blocker.js';
import { placedMatching } from '../../scheduler/placed-pods.js';
import { leadingBlocker, type Candidates } from '../candidates.js';
import type { Placement } from '../diagnosis.js';
import { isGpu } from '../requirements.js';
import { tolerationNotes, typoNotes } from './blockers.js';
import { idleDevicesNote } from './resources.js';

/** A rule that no candidate meets may be met on nodes that are kept for others. */
function companionNotes(pod: Pod, { others }: Candidates, cluster: Cluster): Phrase[] {
  const hosts = new Set(Array.from(placedMatching(cluster, pod.spec.podAffinity), ({ node }) => node));
  if (hosts.size === 0) return [phrase('note.no-companion')];
  const elsewhere = others.filter(({ node }) => hosts.has(node)).map(({ node }) => node.name);
  return elsewhere.length > 0 ? [phrase('note.companion-elsewhere', { nodes: elsewhere })] : [];
}

function onBlocker(blocker: Blocker, pod: Pod, { candidates, scope, handover }: Placement, cluster: Cluster): Phrase[] {
  if ('unmet' in blocker) return typoNotes(blocker.unmet, cluster);
  if (blocker.cause === 'pod-affinity') return companionNotes(pod, candidates, cluster);
  if (blocker.cause === 'host-port' && !handover)
    return [phrase('note.port-holder', { node: candidates.nodes[0].node.name, holder: blocker.holder })];
  if (blocker.cause !== 'taint') return [];
  const sibling = siblingBehind(pod, blocker.taint, candidates.nodes[0].node, cluster);
  const wantsGpu = scope.kind === 'device' && isGpu(scope.resource);
  return [
    ...tolerationNotes(blocker.taint, pod),
    ...(sibling ? [phrase('note.lost-toleration', { sibling })] : []),
    ...(wantsGpu ? [idleDevicesNote(scope.resource, candidates.nodes, cluster)] : []),
  ];
}

/** What the first sentence must not go without. */
export function highlightsOf(pod: Pod, placement: Placement, cluster: Cluster): Phrase[] {
  const { candidates, handover } = placement;
  // Preemption's victims are terminating too, and that is told in its own words.
  const isTold = handover && !pod.trouble?.nominatedNode;
  return [
    ...onBlocker(leadingBlocker(candidates), pod, placement, cluster),
    ...(isTold ? [phrase(`note.${handover.kind}`, { holder: handover.holder })] : []),
  ];
}
