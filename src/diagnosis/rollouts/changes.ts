import type { Cluster } from '../../cluster/cluster.js';
import { labelsAskedBy, type Pod, type PodSpec } from '../../cluster/model/pod.js';
import { formatRequirement } from '../../cluster/model/selectors.js';
import { formatAmount, parseAmount } from '../../cluster/quantity.js';
import { subjectOf } from '../../cluster/subjects.js';
import { workloadTraits } from '../../cluster/workload-traits.js';
import { firstResult } from '../../common/collections.js';
import { phrase, type Key, type Phrase } from '../../i18n/phrase.js';
import type { Cause } from '../../kube-messages/wordings.js';
import { selectsNode } from '../../scheduler/filters/node-affinity.js';
import { isTolerated } from '../../scheduler/tolerations.js';
import { Snapshot } from '../../simulation/snapshot.js';
import { successorOf } from '../../simulation/successor.js';
import { resourceName } from '../amounts.js';
import type { Finding } from '../diagnosis.js';
import { noteOf, type Note } from '../note.js';

/** What is compared. `before` and `after` are `running` and `newest` without what admission added. */
export interface RevisionPair {
  finding: Finding;
  /** What the components said of the failure. */
  error: string;
  running: Pod;
  /** The stuck pod or, if none could be created, the template as a pod. */
  newest: Pod;
  template: PodSpec;
  before: Pod;
  after: Pod;
  cluster: Cluster;
}

type Rule = (comparison: RevisionPair) => Note | undefined;

function changeOf(field: Phrase, before: readonly string[], after: readonly string[]): Note | undefined {
  const [lost, gained] = [before.filter((one) => !after.includes(one)), after.filter((one) => !before.includes(one))];
  if (gained.length === 0) return undefined;
  return lost.length > 0
    ? noteOf('change', 'note.revision-changed', { field, before: lost, after: gained })
    : noteOf('change', 'note.revision-added', { field, after: gained });
}

const selectorOf = (pod: Pod): string[] => labelsAskedBy(pod).map(formatRequirement);

/** Whether the new selector shuts the pod out of some node that the running pod's lets it use. */
const losesNodes = (running: Pod, pod: Pod, cluster: Cluster): boolean =>
  [...cluster.nodes.values()].some((node) => selectsNode(running.spec, node) && !selectsNode(pod.spec, node));

export const requestOf = ({ requests }: PodSpec, resource: string): bigint => requests.get(resource) ?? 0n;

export const containerLimitOf = ({ source }: PodSpec, resource: string): bigint =>
  source.containers.reduce((sum, { limits }) => sum + parseAmount(resource, limits?.[resource] ?? 0), 0n);

function riseOf(
  field: Key,
  read: typeof requestOf,
  resource: string,
  { before, after, template }: RevisionPair,
): Note | undefined {
  const [from, to] = [read(before.spec, resource), read(after.spec, resource)];
  // A vertical autoscaler raises a pod's amounts and leaves the template alone.
  if (to <= from || read(template, resource) <= from) return undefined;
  const name = phrase(field, { resource: resourceName(resource) });
  return changeOf(name, [formatAmount(resource, from)], [formatAmount(resource, to)]);
}

const request: Rule = (comparison) => {
  const { finding, running, newest, cluster } = comparison;
  const resource =
    finding.kind === 'blocker'
      ? 'resource' in finding.blocker && finding.blocker.resource
      : finding.kind === 'reported' && finding.clause.topic;
  const rise = resource && riseOf('field.request', requestOf, resource, comparison);
  if (!rise) return undefined;
  const isDoubled = requestOf(newest.spec, resource) >= 2n * requestOf(running.spec, resource);
  return isDoubled || new Snapshot(cluster).place(successorOf(newest, running.spec)) ? rise : undefined;
};

const quotaAmounts: Rule = (comparison) =>
  firstResult(comparison.template.requests.keys(), (resource) => {
    const isNamed = (...names: string[]): boolean => names.some((name) => mentions(comparison.error, name));
    const ofLimit = isNamed(`limits.${resource}`) && riseOf('field.limit', containerLimitOf, resource, comparison);
    if (ofLimit || !isNamed(resource, `requests.${resource}`)) return ofLimit || undefined;
    return riseOf('field.request', requestOf, resource, comparison);
  });

const listed =
  (field: Key, itemsOf: (pod: Pod, comparison: RevisionPair) => string[]): Rule =>
  (comparison) =>
    changeOf(phrase(field), itemsOf(comparison.before, comparison), itemsOf(comparison.after, comparison));

