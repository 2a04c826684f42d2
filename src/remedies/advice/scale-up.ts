import type { Cluster } from '../../cluster/cluster.js';
import type { Pod } from '../../cluster/model/pod.js';
import type { ScaleUp } from '../../diagnosis/scale-up/scale-up.js';
import { phrase, type Key } from '../../i18n/phrase.js';
import { kubectl } from '../kubectl.js';
import { suggest, type Suggestion } from '../remedy.js';
import { tolerate } from './edits.js';
import { workloadAdvice } from './workload.js';

function inspectCommand({ controller, pool, ...scaleUp }: ScaleUp): string {
  if (controller === 'cluster-autoscaler')
    return kubectl({ namespace: 'kube-system' }, 'describe', 'configmap', 'cluster-autoscaler-status');
  if ('claim' in scaleUp && scaleUp.claim) return kubectl({}, 'describe', 'nodeclaim', scaleUp.claim);
  return pool ? kubectl({}, 'describe', 'nodepool', pool) : kubectl({}, 'get', 'nodepools');
}

/** Who must act, and on what. */
export function adviceOnScaleUp(scaleUp: ScaleUp, pod: Pod, cluster: Cluster): Suggestion {
  const say = (key: Key): Suggestion => suggest('scale-up', phrase(key), inspectCommand(scaleUp));
  switch (scaleUp.state) {
    case 'coming':
      return suggest('wait', phrase('advice.scale-up.coming'));
    case 'late':
      return say(`advice.scale-up.late.${scaleUp.stage ?? 'unknown'}`);
    case 'limit':
      return say(`advice.scale-up.limit.${scaleUp.isClusterWide ? 'cluster' : scaleUp.controller}`);
    case 'cloud':
      return say(`advice.scale-up.cloud.${scaleUp.problem}`);
    case 'tainted': {
      const advice = workloadAdvice(phrase('advice.scale-up.tainted'), tolerate([scaleUp.taint]), pod, cluster);
      return { kind: 'toleration', parts: [{ ...advice, revealsTaints: true }], risk: 'high' };
    }
    default:
      return say(`advice.scale-up.${scaleUp.state}`);
  }
}
