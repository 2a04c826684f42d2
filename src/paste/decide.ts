import { labelOwner, taintOwner } from '../cluster/owned-keys.js';
import { isControlPlaneKey } from '../cluster/reservations.js';
import { minBy } from '../common/collections.js';
import type { Finding } from '../diagnosis/diagnosis.js';
import { isNearMiss } from '../diagnosis/mistakes/near-miss.js';
import { isRuntimeLabel, type Label } from '../diagnosis/mistakes/node-labels.js';
import { picksItsNodes } from '../diagnosis/partial-pod.js';
import { phrase, type Key, type Phrase } from '../i18n/phrase.js';
import type { Cause } from '../kube-messages/wordings.js';
import { script } from '../remedies/command.js';
import { adviceOnNamedTaint } from '../remedies/families/reported.js';
import { commandFor, kubectl } from '../remedies/kubectl.js';
import type { Advice } from '../remedies/remedy.js';
import { clauseOf } from './findings.js';
import { filterNodes, type FilteredNode } from './nodes.js';
import type { PastedPod } from './read-paste.js';

/** What the rest of a paste makes of the components' messages. */
export interface Interpretation {
  /** In place of the first finding's sentence. */
  lead: Phrase;
  /** Set if it is not the first that the messages give. */
  cause?: Cause;
  highlights?: Phrase[];
  /** In place of the advice on the messages. */
  advice?: Advice[];
}

/** The scheduler looks at these before a selector, so a node that fails one may or may not have the labels. */
const BEFORE_SELECTOR: readonly Cause[] = ['cordoned', 'taint', 'node-unhealthy'];

const written = ({ key, value }: Label): string => `${key}=${value}`;

const isControlPlane = ({ taints = [] }: FilteredNode): boolean => taints.some(({ key }) => isControlPlaneKey(key));

/** Why a node that has the labels still takes no pod. */
function closure(node: FilteredNode): Interpretation | undefined {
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
    const says = [phrase('advice.repair-node', { node: name })];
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
  const nearest = minBy(nodes, (node) => [node.lacked.length, isControlPlane(node), closure(node) !== undefined])!;
  const { lacked } = nearest;
  const lead = phrase('paste.node.none-matches', { labels: lacked.map(written) });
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
    (label) => !labelOwner(label.key) && !isRuntimeLabel(label) && !Object.hasOwn(nearest.labels!, label.key),
  );
  const command = script(lacked.map((label) => commandFor({ action: 'label-node', node: nearest.name, ...label })));
  const advice =
    isSettable && !closure(nearest)
      ? [{ says: [phrase('paste.node.label-it', { node: nearest.name })], command }]
      : undefined;
  return { cause: 'node-selector', lead, advice };
}

/** Names the pasted node that the pod is meant for, and what keeps the pod off it. */
function byNodes(pod: PastedPod, findings: readonly Finding[]): Interpretation | undefined {
  const { nodes = [] } = pod.surroundings ?? {};
  const hasSelector = pod.nodeSelector.length > 0;
  const causes = findings.map(({ cause }) => cause);
  // A node that got further than these checks is not ruled out by them.
  const isAboutNodes = causes.every((cause) => [...BEFORE_SELECTOR, 'node-selector', 'unknown'].includes(cause));
  const isSelectorKnown = hasSelector ? nodes.every(({ labels }) => labels) : !causes.includes('node-selector');
  if (nodes.length === 0 || pod.node || !isAboutNodes || !isSelectorKnown) return undefined;
  const filtered = filterNodes(nodes, pod);
  const matching = filtered.filter(({ lacked }) => lacked.length === 0);
  if (matching.length === 0) return whenNoneMatches(filtered);
  // A table shows no taints, so only a cordon or ill health can be laid at a node's door.
  const meant = matching.filter((node) => matching.every(isControlPlane) || !isControlPlane(node));
  const closures = meant.flatMap((node) => closure(node) ?? []);
  const isWhole = closures.length === meant.length || (meant.some(({ taints }) => !taints) && causes.includes('taint'));
  if (!closures[0] || !isWhole) return undefined;
  const labels = pod.nodeSelector.map(written);
  const highlights = [
    ...(hasSelector && matching.length === 1 ? [phrase('paste.node.only-match', { labels })] : []),
    ...closures.slice(1, 3).map(({ lead }) => lead),
  ];
  return { ...closures[0], highlights };
}

function byClaims(
  { surroundings, claims, name = '', node }: PastedPod,
  findings: readonly Finding[],
): Interpretation | undefined {
  const isOwn = (claim: string): boolean =>
    claims.includes(claim) ||
    claim.endsWith(`-${name}`) ||
    (claims.length === 0 && findings[0]?.cause === 'pvc-unbound');
  const claim = surroundings?.claims.find((one) => one.isPending && isOwn(one.name));
  if (!claim || node || (findings[0] && findings[0].cause !== 'pvc-unbound')) return undefined;
  const { className } = claim;
  const ofClass =
    className === undefined
      ? []
      : [phrase(className ? 'paste.claim.class' : 'paste.claim.no-class', { name: className })];
  return { cause: 'pvc-unbound', lead: phrase('paste.claim.pending', { claim: claim.name }), highlights: ofClass };
}

/** No node has a hundred cores to give one pod, and `m` is easily left off. */
function byRequests({ requests }: PastedPod, findings: readonly Finding[]): Interpretation | undefined {
  const cores = requests.map((request) => /^cpu: (\d{3,})$/.exec(request)?.[1]).find(Boolean);
  if (!cores || !findings.some((finding) => clauseOf(finding)?.topic === 'cpu')) return undefined;
  const values = { typed: `cpu: ${cores}`, meant: `${cores}m` };
  return {
    cause: 'insufficient-resource',
    lead: phrase('headline.wrong-unit.cpu', values),
    advice: [{ says: [phrase('paste.correct-unit', values)] }],
  };
}

/** Where the scheduler's message fits two stories, the headline tells both. */
function asUndecided(pod: PastedPod, findings: readonly Finding[]): Interpretation | undefined {
  const closed = findings.find(({ cause }) => BEFORE_SELECTOR.includes(cause));
  const isOpen =
    closed === findings[0] &&
    findings.every(({ cause }) => cause === 'node-selector' || BEFORE_SELECTOR.includes(cause));
  const failsSelector = findings.some((finding) => finding.cause === 'node-selector' && !clauseOf(finding)?.variant);
  if (!closed || !isOpen || !failsSelector || picksItsNodes(pod) || pod.ofDaemonSet) return undefined;
  const wanted = pod.nodeSelector.length > 0 ? pod.nodeSelector.map(written) : phrase('paste.either.labels');
  return { lead: phrase(`paste.either.${closed.cause as 'cordoned' | 'taint' | 'node-unhealthy'}`, { wanted }) };
}

const STATUS_WORDS = ['ContainerCreating', 'PodInitializing', 'CreateContainerConfigError', 'Pending'] as const;

function byStatusWord({ row }: PastedPod, findings: readonly Finding[]): Interpretation | undefined {
  const status = findings.length === 0 && STATUS_WORDS.find((word) => word === row?.status);
  return status ? { lead: phrase(`paste.status.${status}`) } : undefined;
}

/** `findings` are the messages' own, best first. */
export const interpretPaste = (pod: PastedPod, findings: readonly Finding[]): Interpretation | undefined =>
  [byRequests, byClaims, byNodes, asUndecided, byStatusWord].reduce<Interpretation | undefined>(
    (decided, attempt) => decided ?? attempt(pod, findings),
    undefined,
  );
