import type { PoolFault } from '../../cluster/model/karpenter.js';
import { toYaml } from '../../common/yaml.js';
import type { Placement } from '../../diagnosis/diagnosis.js';
import { spreadDomains } from '../../diagnosis/evidence/spread.js';
import {
  bringsNode,
  makesToFit,
  mayBringNode,
  offersNoDevice,
  poolOwnerOf,
  type CloudProblem,
  type ScaleUp,
} from '../../diagnosis/scale-up/scale-up.js';
import { phrase, type Key, type Phrase } from '../../i18n/phrase.js';
import { newNodeNoun } from '../capacity/new-node.js';
import type { Command } from '../command.js';
import type { WorkloadContext } from '../context.js';
import { kubectl } from '../kubectl.js';
import type { RemedyKind } from '../ranking.js';
import type { Advice, Proposal } from '../remedy.js';
import { editing, tolerate } from './template-edits.js';

/** The status ConfigMap is in whichever namespace cluster-autoscaler runs in. */
const BY_STATUS_NAME = ['--field-selector', 'metadata.name=cluster-autoscaler-status'];

function inspectCommand({ controller, pool, status, ...scaleUp }: ScaleUp): Command | undefined {
  if (controller === 'autopilot' || controller === 'fargate') return undefined;
  // Its status does not say how large the machines are.
  if (controller === 'cluster-autoscaler' && scaleUp.state === 'too-small') return undefined;
  if (controller === 'cluster-autoscaler')
    return status
      ? kubectl(status, 'describe', 'configmap', status.name)
      : kubectl({}, 'get', 'configmaps', '-A', ...BY_STATUS_NAME, '-o', 'yaml');
  if ('fault' in scaleUp && 'nodeClass' in scaleUp.fault) {
    const { why, nodeClass } = scaleUp.fault;
    const kind = nodeClass.kind.toLowerCase();
    return why === 'class-missing' ? kubectl({}, 'get', kind) : kubectl({}, 'describe', kind, nodeClass.name);
  }
  if ('claim' in scaleUp && scaleUp.claim) return kubectl({}, 'describe', 'nodeclaim', scaleUp.claim);
  return pool ? kubectl({}, 'describe', 'nodepool', pool) : kubectl({}, 'get', 'nodepools');
}

const CLOUD_TITLES: Record<CloudProblem, Key> = {
  throttled: 'remedy.wait',
  quota: 'remedy.scale-up.quota',
  capacity: 'remedy.widen-pool',
  addresses: 'remedy.scale-up.addresses',
  other: 'remedy.scale-up.check',
};

const TITLES: Partial<Record<ScaleUp['state'] | PoolFault['why'], Key>> = {
  'pool-static': 'remedy.make-room',
  'pool-deleting': 'remedy.matching-node',
  unhealthy: 'remedy.scale-up.repair',
  unsure: 'remedy.next-step',
  'no-profile': 'remedy.scale-up.profile',
};

/** The remedy's heading, and its sentence. */
function wordsFor(scaleUp: ScaleUp): [title: Key, sentence: Key] {
  const { controller } = scaleUp;
  switch (scaleUp.state) {
    case 'late':
      return ['remedy.scale-up.late', `advice.scale-up.late.${scaleUp.stage ?? 'unknown'}`];
    case 'limit':
      if (scaleUp.isClusterWide) return ['remedy.scale-up.cluster', 'advice.scale-up.limit.cluster'];
      return ['remedy.scale-up', `advice.scale-up.limit.${poolOwnerOf(scaleUp)}`];
    case 'idle':
      return ['remedy.scale-up.check', `advice.scale-up.${makesToFit(scaleUp) ? 'idle.made-to-fit' : 'idle'}`];
    case 'no-match':
      return ['remedy.matching-node', `advice.${controller === 'autopilot' ? 'autopilot-label' : 'scale-up.no-match'}`];
    case 'too-small':
      if (!offersNoDevice(scaleUp)) return ['remedy.scale-up.larger', 'advice.scale-up.too-small'];
      return ['remedy.matching-node', `advice.scale-up.no-device${controller === 'fargate' ? '.fargate' : ''}`];
    case 'cloud':
      return [CLOUD_TITLES[scaleUp.problem], `advice.scale-up.cloud.${scaleUp.problem}`];
    case 'pool-not-ready':
      return [TITLES[scaleUp.fault.why] ?? 'remedy.scale-up.repair', `advice.scale-up.${scaleUp.fault.why}`];
    default:
      return [TITLES[scaleUp.state] ?? 'remedy.scale-up.check', `advice.scale-up.${scaleUp.state}`];
  }
}

const IN_THE_CLOUD: readonly CloudProblem[] = ['throttled', 'quota', 'addresses'];

/** Who must act, and on what. */
export function stepForScaleUp(scaleUp: ScaleUp): Advice {
  const [, sentence] = wordsFor(scaleUp);
  const says = [phrase(sentence)];
  // What the cloud refuses is put right in the cloud, and kubectl would only show the same error again.
  if (bringsNode(scaleUp) || (scaleUp.state === 'cloud' && IN_THE_CLOUD.includes(scaleUp.problem))) return { says };
  if (scaleUp.state !== 'tainted') return { says, command: inspectCommand(scaleUp) };
  return { says, yaml: toYaml({ tolerations: [{ ...scaleUp.taint, operator: 'Equal' }] }), revealsTaints: true };
}

/** A pool may span zones, and a node in the wrong one would not help. */
function placeSentences(placement: Placement | undefined): Phrase[] {
  if (!placement || (placement.scope.kind !== 'zone' && !spreadDomains(placement.candidates))) return [];
  return [phrase('advice.node-must-be', { nodes: newNodeNoun(placement.candidates.nodes[0].node, placement) })];
}

/** Adding a node is the very thing that the autoscaler cannot do. */
const NEED_A_NODE: readonly RemedyKind[] = ['make-room', 'matching-node', 'ordinary-node'];

/** For a pod whose fate an autoscaler has taken over. */
export function adviceOnScaleUp(context: WorkloadContext): Proposal[] {
  const { pod, scaleUp, placement } = context.diagnosis;
  if (!pod || !scaleUp?.leads) return [];
  const step = stepForScaleUp(scaleUp);
  const [title, sentence] = wordsFor(scaleUp);
  if (bringsNode(scaleUp)) return [{ kind: 'wait', parts: [step], isFinal: true }];
  if (scaleUp.state === 'tainted') {
    const toleration = editing('toleration', phrase(sentence), tolerate([scaleUp.taint]), context);
    return [{ ...toleration, parts: [step], proof: 'impossible', supersedes: ['toleration', ...NEED_A_NODE] }];
  }
  const says = [...step.says, ...placeSentences(placement)];
  // Where a node is made to fit the pod, or is only held up by throttling, nothing about today's nodes is a remedy.
  const isFinal = makesToFit(scaleUp) || (scaleUp.state === 'cloud' && mayBringNode(scaleUp));
  return [{ kind: 'scale-up', title, parts: [{ ...step, says }], supersedes: NEED_A_NODE, isFinal }];
}