const edited =
  (field: Key, rulesOf: (spec: PodSpec) => unknown): Rule =>
  ({ before, after, cluster }) => {
    const { hashLabel = '' } = workloadTraits(subjectOf(cluster, after));
    // The API server writes each revision's hash into the selectors of rules that ask for that.
    const [from, to] = [before, after].map(({ spec, labels }) =>
      JSON.stringify(rulesOf(spec)).replaceAll(labels.get(hashLabel) ?? '\0', ''),
    );
    return from === to ? undefined : noteOf('change', 'note.revision-edited', { field: phrase(field) });
  };

const selector: Rule = (comparison) =>
  losesNodes(comparison.before, comparison.after, comparison.cluster)
    ? listed('field.selector', selectorOf)(comparison)
    : undefined;

const toleration: Rule = ({ finding, running }) =>
  finding.kind === 'blocker' &&
  finding.blocker.cause === 'taint' &&
  isTolerated(running.spec.tolerations, finding.blocker.taint)
    ? noteOf('change', 'note.revision-intolerant', { taint: finding.blocker.taint })
    : undefined;

const podRules = edited('field.pod-rules', ({ podAffinity, podAntiAffinity }) => [podAffinity, podAntiAffinity]);

const claims = listed('field.claims', (pod) =>
  workloadTraits(pod.owner).keepsIdentity ? [] : pod.claims.flatMap(({ name, ephemeral }) => (ephemeral ? [] : name)),
);

export const failingContainerOf = (finding: Finding): string | undefined =>
  finding.kind === 'init' ? finding.container.name : finding.kind === 'start-up' ? finding.container : undefined;

/** Only the image that fails, or that of the container that fails. */
const image = listed('field.image', ({ spec }, { finding, after }) => {
  const failing = after.spec.source.containers.find((one) =>
    finding.kind === 'image' ? one.image === finding.image : one.name === failingContainerOf(finding),
  );
  return spec.source.containers.flatMap((one) => (one.name === failing?.name && one.image) || []);
});

const initContainer = listed('field.init-container', ({ spec }, { finding }) =>
  spec.source.containers.flatMap(({ name }) => (name === failingContainerOf(finding) ? name : [])),
);

/** Whether the name stands there whole, perhaps after its namespace or beside a colon. */
function mentions(text: string, name: string): boolean {
  const withoutNamespace = (word: string): string => word.replace(/^[\w-]+\//, '').replace(/:$/, '');
  const words = text.split(/[\s"'\\,=()[\]]+/);
  return words.some((word) =>
    [word, word.replace(/[.:;]$/, ''), ...word.split(':'), withoutNamespace(word)].includes(name),
  );
}

export const referencesNamedIn = (error: string, { source }: PodSpec): string[] =>
  [
    ...(source.references ?? []),
    ...(source.volumeImages ?? []),
    ...source.pullSecrets,
    ...source.containers.map((one) => one.image),
    source.runtimeClassName,
    source.priorityClassName,
  ].filter((name): name is string => name !== undefined && mentions(error, name));

/** The error names something that only the newest template asks for. */
const reference: Rule = ({ finding, error, template, running }) => {
  const known = referencesNamedIn(error, running.spec);
  const names = referencesNamedIn(error, template).filter((name) => !known.includes(name));
  // A scheduler's message, or one about progress, names things that are not at fault.
  const isError = finding.kind !== 'blocker' && finding.kind !== 'starting';
  if (!isError || names.length === 0) return undefined;
  // The sentence about what is missing has just named it.
  const key = finding.cause === 'config-missing' ? 'note.revision-refers.it' : 'note.revision-refers';
  return noteOf('change', key, { names });
};

/** The changes that can account for each cause, the likeliest first. */
const CHANGES: Partial<Record<Cause, readonly Rule[]>> = {
  'insufficient-resource': [request, selector],
  'too-many-pods': [selector],
  'node-selector': [selector],
  taint: [selector, toleration],
  cordoned: [selector],
  'node-unhealthy': [selector],
  'volume-node-affinity': [selector, claims],
  'volume-zone': [selector, claims],
  'pod-affinity': [podRules, selector],
  'pod-anti-affinity': [podRules, selector],
  'topology-spread': [edited('field.spread', ({ spread }) => spread)],
  'host-port': [listed('field.ports', ({ spec }) => spec.hostPorts.map(({ port }) => String(port)))],
  'pvc-missing': [claims],
  'pvc-unbound': [claims],
  'volume-in-use': [claims],
  'attach-failed': [claims],
  'mount-failed': [reference, claims],
  'image-pull': [image],
  'container-failed': [image],
  'init-blocked': [initContainer, image],
  quota: [quotaAmounts],
};

/** Names the edit of the template that accounts for the finding. */
export const changeBehind = (comparison: RevisionPair): Note | undefined =>
  firstResult([...(CHANGES[comparison.finding.cause] ?? []), reference], (rule) => rule(comparison));
