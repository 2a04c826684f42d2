import { emptyCluster } from '../cluster/cluster.js';
import { HOSTNAME, type Taint } from '../cluster/model/node.js';
import type { Toleration } from '../cluster/model/pod.js';
import { formatLabel, type Label } from '../cluster/model/selectors.js';
import { labelOwner, taintOwner } from '../cluster/owned-keys.js';
import { pruneNode } from '../cluster/prune/node.js';
import { prunePod } from '../cluster/prune/pod.js';
import { isControlPlaneKey } from '../cluster/reservations.js';
import { minBy } from '../common/collections.js';
import { amountOf } from '../diagnosis/amounts.js';
import { unmetLabelsIn } from '../diagnosis/candidates/requirements.js';
import type { Finding } from '../diagnosis/diagnosis.js';
import { isNearMiss } from '../diagnosis/mistakes/near-miss.js';
import { isRuntimeLabel } from '../diagnosis/mistakes/node-labels.js';
import { selectsControlPlane } from '../diagnosis/partial-pod.js';
import { phrase, type Key } from '../i18n/phrase.js';
import type { Cause } from '../kube-messages/wordings.js';
import { script } from '../remedies/command.js';
import { adviceOnNamedTaint } from '../remedies/families/reported.js';
import { commandFor, kubectl } from '../remedies/kubectl.js';
import type { Advice } from '../remedies/remedy.js';
import { nodeAffinity } from '../scheduler/filters/node-affinity.js';
import { nodeUnschedulable } from '../scheduler/filters/node-unschedulable.js';
import { taintToleration } from '../scheduler/filters/taint-toleration.js';
import { distinctBlockers, runFilters } from '../scheduler/verdicts.js';
import type { Interpretation } from './decide.js';
import { clauseOf } from './findings.js';
import type { PastedPod } from './pasted-pod.js';
import type { PastedNode } from './read-nodes.js';

/** A pasted node, with what the scheduler's filters hold against it. */
interface FilteredNode extends PastedNode {
  /** The labels of the pod's selector that it does not have. */
  lacked: Label[];
  untolerated: Taint[];
}

/** A paste keeps no toleration's value, so any value is taken to match. */
function tolerationFrom(written: string): Toleration {
  const [key, effect] = written.split(':');
  return { key, effect, operator: 'Exists' };
}

/** Runs the filters that need nothing but a node's own description: its labels, its taints and its cordon. */
function filterNodes(nodes: readonly PastedNode[], pasted: PastedPod): FilteredNode[] {
  const cluster = emptyCluster();
  for (const { name, labels, taints, isCordoned } of nodes)
    cluster.nodes.set(name, pruneNode({ metadata: { name, labels }, spec: { taints, unschedulable: isCordoned } }));
  const pod = prunePod({
    metadata: { name: 'pasted' },
    spec: {
      containers: [],
      nodeSelector: Object.fromEntries(pasted.nodeSelector.map(({ key, value }) => [key, value])),
      tolerations: pasted.toleratedKeys?.map(tolerationFrom),
    },
  });
  return runFilters(pod, cluster, [nodeUnschedulable, taintToleration, nodeAffinity]).map((verdict, at) => {
    const blockers = distinctBlockers(verdict);
    const unmet = unmetLabelsIn(blockers);
    return {
      ...nodes[at]!,
      isCordoned: blockers.some(({ cause }) => cause === 'cordoned'),
      lacked: pasted.nodeSelector.filter((label) => unmet.some(({ key }) => key === label.key)),
      untolerated: blockers.flatMap((blocker) => (blocker.cause === 'taint' ? blocker.taint : [])),
    };
  });
}

/** The scheduler looks at these before a selector, so a node that fails one may or may not have the labels. */
export const BEFORE_SELECTOR: readonly Cause[] = ['cordoned', 'taint', 'node-unhealthy'];

const hasControlPlaneTaint = ({ taints = [] }: FilteredNode): boolean =>
  taints.some(({ key }) => isControlPlaneKey(key));

/** Why a node that has the labels still takes no pod. */
function whyClosed(node: FilteredNode): Interpretation | undefined {
  const { name, untolerated: taints } = node;
  const owned = taints.find(({ key }) => taintOwner(key));
  const taint = owned ?? taints[0];
  const closedBy = (cause: Cause, lead: Key, advice: Advice): Interpretation => ({
    cause,
    lead: phrase(lead, { node: name }),
    advice: [advice],
  });
  if (node.lacksNetworkPlugin)
    return closedBy('node-unhealthy', 'paste.node.no-network', { says: [phrase('advice.start-up.no-network-plugin')] });
  if (node.isNotReady) {
    const says = [phrase('advice.repair-node', { node: name }), ...(node.taints ? [] : [phrase('next.new-cluster')])];
    const command = node.taints ? undefined : kubectl({}, 'describe', 'node', name);
    return closedBy('node-unhealthy', 'paste.node.not-ready', { says, command });
  }
  // An autoscaler cordons the node that it is removing.
  if (node.isCordoned && !owned) {
    const command = commandFor({ action: 'uncordon', node: name });
    return closedBy('cordoned', 'paste.node.cordoned', { says: [phrase('next.cordoned')], command });
  }
  if (!taint) return undefined;
  const lead = phrase('paste.node.tainted', { node: name, taint });
  return { cause: 'taint', lead, advice: [adviceOnNamedTaint(taint)] };
}

