import type { Cluster } from '../../cluster/cluster.js';
import type { Pod } from '../../cluster/model/pod.js';
import { formatLabel } from '../../cluster/model/selectors.js';
import { labelOwner } from '../../cluster/owned-keys.js';
import { isGpu } from '../../cluster/quantity.js';
import { phrase } from '../../i18n/phrase.js';
import type { Blocker } from '../../scheduler/blocker.js';
import { placedMatching } from '../../scheduler/placed-pods.js';
import { leadingBlocker, type Candidates } from '../candidates/candidates.js';
import { isDevice, type Shortage } from '../candidates/requirements.js';
import type { Placement } from '../diagnosis.js';
import { noteOf, type Note } from '../note.js';
import { labelNotes, poolSuccessor, tolerationNotes, typoNotes } from './blockers.js';
import { deviceFaultSentence, otherDevicesLike } from './devices.js';
import { closureNotes } from './drain.js';
import { addedSelectorsInTheWay, requestNotes, selectorValues } from './provenance.js';
import { deviceHolderNotes, idleDevicesNote, largestAllocatable } from './resources.js';
import { closedDomainNode } from './spread.js';

/** A rule that no candidate meets may be met on nodes that are kept for others. */
function companionNotes(pod: Pod, { others }: Candidates, cluster: Cluster): Note[] {
  const hosts = new Set(Array.from(placedMatching(cluster, pod.spec.podAffinity), ({ node }) => node));
  if (hosts.size === 0) return [phrase('note.no-companion')];
  const elsewhere = others.filter(({ node }) => hosts.has(node)).map(({ node }) => node.name);
  return elsewhere.length > 0 ? [phrase('note.companion-elsewhere', { nodes: elsewhere })] : [];
}

function onShortage(
  { resource }: Shortage,
  pod: Pod,
  { candidates: { unmet, nodes }, deviceFault, wrongUnit, leavingPod }: Placement,
  cluster: Cluster,
): Note[] {
  if (deviceFault) return unmet ? [] : [deviceFaultSentence(deviceFault)];
  if (unmet) {
    const devices = largestAllocatable(cluster, resource) === 0n ? otherDevicesLike(resource, cluster) : [];
    return devices.length > 0 ? [phrase('note.other-devices', { devices })] : [];
  }
  const holders = isDevice(resource) && !leavingPod ? deviceHolderNotes(resource, nodes, cluster).slice(0, 1) : [];
  return wrongUnit ? [] : [...requestNotes(pod, resource, cluster), ...holders];
}

function onBlocker(blocker: Blocker, pod: Pod, placement: Placement, cluster: Cluster): Note[] {
  const { candidates, scope, leavingPod } = placement;
  const { name: node, badConditions: conditions } = candidates.nodes[0].node;
  if ('unmet' in blocker) {
    const typos = typoNotes(blocker.unmet, cluster);
    if (typos.length > 0) return typos;
    // A pool that is missing has often been replaced by one of another name.
    const pools = blocker.unmet.filter(({ key }) => labelOwner(key) === 'pool');
    const successor = poolSuccessor(blocker.unmet, cluster)?.correction;
    const label = successor && formatLabel(successor);
    return [...(label ? [noteOf('change', 'note.pool-successor', { label })] : []), ...labelNotes(pools, cluster)];
  }
  if (blocker.cause === 'insufficient-resource') return onShortage(blocker, pod, placement, cluster);
  if (blocker.cause === 'cordoned' && conditions.length > 0) return [phrase('note.node-reports', { node, conditions })];
  if (blocker.cause === 'cordoned') return closureNotes(candidates.nodes[0].node, cluster);
  const closed = closedDomainNode(blocker, candidates);
  if (closed) return [phrase('note.closed-domain', { node: closed.name })];
  if (blocker.cause === 'pod-affinity') return companionNotes(pod, candidates, cluster);
  if (blocker.cause === 'pod-anti-affinity' && blocker.rule === 'theirs' && !leavingPod)
    return [phrase('note.their-rule', { holder: blocker.holder, node: blocker.holder.nodeName ?? node })];
  if (blocker.cause === 'host-port' && !leavingPod)
    return [phrase('note.port-holder', { node, holder: blocker.holder })];
  if (blocker.cause !== 'taint') return [];
  const wantsGpu = scope.kind === 'device' && isGpu(scope.resource);
  return [
    ...tolerationNotes(blocker.taint, pod),
    ...(wantsGpu ? [idleDevicesNote(scope.resource, candidates.nodes, cluster)] : []),
  ];
}

/** The evidence that must follow the first sentence, which would mislead by itself. */
export function highlightsOf(pod: Pod, placement: Placement, cluster: Cluster): Note[] {
  const { candidates, leavingPod } = placement;
  // Preemption's victims are terminating too, and that is told in its own words.
  const isTold = leavingPod && !pod.trouble?.nominatedNode;
  return [
    ...onBlocker(leadingBlocker(candidates), pod, placement, cluster),
    ...addedSelectorsInTheWay(pod, candidates, cluster).map((added) =>
      noteOf('origin', `note.selector-from.${added.from}`, selectorValues(added)),
    ),
    ...(isTold ? [phrase(`note.${leavingPod.kind}`, { holder: leavingPod.holder })] : []),
  ];
}
