import type { Cluster } from './cluster.js';
import type { Namespaced } from './model/pod.js';
import type { PodIndex } from './pod-index.js';
import { allWorkloads } from './subjects.js';

/** A name, or names joined as in `service.namespace.svc`, `namespace/pod` and `system:serviceaccount:namespace:name`. */
const WORD = /[a-z\d][\w-]*(?:[./:][a-z\d][\w-]*)*/gi;
/** These name a namespace even if the cluster no longer has it. */
const NAMESPACE_FORMS = /\.([a-z\d-]+)\.svc\b|\bnamespaces?[ =:/]+\\?"([a-z\d-]+)|\bserviceaccount:([a-z\d-]+):/g;
/** A part of a joined name that says nothing of whose it is. */
const COMMON_PART = /^(svc|cluster|local|system|serviceaccount|\d+)$/;

const lastSearches = new WeakMap<PodIndex, { changes: number; names: ReadonlySet<string>; found: Namespaced[] }>();

/** At least the pods of these names. An answer has the same words masked several times, and each search visits every pod. */
function podsNamed(names: ReadonlySet<string>, pods: PodIndex): Namespaced[] {
  const last = lastSearches.get(pods);
  if (last?.changes === pods.changes && [...names].every((name) => last.names.has(name))) return last.found;
  const found = pods.values(({ name }) => names.has(name));
  lastSearches.set(pods, { changes: pods.changes, names, found });
  return found;
}

function* namedObjects(names: ReadonlySet<string>, cluster: Cluster): Generator<Namespaced> {
  for (const name of cluster.namespaces.keys()) yield { namespace: name, name };
  for (const { name, claimRef } of cluster.volumes.values())
    if (claimRef) yield { namespace: claimRef.namespace, name };
  yield* podsNamed(names, cluster.pods);
  yield* cluster.claims.values();
  yield* cluster.resourceClaims.values();
  yield* allWorkloads(cluster, ({ name }) => names.has(name));
}

/** By the word, or by an effect, which ends a taint as kubectl writes it. Components word the rest in too many ways to cut it out. */
export const namesTaint = (message: string): boolean => /(?<!cer)taint|tolerat|NoSchedule|NoExecute/i.test(message);

export interface Redaction {
  text: string;
  mask: string;
  /** The messages that the text was taken from, which may show whose a name is. */
  context: string;
}

/**
 * Masks, in a component's message, what belongs to namespaces that `sees` refuses: their names, their objects' names,
 * and names joined to theirs. The last catches Services and Secrets, which the cache does not hold.
 */
export function redactNames(
  { text, mask, context }: Redaction,
  cluster: Cluster,
  sees: (namespace: string) => boolean,
): string {
  const whole = `${context} ${text}`;
  const partsOf = (word: string): string[] => [word, ...word.split(/[/:]/), ...word.split(/[./:]/)];
  const words = whole.match(WORD) ?? [];
  const mentioned = new Set(words.flatMap(partsOf));
  const [foreign, own] = [new Set<string>(), new Set<string>()];
  for (const { namespace, name } of namedObjects(mentioned, cluster))
    if (mentioned.has(name)) (sees(namespace) ? own : foreign).add(name);
  const written = Array.from(whole.matchAll(NAMESPACE_FORMS), (match) => match[1] ?? match[2] ?? match[3]!);
  const namespaces = new Set(
    [...written, ...[...foreign].filter((name) => cluster.namespaces.has(name))].filter((name) => !sees(name)),
  );

  const isQualified = (word: string): boolean => partsOf(word).some((part) => namespaces.has(part));
  for (const part of words.filter(isQualified).flatMap(partsOf)) if (!COMMON_PART.test(part)) foreign.add(part);
  // Two namespaces may each have an `api`, and the channel knows its own.
  const isHidden = (word: string): boolean =>
    isQualified(word) || partsOf(word).some((part) => foreign.has(part) && !own.has(part) && !cluster.nodes.has(part));
  return text.replace(WORD, (word) => (isHidden(word) ? mask : word));
}
