import type { Cluster } from '../../cluster/cluster.js';
import type { Node } from '../../cluster/model/node.js';
import type { Pod } from '../../cluster/model/pod.js';
import { formatRequirement } from '../../cluster/model/selectors.js';
import { labelOwner, taintOwner } from '../../cluster/owned-keys.js';
import { formatAmount, parseAmount } from '../../cluster/quantity.js';
import { subjectOf } from '../../cluster/subjects.js';
import { sortBy, uniqueBy } from '../../common/collections.js';
import type { Ranked } from '../../diagnosis/closest.js';
import type { Advice } from '../../diagnosis/diagnosis.js';
import { isPredecessor } from '../../diagnosis/evidence/blockers.js';
import { freeOf, isCpuSlip } from '../../diagnosis/evidence/resources.js';
import { nearest } from '../../diagnosis/near-miss.js';
import { NodeLabels } from '../../diagnosis/node-labels.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Blocker, BlockerOf } from '../../scheduler/blocker.js';
import { kubectl } from '../kubectl.js';
import { antiAffinityAdvice } from './anti-affinity.js';
import { correctSelector, preferNodes, preferPods, setRequests, softenSpread, tolerate } from './edits.js';
import { recreateVolume } from './storage.js';
import { rolloutAdvice, workloadAdvice, type Edit } from './workload.js';

interface AdviceContext {
  pod: Pod;
  node: Node;
  obstacles: readonly Blocker[];
  cluster: Cluster;
  /** Advice to make an edit, with the outcome of simulating it. */
  change: (says: Phrase, edit: Edit) => Advice;
}

const say = (says: Phrase, command?: string): Advice => ({ says: [says], command });

function onTaints({ obstacles, node, change }: AdviceContext): Advice[] {
  const taints = obstacles.flatMap((blocker) => (blocker.cause === 'taint' ? [blocker.taint] : []));
  if (taints.some(({ key }) => taintOwner(key)))
    return [say(phrase('advice.owned-taint'), kubectl({}, 'describe', 'node', node.name))];
  const advice = change(phrase('advice.tolerate'), tolerate(taints));
  return [{ ...advice, says: [...advice.says, phrase('advice.shortcuts')], revealsTaints: true }];
}

function onSelector({ source, unmet }: BlockerOf<'node-selector'>, { pod, cluster, change }: AdviceContext): Advice[] {
  const [first] = unmet;
  const correction =
    first &&
    source === 'nodeSelector' &&
    new NodeLabels(cluster).correctionOf({ key: first.key, value: first.values[0] ?? '' });
  if (correction)
    return [
      change(
        phrase('advice.correct-selector', { label: `${correction.key}=${correction.value}` }),
        correctSelector(first.key, correction),
      ),
    ];
  if (unmet.some(({ key }) => labelOwner(key)))
    return [say(phrase('advice.matching-node', { labels: unmet.map(formatRequirement) }))];
  // Softening would also drop what the pod cannot do without, such as its operating system.
  const keys = [...pod.spec.nodeSelector, ...(pod.spec.nodeAffinity ?? []).flatMap(({ labels }) => labels)].map(
    ({ key }) => key,
  );
  const isSafe = pod.owner?.kind !== 'DaemonSet' && !keys.some((key) => labelOwner(key));
  return [
    isSafe
      ? change(phrase('advice.prefer-nodes'), preferNodes)
      : say(phrase('advice.matching-node', { labels: unmet.map(formatRequirement) })),
  ];
}

