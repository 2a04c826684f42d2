import { HOSTNAME } from '../../cluster/model/node.js';
import { deriveSpec } from '../../cluster/pod-spec.js';
import { areSiblings, originOf } from '../../cluster/subjects.js';
import { isTiedToOneNode } from '../../diagnosis/scope.js';
import { phrase } from '../../i18n/phrase.js';
import type { Blocker, BlockerOf } from '../../scheduler/blocker.js';
import { runFilters } from '../../scheduler/verdicts.js';
import type { PlanContext } from '../context.js';
import { suggest, type Advice, type Suggestion } from '../remedy.js';
import { preferPods } from './edits.js';
import { newNodeNoun } from './resources.js';
import { suggestChange } from './suggest-change.js';
import { rolloutAdvice } from './workload.js';

/** Softening the rule is not enough by itself: placed replicas keep the required one, and repel their successors. */
function softenAntiAffinity(context: PlanContext): Suggestion {
  const { replicas, cluster } = context;
  const [pod] = replicas;
  const edit = preferPods('podAntiAffinity');
  const soften = suggestChange('loosen', phrase('advice.prefer-anti-affinity'), edit, context);
  const goesWithRollout = (blocker: Blocker): boolean =>
    blocker.cause === 'pod-anti-affinity' && areSiblings(cluster, pod, blocker.holder);
  const softened = { ...pod, spec: deriveSpec(edit(pod.spec.source).source) };
  if (soften.schedules !== 0 || !runFilters(softened, cluster).some(({ blockers }) => blockers.every(goesWithRollout)))
    return soften;

  const advice = soften.parts[0]!;
  const origin = originOf(cluster, pod);
  const rollout =
    origin.subject.kind === 'Deployment' && advice.command ? rolloutAdvice(origin, replicas.length + 1) : undefined;
  const part: Advice = {
    ...advice,
    says: advice.says.toSpliced(1, 0, phrase(rollout ? 'advice.old-replicas-rollout' : 'advice.old-replicas')),
    // kube-scheduler 1.34 does not requeue a pod when the one whose rule repelled it is deleted.
    caveats: [phrase('advice.slow-retry')],
    command: rollout ? `${rollout.command} && ${advice.command}` : advice.command,
  };
  return { kind: 'loosen', parts: [part] };
}

export function antiAffinityAdvice(
  { term, holder }: BlockerOf<'pod-anti-affinity'>,
  context: PlanContext,
): Suggestion[] {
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
