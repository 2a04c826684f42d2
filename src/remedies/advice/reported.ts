import { HOSTNAME } from '../../cluster/model/node.js';
import { labelOwner, taintOwner } from '../../cluster/owned-keys.js';
import type { Advice } from '../../diagnosis/diagnosis.js';
import type { Label } from '../../diagnosis/node-labels.js';
import { selectedHost, type PartialPod } from '../../diagnosis/partial-pod.js';
import { phrase } from '../../i18n/phrase.js';
import type { Cause } from '../../kube-messages/cause.js';
import type { Clause } from '../../kube-messages/clauses.js';
import { ANY_NODE, commandFor, kubectl, toYaml } from '../kubectl.js';

const written = ({ key, value }: Label): string => `${key}=${value}`;

function onSelector({ nodeSelector }: PartialPod): Advice[] {
  const [settable, owned] = [false, true].map((isOwned) =>
    nodeSelector.filter(({ key }) => Boolean(labelOwner(key)) === isOwned),
  ) as [Label[], Label[]];
  const asks = phrase('advice.selector-asks', { labels: nodeSelector.map(written) });
  if (settable.length === 0)
    return [
      { says: [asks, phrase('advice.matching-node', { labels: owned.map(written) }), phrase('advice.affinity-too')] },
    ];
  const command = settable.map((label) => commandFor({ action: 'label-node', node: ANY_NODE, ...label })).join('\n');
  return [{ says: [asks, phrase('advice.label-a-node', { placeholder: ANY_NODE })], command }];
}

function onTaint({ topic }: Clause, { taints = [] }: PartialPod): Advice[] {
  const [key, value] = topic?.split('=') ?? [];
  const shown = taints.find((taint) => taint.key === key) ?? (taints.length === 1 && !key ? taints[0] : undefined);
  const taint = shown ?? (key ? { key, value } : undefined);
  if (!taint) return [{ says: [phrase('next.taint')] }];
  if (taintOwner(taint.key)) return [{ says: [phrase('advice.owned-taint')] }];
  const tolerations = [{ key: taint.key, operator: 'Equal', value: taint.value, effect: shown?.effect }];
  return [{ says: [phrase('advice.tolerate-if-meant')], yaml: toYaml({ tolerations }), revealsTaints: true }];
}

/** Advice on a component's word alone, where nothing can be simulated. */
export function adviceOnClause(clause: Clause, pod: PartialPod): Advice[] {
  const { cause, variant } = clause;
  if (cause === 'taint') return onTaint(clause, pod);
  if (cause === 'node-selector' && (variant === 'other-nodes' || pod.ofDaemonSet))
    return [{ says: [phrase('advice.other-nodes')] }];
  if (cause === 'node-selector' && pod.nodeSelector.length > 0) return onSelector(pod);
  return cause === 'unknown' ? [] : [{ says: [phrase(`next.${cause}`)] }];
}

const NODE_VIEWS: [RegExp, string[]][] = [
  [/^(cordoned|no-nodes)$/, ['get', 'nodes']],
  [/^taint$/, ['get', 'nodes', '-o', 'custom-columns=NAME:.metadata.name,TAINTS:.spec.taints']],
  [/^(node-selector|topology-spread)$/, ['get', 'nodes', '--show-labels']],
  [/^(insufficient-resource|too-many-pods|node-unhealthy)$/, ['describe', 'nodes']],
  [/^(host-port|pod-affinity|pod-anti-affinity)$/, ['get', 'pods', '-A', '-o', 'wide', '--show-labels']],
  [/^volume-(node-affinity|zone)$/, ['describe', 'pv']],
  [/^(volume-limit|attach-failed)$/, ['get', 'volumeattachments']],
];

function settlingCommand(cause: Cause, pod: PartialPod): string {
  const host = selectedHost(pod);
  if (host && /^(cordoned|taint|node-unhealthy|insufficient-resource|too-many-pods)$/.test(cause))
    return kubectl({}, 'describe', 'nodes', '-l', `${HOSTNAME}=${host}`);
  const clusterWide = NODE_VIEWS.find(([causes]) => causes.test(cause))?.[1];
  if (clusterWide) return kubectl({}, ...clusterWide);
  if (cause === 'pvc-missing') return kubectl(pod, 'get', 'pvc');
  if (cause === 'pvc-unbound' || cause === 'volume-in-use') return kubectl(pod, 'describe', 'pvc', ...pod.claims);
  if (cause === 'quota') return kubectl(pod, 'describe', 'resourcequota');
  if (cause === 'resource-claim') return kubectl(pod, 'describe', 'resourceclaims');
  if (cause === 'config-missing') return kubectl(pod, 'get', 'configmaps,secrets');
  const name = pod.name ?? 'POD';
  // Describe leaves out the scheduler's name, the gates and the conditions' messages.
  if (pod.isDescribed || cause === 'no-scheduler' || cause === 'scheduling-gate')
    return kubectl(pod, 'get', 'pod', name, '-o', 'yaml');
  return kubectl(pod, 'describe', 'pod', name);
}

/** The one command whose output shows what the message leaves open. */
export const settlingAdvice = (cause: Cause, pod: PartialPod): Advice => ({
  says: [phrase('advice.settle')],
  command: settlingCommand(cause, pod),
});
