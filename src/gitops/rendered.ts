import type { KubernetesObject } from '@kubernetes/client-node';
import { byIdentity, differences } from '../cluster/compare.js';
import { isSubstituted, substituted, type Variables } from './deployers/flux-variables.js';
import { documentTexts, objectsIn } from './manifests.js';
import { Refusal } from './refusal.js';

/** One object of a render. It stays text, which is cheap to pass from a worker and to compare. */
export interface RenderedObject {
  kind: string;
  namespace?: string;
  name: string;
  json: string;
  /** As it was before Flux substituted its variables, if it has any. */
  written?: string;
}

/** The rendered objects, by kind, namespace and name. */
export type Rendered = ReadonlyMap<string, RenderedObject>;

const MOST_OBJECTS = 10_000;
const MOST_CHARACTERS = 24 * 1024 ** 2;
const MOST_DIFFERENCES = 10_000;
/** The object that is changed is compared on the event loop. Real workloads are a tenth of this. */
const LARGEST_TARGET = 256 * 1024;

/** An object, with the one that it was before Flux substituted its variables. */
type Substituted = [KubernetesObject, KubernetesObject?];

function substitutedIn(text: string, name: string, variables?: Variables): Substituted[] {
  return (variables ? documentTexts(text) : [text]).flatMap((document) => {
    const objects = objectsIn(document, name);
    if (!variables || !document.includes('$') || !objects.every(isSubstituted)) return objects.map((one) => [one]);
    const filledIn = objectsIn(substituted(document, variables), name);
    return filledIn.map((one, at): Substituted => [one, objects[at]]);
  });
}

/** `variables` are those of Flux's `postBuild`. */
export function renderedFrom(outputs: ReadonlyMap<string, string | Buffer>, variables?: Variables): Rendered {
  const rendered = new Map<string, RenderedObject>();
  let characters = 0;
  for (const [name, output] of outputs) {
    for (const [object, asWritten] of substitutedIn(output.toString(), name, variables)) {
      const { kind = '', metadata } = object;
      const [identity = ''] = Object.keys(byIdentity([object]));
      const [json, written] = [JSON.stringify(object), asWritten && JSON.stringify(asWritten)];
      rendered.set(identity, { kind, namespace: metadata?.namespace, name: String(metadata?.name), json, written });
      if (rendered.size > MOST_OBJECTS || (characters += json.length) > MOST_CHARACTERS)
        throw new Refusal('too-large', name);
    }
  }
  return rendered;
}

export function wholeObject({ name, json }: RenderedObject): KubernetesObject {
  if (json.length > LARGEST_TARGET) throw new Refusal('too-large', name);
  return JSON.parse(json) as KubernetesObject;
}

type Pair = [identity: string, first: string | undefined, second: string | undefined];

/** The objects whose text differs between two renders. */
export const unequalObjects = (first: Rendered, second: Rendered): Pair[] =>
  Array.from(new Set([...first.keys(), ...second.keys()]), (identity): Pair => [
    identity,
    first.get(identity)?.json,
    second.get(identity)?.json,
  ]).filter(([, one, other]) => one !== other);

/** The paths at which they differ, each beginning with its object's identity. */
export function differencesIn(pairs: readonly Pair[]): string[][] {
  const paths: string[][] = [];
  for (const [identity, first = 'null', second = 'null'] of pairs)
    for (const path of differences(JSON.parse(first), JSON.parse(second), false, [identity]))
      if (paths.push(path) > MOST_DIFFERENCES) throw new Refusal('too-large', identity);
  return paths;
}
