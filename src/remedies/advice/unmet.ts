import { formatRequirement } from '../../cluster/model/selectors.js';
import { labelOwner } from '../../cluster/owned-keys.js';
import { amountOf } from '../../diagnosis/amounts.js';
import { labelTypos } from '../../diagnosis/evidence/blockers.js';
import { largestAllocatable } from '../../diagnosis/evidence/resources.js';
import { nearest } from '../../diagnosis/near-miss.js';
import { isReachedByANode, isVolumePlace } from '../../diagnosis/requirements.js';
import { namedNode, zonesIn } from '../../diagnosis/scope.js';
import { phrase } from '../../i18n/phrase.js';
import type { Blocker, BlockerOf } from '../../scheduler/blocker.js';
import type { PlanContext } from '../context.js';
import { kubectl } from '../kubectl.js';
import { suggest, type Suggestion } from '../remedy.js';
import { correctSelector, preferNodes } from './edits.js';
import { suggestChange } from './simulate-change.js';
import { recreateVolume } from './storage.js';

function onSelector(blocker: BlockerOf<'node-selector'>, context: PlanContext): Suggestion[] {
  const {
    replicas: [pod],
    cluster,
  } = context;
  const [typo] = labelTypos(blocker.unmet, cluster);
  if (typo) {
    const says = phrase('advice.correct-selector', {
      field: blocker.source,
      label: `${typo.correction.key}=${typo.correction.value}`,
    });
    return [suggestChange('correct-selector', says, correctSelector(typo.typed, typo.correction), context)];
  }
  const named = namedNode(blocker.unmet);
  if (named)
    return [suggest('matching-node', phrase('advice.pinned-node-gone', { node: named }), kubectl({}, 'get', 'nodes'))];

  // Softening would also drop what the pod cannot do without, such as its operating system.
  const requirements = [...pod.spec.nodeSelector, ...(pod.spec.nodeAffinity ?? []).flatMap(({ labels }) => labels)];
  const maySoften = pod.owner?.kind !== 'DaemonSet' && !requirements.some(({ key }) => labelOwner(key));
  return [
    suggest('matching-node', phrase('advice.matching-node', { labels: blocker.unmet.map(formatRequirement) })),
    ...(maySoften ? [suggestChange('loosen', phrase('advice.prefer-nodes'), preferNodes, context)] : []),
  ];
}

function onVolume(
  { volume, claim, unmet }: BlockerOf<'volume-node-affinity' | 'volume-zone'>,
  { verdicts, cluster }: PlanContext,
): Suggestion[] {
  const labels = unmet.map(formatRequirement);
  if (isReachedByANode(volume, verdicts)) return [suggest('correct', phrase('advice.follow-volume', { labels }))];
  const recreate: Suggestion = { kind: 'recreate-volume', parts: [recreateVolume(volume)] };
  if (labelTypos(unmet, cluster).length > 0) return [{ ...recreate, kind: 'correct' }];
  const node = namedNode(unmet);
  if (node)
    return [
      {
        kind: 'matching-node',
        parts: [
          { says: [phrase('advice.bring-node-back', { node }), phrase('advice.start-afresh', { claim: claim.name })] },
        ],
      },
    ];
  const zones = zonesIn(unmet);
  // A driver wrote the zone, and the disk is really there.
  if (zones.length > 0) return [suggest('matching-node', phrase('advice.node-in-zone', { zones }))];
  return [suggest('matching-node', phrase('advice.node-for-volume', { labels })), recreate];
}

/** What to do when no node meets one of the pod's requirements. */
export function adviceOnUnmet(unmet: Blocker, context: PlanContext): Suggestion[] {
  if (unmet.cause === 'node-selector') return onSelector(unmet, context);
  if (isVolumePlace(unmet)) return onVolume(unmet, context);
  if (unmet.cause !== 'insufficient-resource') return [];
  const { resource, requested } = unmet;
  const values = { resource, needs: amountOf(resource, requested) };
  const { cluster, placement } = context;
  const offered = [...cluster.nodes.values()].flatMap(({ allocatable }) => [...allocatable.keys()]);
  const known = largestAllocatable(cluster, resource) === 0n ? nearest(resource, new Set(offered)) : undefined;
  if (known) return [suggest('correct', phrase('advice.resource-typo', { resource, known }))];
  if (placement.candidates.others.some(({ node }) => requested <= (node.allocatable.get(resource) ?? 0n)))
    return [suggest('correct', phrase('advice.device-elsewhere', values))];
  return [
    suggest(
      'matching-node',
      phrase(largestAllocatable(cluster, resource) > 0n ? 'advice.more-devices' : 'advice.device-plugin', values),
    ),
  ];
}