/** Takes the whole shortfall from the container that asks for the most. */
function onShortages({ pod, obstacles, cluster, change }: AdviceContext): Advice[] {
  const { containers, podRequests } = pod.spec.source;
  const shortages = obstacles.filter((blocker) => blocker.cause === 'insufficient-resource');
  const leading = shortages[0]!.resource;
  const [largest] = sortBy(containers, ({ requests }) => [-parseAmount(leading, requests[leading] ?? 0)]);
  const container = podRequests?.[leading] ? undefined : largest;
  const lowered = shortages.flatMap((shortage): [string, string][] => {
    const { resource } = shortage;
    const typed = (container?.requests ?? podRequests)?.[resource];
    const current = parseAmount(resource, typed ?? 0);
    const fitting =
      resource === 'cpu' && isCpuSlip(typed, cluster)
        ? current / 1000n
        : current - (shortage.requested - freeOf(shortage));
    // A device's request must equal its limit, and half a GPU is no advice.
    return fitting > 0n && /^(cpu|memory|ephemeral-storage)$/.test(resource)
      ? [[resource, formatAmount(resource, fitting)]]
      : [];
  });
  const isSlip = isCpuSlip(container?.requests['cpu'], cluster);
  return [
    ...(lowered.length > 0
      ? [
          change(
            phrase(isSlip ? 'advice.correct-unit' : 'advice.lower-requests'),
            setRequests(container, Object.fromEntries(lowered)),
          ),
        ]
      : []),
    ...(isSlip ? [] : [say(phrase('advice.more-capacity', { resources: shortages.map(({ resource }) => resource) }))]),
  ];
}

function onMissingClaim({ claimName, why }: BlockerOf<'pvc-missing'>, { pod, cluster }: AdviceContext): Advice[] {
  const list = kubectl(pod, 'get', 'pvc');
  if (why === 'deleting') return [say(phrase('advice.claim-deleting'), kubectl(pod, 'describe', 'pvc', claimName))];
  if (why !== 'absent') return [say(phrase('advice.ephemeral-claim'), kubectl(pod, 'describe', 'pod', pod.name))];
  const claims = [...cluster.claims.values()];
  const known = nearest(
    claimName,
    claims.filter(({ namespace }) => namespace === pod.namespace).map(({ name }) => name),
  );
  if (known) return [say(phrase('advice.claim-typo', { typed: claimName, known }), list)];
  const elsewhere = claims.find(({ name }) => name === claimName);
  return [
    say(
      elsewhere
        ? phrase('advice.claim-elsewhere', { claim: elsewhere })
        : phrase('advice.create-claim', { claim: claimName }),
      list,
    ),
  ];
}

function adviceOn(blocker: Blocker, context: AdviceContext): Advice[] {
  const { pod, node, cluster, change } = context;
  const rollout =
    'holder' in blocker && isPredecessor(cluster, blocker.holder, pod) ? rolloutAdvice(subjectOf(cluster, pod)) : [];
  if (rollout.length > 0) return rollout;
  switch (blocker.cause) {
    case 'taint':
      return onTaints(context);
    case 'node-unhealthy':
      return [say(phrase('advice.repair-node', { node: node.name }), kubectl({}, 'describe', 'node', node.name))];
    case 'node-selector':
      return onSelector(blocker, context);
    case 'insufficient-resource':
      return onShortages(context);
    case 'pvc-missing':
      return onMissingClaim(blocker, context);
    case 'volume-node-affinity':
    case 'volume-zone':
      return [
        say(phrase('advice.node-for-volume', { labels: blocker.unmet.map(formatRequirement) })),
        recreateVolume(blocker.volume),
      ];
    case 'topology-spread':
      return [change(phrase('advice.soften-spread'), softenSpread(blocker.constraint.topologyKey))];
    case 'pod-affinity':
      return [change(phrase('advice.prefer-affinity'), preferPods('podAffinity'))];
    case 'pod-anti-affinity':
      return [blocker.rule === 'own' ? antiAffinityAdvice(pod, cluster) : say(phrase('advice.their-rule'))];
    case 'cordoned':
    case 'pvc-unbound':
      return [];
    default:
      return [say(phrase(`advice.${blocker.cause}`))];
  }
}

/** What the workload's owner can do about the closest node's blockers. */
export function adviceOnBlockers(
  obstacles: readonly Blocker[],
  pod: Pod,
  ranked: readonly Ranked[],
  cluster: Cluster,
): Advice[] {
  const [closest] = ranked;
  if (!closest) return [];
  const context: AdviceContext = {
    pod,
    node: closest.node,
    obstacles,
    cluster,
    change: (says, edit) => workloadAdvice(says, edit, pod, cluster, ranked),
  };
  const advice = uniqueBy(obstacles, ({ cause }) => cause)
    .slice(0, 3)
    .flatMap((blocker) => adviceOn(blocker, context));
  return uniqueBy(advice, ({ says }) => says[0]?.phrase);
}