function whenNoneMatches(nodes: readonly FilteredNode[]): Interpretation {
  const closest = minBy(nodes, (node) => [
    node.lacked.length,
    hasControlPlaneTaint(node),
    whyClosed(node) !== undefined,
  ])!;
  const { lacked } = closest;
  const lead = phrase('paste.node.none-matches', { labels: lacked.map(formatLabel) });
  const [{ key, value }] = lacked as [Label];
  const near = nodes.find(({ labels = {} }) => Object.hasOwn(labels, key) && isNearMiss(value, labels[key]!));
  if (near) {
    const meant = { label: `${key}=${near.labels![key]}`, node: near.name };
    return {
      cause: 'node-selector',
      lead,
      highlights: [phrase('paste.node.typo', meant)],
      advice: [{ says: [phrase('paste.node.correct', meant)] }],
    };
  }
  const isSettable = lacked.every(
    (label) => !labelOwner(label.key) && !isRuntimeLabel(label) && !Object.hasOwn(closest.labels!, label.key),
  );
  const command = script(lacked.map((label) => commandFor({ action: 'label-node', node: closest.name, ...label })));
  const advice =
    isSettable && !whyClosed(closest)
      ? [{ says: [phrase('paste.node.label-it', { node: closest.name })], command }]
      : undefined;
  return { cause: 'node-selector', lead, advice };
}

/** Names the pasted node that the pod is meant for, and what keeps the pod off it. */
export function byNodes(pod: PastedPod, findings: readonly Finding[]): Interpretation | undefined {
  // A table shows no labels, but a node's hostname is nearly always its name.
  const isByHostname = pod.nodeSelector.every(({ key }) => key === HOSTNAME);
  const nodes = (pod.surroundings?.nodes ?? []).map((node) =>
    isByHostname ? { ...node, labels: node.labels ?? { [HOSTNAME]: node.name } } : node,
  );
  const hasSelector = pod.nodeSelector.length > 0;
  const causes = findings.map(({ cause }) => cause);
  // A node that got further than these checks is not ruled out by them.
  const isAboutNodes = causes.every((cause) => [...BEFORE_SELECTOR, 'node-selector', 'unknown'].includes(cause));
  const isSelectorKnown = hasSelector ? nodes.every(({ labels }) => labels) : !causes.includes('node-selector');
  if (nodes.length === 0 || pod.node || !isAboutNodes || !isSelectorKnown) return undefined;
  const filtered = filterNodes(nodes, pod);
  const matching = filtered.filter(({ lacked }) => lacked.length === 0);
  if (matching.length === 0) return whenNoneMatches(filtered);
  // The control plane counts only if no other node matches.
  const meant = matching.filter((node) => matching.every(hasControlPlaneTaint) || !hasControlPlaneTaint(node));
  const closures = meant.flatMap((node) => whyClosed(node) ?? []);
  // A table shows no taints, so the scheduler's word accounts for the nodes that look open there.
  const isWhole = closures.length === meant.length || (meant.some(({ taints }) => !taints) && causes.includes('taint'));
  if (!closures[0] || !isWhole) return undefined;
  const labels = pod.nodeSelector.map(formatLabel);
  const highlights = [
    ...(hasSelector && matching.length === 1 ? [phrase('paste.node.only-match', { labels })] : []),
    ...closures.slice(1, 3).flatMap(({ lead }) => lead ?? []),
  ];
  return { ...closures[0], highlights };
}

/** The scheduler names no node, and the pasted ones show how far off the nearest is. */
export function byRoom(pod: PastedPod, [first]: readonly Finding[]): Interpretation | undefined {
  const resource = first?.cause === 'insufficient-resource' && clauseOf(first)?.topic;
  const nodes = pod.surroundings?.nodes.filter(({ free }) => free) ?? [];
  if (!resource || !/^(cpu|memory)$|\//.test(resource) || nodes.length === 0) return undefined;
  const usable = filterNodes(nodes, pod).filter((node) => node.lacked.length === 0 && !whyClosed(node));
  const best = minBy(usable, ({ free }) => [-(free![resource] ?? -1)]);
  const free = best?.free![resource];
  if (!best) return undefined;
  if (free === undefined) return { highlights: [phrase('paste.node.none-offers', { resource })] };
  const amount = amountOf(resource, BigInt(Math.max(0, free)));
  return { highlights: [phrase('paste.node.most-free', { node: best.name, amount })] };
}

/** Where the scheduler's message fits two stories, the headline tells both. */
export function asUndecided(pod: PastedPod, findings: readonly Finding[]): Interpretation | undefined {
  const closed = findings.find(({ cause }) => BEFORE_SELECTOR.includes(cause));
  const isOpen =
    closed === findings[0] &&
    findings.every(({ cause }) => cause === 'node-selector' || BEFORE_SELECTOR.includes(cause));
  const failsSelector = findings.some((finding) => finding.cause === 'node-selector' && !clauseOf(finding)?.variant);
  // A control-plane node is known to have a taint. A hostname may be mistyped, and the closed node another.
  const isExpected = selectsControlPlane(pod) && closed?.cause === 'taint';
  if (!closed || !isOpen || !failsSelector || isExpected || pod.ofDaemonSet) return undefined;
  const wanted = pod.nodeSelector.length > 0 ? pod.nodeSelector.map(formatLabel) : phrase('paste.either.labels');
  return { lead: phrase(`paste.either.${closed.cause as 'cordoned' | 'taint' | 'node-unhealthy'}`, { wanted }) };
}
