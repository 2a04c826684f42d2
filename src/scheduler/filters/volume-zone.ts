import type { Blocker } from '../blocker.js';
import { findClaim, volumeOf } from '../claims.js';
import type { Filter } from '../filter.js';

/** Each zone label, with the newer label that may stand in for it on a node. */
const ZONE_LABELS = ['zone', 'region'].flatMap((level) =>
  ['failure-domain.beta', 'topology'].map((prefix) => ({
    key: `${prefix}.kubernetes.io/${level}`,
    successor: `topology.kubernetes.io/${level}`,
  })),
);

export const volumeZone: Filter = (pod, cluster) => {
  const zoned = pod.claims.flatMap(({ name, ephemeral }) => {
    const claim = ephemeral ? undefined : findClaim(cluster, pod, name);
    const volume = claim && volumeOf(cluster, claim);
    if (!claim || !volume) return [];
    return ZONE_LABELS.flatMap((label) => {
      // A regional disk lists its zones as `a__b`.
      const values = volume.labels.get(label.key)?.split('__');
      return values?.every(Boolean) ? [{ claim, volume, values, ...label }] : [];
    });
  });
  if (zoned.length === 0) return undefined;

  return ({ labels }) => {
    // A node with no zone label at all is taken to be in a single-zone cluster.
    if (!ZONE_LABELS.some(({ key }) => labels.has(key))) return [];
    return zoned
      .filter(({ key, successor, values }) => !values.includes(labels.get(key) ?? labels.get(successor) ?? ''))
      .map(({ claim, volume, key, values }): Blocker => ({
        cause: 'volume-zone',
        claim,
        volume,
        unmet: [{ key, operator: 'In', values }],
      }));
  };
};
