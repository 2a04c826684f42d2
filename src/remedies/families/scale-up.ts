import type { Cluster } from '../../cluster/cluster.js';
import type { Pod } from '../../cluster/model/pod.js';
import type { ScaleUp } from '../../diagnosis/scale-up/scale-up.js';
import { phrase, type Key } from '../../i18n/phrase.js';
import type { Command } from '../command.js';
import { kubectl, toYaml } from '../kubectl.js';
import type { Advice, Proposal } from '../remedy.js';
import { editing, tolerate } from './template-edits.js';

/** The status ConfigMap is in whichever namespace cluster-autoscaler runs in. */
const FIND_STATUS = [
  'get',
  'configmaps',
  '-A',
  '--field-selector',
  'metadata.name=cluster-autoscaler-status',
  '-o',
  'yaml',
];

function inspectCommand({ controller, pool, status, ...scaleUp }: ScaleUp): Command {
  if (controller === 'cluster-autoscaler')
    return status ? kubectl(status, 'describe', 'configmap', status.name) : kubectl({}, ...FIND_STATUS);
  if ('fault' in scaleUp && 'nodeClass' in scaleUp.fault) {
    const { why, nodeClass } = scaleUp.fault;
    const kind = nodeClass.kind.toLowerCase();
    return why === 'class-missing' ? kubectl({}, 'get', kind) : kubectl({}, 'describe', kind, nodeClass.name);
  }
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
    case 'pool-not-ready':
      return `advice.scale-up.${scaleUp.fault.why}`;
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
