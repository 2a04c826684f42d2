import type { Canary } from '../../cluster/model/workload.js';
import { minBy } from '../../common/collections.js';

/** The sizes that an Argo Rollout wants for its new ReplicaSet and its stable one. */
export interface Sizes {
  canary: number;
  stable: number;
}

/**
 * Without a router, traffic follows the pods, so Argo takes the split that is nearest to the weight. A surge allows one
 * pod more, and a weight between the ends leaves neither side empty where that is possible.
 */
export function basicSizes(replicas: number, weight: number, maxWeight: number, maySurge: boolean): Sizes {
  const exact = (replicas * weight) / maxWeight;
  const mayBeEmpty = weight === 0 || weight === maxWeight || (replicas === 1 && !maySurge);
  const splits = (maySurge ? [replicas, replicas + 1] : [replicas]).flatMap((total) => {
    const isTied = (total * (weight / maxWeight)) % 1 === 0.5;
    const counts = isTied ? [Math.ceil(exact)] : [Math.ceil(exact), Math.floor(exact)];
    return counts.map((canary) => ({ canary, stable: total - canary }));
  });
  const allowed = splits.filter(({ canary, stable }) => canary + stable > 0 && (mayBeEmpty || canary * stable > 0));
  const nearest = minBy(allowed, ({ canary, stable }) => [Math.abs((canary * maxWeight) / (canary + stable) - weight)]);
  return replicas > 0 && nearest ? nearest : { canary: 0, stable: replicas };
}

/** Traffic moves only once a step's pods are ready, so the stable pods must still carry the share of the step before. */
export function routedSizes(replicas: number, { steps, maxWeight, isDynamic, minPods }: Canary, step: number): Sizes {
  const podsFor = (share: number): number =>
    share > 0 ? Math.max(Math.ceil((share * replicas) / maxWeight), Math.min(minPods, replicas)) : 0;
  const { weight, scale } = steps[step] ?? { weight: maxWeight };
  const share = scale?.replicas === undefined ? (scale?.weight ?? weight) : 0;
  return {
    canary: scale?.replicas ?? podsFor(share),
    stable: isDynamic ? podsFor(maxWeight - Math.min(share, steps[step - 1]?.weight ?? 0)) : replicas,
  };
}
