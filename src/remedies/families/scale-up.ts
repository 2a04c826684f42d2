import type { Cluster } from '../../cluster/cluster.js';
import type { Pod } from '../../cluster/model/pod.js';
import type { ScaleUp } from '../../diagnosis/scale-up/scale-up.js';
import { phrase, type Key } from '../../i18n/phrase.js';
import { kubectl, toYaml } from '../kubectl.js';
import type { Advice, Proposal } from '../remedy.js';
import { editing, tolerate } from './template-edits.js';

function inspectCommand({ controller, pool, ...scaleUp }: ScaleUp): string {
  if (controller === 'cluster-autoscaler')
    return kubectl({ namespace: 'kube-system' }, 'describe', 'configmap', 'cluster-autoscaler-status');
  if ('claim' in scaleUp && scaleUp.claim) return kubectl({}, 'describe', 'nodeclaim', scaleUp.claim);
  return pool ? kubectl({}, 'describe', 'nodepool', pool) : kubectl({}, 'get', 'nodepools');
}

function sentenceFor(scaleUp: ScaleUp): Key {
  switch (scaleUp.state) {
    case 'late':
      return `advice.scale-up.late.${scaleUp.stage ?? 'unknown'}`;
    case 'limit':
      return `advice.scale-up.limit.${scaleUp.isClusterWide ? 'cluster' : scaleUp.controller}`;
    case 'cloud':
      return `advice.scale-up.cloud.${scaleUp.problem}`;
    default:
      return `advice.scale-up.${scaleUp.state}`;
  }
}

/** Who must act, and on what. */
export function stepForScaleUp(scaleUp: ScaleUp): Advice {
  const says = [phrase(sentenceFor(scaleUp))];
  if (scaleUp.state === 'coming') return { says };
  if (scaleUp.state !== 'tainted') return { says, command: inspectCommand(scaleUp) };
  return { says, yaml: toYaml({ tolerations: [{ ...scaleUp.taint, operator: 'Equal' }] }), revealsTaints: true };
}

export function adviceOnScaleUp(scaleUp: ScaleUp, pod: Pod, cluster: Cluster): Proposal {
  if (scaleUp.state !== 'tainted')
    return { kind: scaleUp.state === 'coming' ? 'wait' : 'scale-up', parts: [stepForScaleUp(scaleUp)] };
  const says = phrase(sentenceFor(scaleUp));
  const { change } = editing('toleration', says, tolerate([scaleUp.taint]), { cluster, replicas: [pod] });
  return { kind: 'toleration', parts: [{ says: [says], revealsTaints: true }], change, proof: 'impossible' };
}
