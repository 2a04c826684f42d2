import type { KubernetesObject } from '@kubernetes/client-node';
import { differences, fieldIn, valueIn } from '../cluster/compare.js';
import type { Build } from './build.js';
import { matchesWildcard } from './deployers/flux-variables.js';
import { inWorker } from './in-worker.js';
import { Refusal } from './refusal.js';
import { unequalObjects, type Rendered } from './rendered.js';
import { objectOf, type Rendering } from './rendering.js';

export const differencesOf = async (first: Rendered, second: Rendered): Promise<string[][]> => {
  const pairs = unequalObjects(first, second);
  return pairs[0] ? inWorker(pairs[0][0])('differencesIn', pairs) : [];
};

/**
 * Returns what finds the first path that is not one that a chart makes up afresh each time, such as a password and its
 * checksum. It renders again to learn what is random only if something differs.
 */
export function realDifferenceFinder(
  build: Build,
  first: Rendered,
): (paths: string[][]) => Promise<string[] | undefined> {
  let random: Set<string> | undefined;
  return async (paths) => {
    if (paths.length > 0) random ??= new Set((await differencesOf(first, await build.render())).map(String));
    return paths.find((path) => !random!.has(String(path)));
  };
}

/** A number of replicas is often an autoscaler's, and a pod template's annotations are often checksums of unread Secrets. */
const mayDiffer = ([, ...path]: readonly string[]): boolean =>
  path.join() === 'spec,replicas' || path.join().includes('metadata,annotations');

/** Values that cannot be read are taken to decide what a program is told, but not which one runs, or where. */
const SETTINGS = /^(env|envFrom|args|command|volumes|volumeMounts)$/;

/** The first proof. `byHand` are further paths at which the live object is known to differ. */
export async function refuseDrift(
  rendering: Rendering,
  live: KubernetesObject,
  realDifferenceAmong: ReturnType<typeof realDifferenceFinder>,
  byHand: readonly string[][] = [],
): Promise<void> {
  const { build, rendered, identity } = rendering;
  const object = objectOf(rendering);
  const hasWildcards = Boolean(build.wildcards ?? rendered.get(identity)!.written);
  const isWildcard = ([, ...path]: string[]): boolean =>
    (hasWildcards && matchesWildcard(fieldIn(object, path), fieldIn(live, path))) ||
    (build.wildcards === 'settings' && path.some((step) => SETTINGS.test(step)));
  const specOf = (one: KubernetesObject): object => ({ [identity]: { spec: valueIn(one, ['spec']) } });
  const drift = await realDifferenceAmong(
    [...differences(specOf(object), specOf(live), true), ...byHand].filter(
      (path) => !mayDiffer(path) && !isWildcard(path),
    ),
  );
  if (drift)
    throw build.unreadInput && build.wildcards !== 'variables'
      ? new Refusal('unreadable-input', build.unreadInput)
      : new Refusal(rendering.isSynced ? 'drift' : 'out-of-sync', drift.slice(1).join('.'));
}
