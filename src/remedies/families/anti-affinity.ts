import { HOSTNAME } from '../../cluster/model/node.js';
import { areSiblings } from '../../cluster/subjects.js';
import { rollsByReplicaSet } from '../../cluster/workload-traits.js';
import { isTiedToOneNode } from '../../diagnosis/candidates/scope.js';
import { phrase } from '../../i18n/phrase.js';
import type { BlockerOf } from '../../scheduler/blocker.js';
import type { PlanContext } from '../context.js';
import { suggest, type Proposal } from '../remedy.js';
import { newNodeNoun } from './resources.js';
import { stopOldFirst } from './rollout.js';
import { editing, preferPods } from './template-edits.js';

/** Softening the rule is not enough by itself: placed replicas keep the required one, and repel their successors. */
function softenAntiAffinity(context: PlanContext): Proposal {
  const { replicas, origin } = context;
  const says = phrase('advice.prefer-anti-affinity');
  const soften = editing('loosen', says, preferPods('podAntiAffinity'), context);
  const { target, edits } = soften.change!;
  const rollsOut = rollsByReplicaSet(origin.subject) && edits.length > 0;
  const part = {
    says: [says, phrase(rollsOut ? 'advice.old-replicas-rollout' : 'advice.old-replicas')],
    // kube-scheduler 1.34 does not requeue a pod when the one whose rule repelled it is deleted.
    caveats: [phrase('advice.slow-retry')],
  };
  const change = { target, edits: [...(rollsOut ? stopOldFirst(context, replicas.length + 1).edits : []), ...edits] };
  return { ...soften, otherwise: { kind: 'loosen', parts: [part], change, stopsRunning: true } };
}

export function antiAffinityAdvice({ term, holder }: BlockerOf<'pod-anti-affinity'>, context: PlanContext): Proposal[] {
  const {
    replicas: [pod],
    placement,
    cluster,
  } = context;
  const isReplica = areSiblings(cluster, pod, holder);
  const values = { key: term.topologyKey, nodes: newNodeNoun(placement.candidates.nodes[0].node, placement) };
  const room = phrase(term.topologyKey === HOSTNAME ? 'advice.node-per-replica' : 'advice.domain-per-replica', values);
  const isTiedToDomain = placement.scope.kind === 'zone' && term.topologyKey.endsWith('/zone');
  const says = isTiedToDomain ? phrase('advice.volume-to-free-zone') : room;
  return [
    ...(isReplica && !isTiedToOneNode(placement) ? [suggest('make-room', says)] : []),
    softenAntiAffinity(context),
  ];
}
