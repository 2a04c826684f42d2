import type { V1LabelSelector, V1NodeSelector, V1NodeSelectorRequirement, V1ObjectMeta } from '@kubernetes/client-node';
import { LRUCache } from 'lru-cache';
import { maskSecrets } from '../../common/mask.js';
import type { Taint } from '../model/node.js';
import type { Namespaced, Owner } from '../model/pod.js';
import type { Labels, NodeTerm, Requirement, Selector } from '../model/selectors.js';

const OPT_OUT_ANNOTATION = 'unpend.dev/ignore';
const LONGEST_MESSAGE = 8192;

/** Builds a value once for inputs that are equal as JSON, so that replicas share it in memory. */
export function shared<In, Out extends object>(build: (input: In) => Out): (input: In) => Out {
  const built = new LRUCache<string, Out, In>({ max: 5000, memoMethod: (_key, _old, { context }) => build(context) });
  return (input) => built.memo(JSON.stringify(input), { context: input } as never);
}

/** The API takes a megabyte, which every diagnosis would read again. */
const cutBetweenWords = (text: string): string =>
  text.length > LONGEST_MESSAGE ? `${text.slice(0, text.lastIndexOf(' ', LONGEST_MESSAGE) + 1)}…` : text;

/** Every component's message enters the cache through here, so nothing that quotes one can show a secret. */
export const messageOf = (text: string | undefined): string | undefined =>
  text && maskSecrets(cutBetweenWords(String(text)));

/** It is not frozen, since V8 does not optimise a loop that has met a frozen array. */
export const NONE: readonly never[] = [];

/** The typings say Date, but raw JSON holds strings. */
export const timeOf = (time: Date | string | null | undefined): number | undefined =>
  (time && new Date(time).getTime()) || undefined;

export const createdAtOf = (metadata: V1ObjectMeta | undefined): number => timeOf(metadata?.creationTimestamp) ?? 0;

export const conditionOf = <Condition extends { type: string; status: string }>(
  status: { conditions?: Condition[] } | undefined,
  type: string,
  state = 'True',
): Condition | undefined => status?.conditions?.find((one) => one.type === type && one.status === state);

export function nameOf(metadata: V1ObjectMeta | undefined): string {
  if (!metadata?.name) throw new Error('metadata.name is missing');
  return String(metadata.name);
}

export const placeOf = (metadata: V1ObjectMeta | undefined): Namespaced => ({
  namespace: String(metadata?.namespace ?? 'default'),
  name: nameOf(metadata),
});

export const toLabels = (labels: Record<string, string> | undefined): Labels =>
  new Map(Object.entries(labels ?? {}).map(([key, value]) => [key, String(value ?? '')]));

export const sharedLabels = shared(toLabels);
const sharedOwner = shared((owner: Owner) => owner);

export function ownerOf(metadata: V1ObjectMeta | undefined): Owner | undefined {
  const owner = metadata?.ownerReferences?.find(({ controller }) => controller);
  if (!owner) return undefined;
  const isCustom = /^[^.]*\..*\//.test(owner.apiVersion ?? '');
  return sharedOwner({ kind: owner.kind, name: owner.name, ...(isCustom && { isCustom }) });
}

export const isOptedOut = (metadata: V1ObjectMeta | undefined): boolean =>
  String(metadata?.annotations?.[OPT_OUT_ANNOTATION]).toLowerCase() === 'true';

const sharedTaint = shared((taint: Taint) => taint);

/** A pool's nodes share theirs, so what is worked out about a taint serves them all. */
export const toTaint = ({ key, value, effect }: Taint): Taint =>
  sharedTaint((value ?? '') === '' ? { key, effect } : { key, value: String(value), effect });

export const equalities = (labels: Record<string, string> | undefined): Requirement[] =>
  [...toLabels(labels)].map(([key, value]) => ({ key, operator: 'In', values: [value] }));

export const toRequirements = (expressions: V1NodeSelectorRequirement[] | undefined): Requirement[] =>
  (expressions ?? []).map(({ key, operator, values }) => ({ key, operator, values: (values ?? []).map(String) }));

export const toSelector = (selector: V1LabelSelector | undefined): Selector =>
  selector ? [...equalities(selector.matchLabels), ...toRequirements(selector.matchExpressions)] : undefined;

/** An empty term matches no node, so it is dropped. */
export const toNodeTerms = (selector: V1NodeSelector | undefined): NodeTerm[] | undefined =>
  selector?.nodeSelectorTerms
    ?.map((term) => ({ labels: toRequirements(term.matchExpressions), fields: toRequirements(term.matchFields) }))
    .filter(({ labels, fields }) => labels.length + fields.length > 0);
