import type { Cluster } from '../../cluster/cluster.js';
import { formatSelector } from '../../cluster/model/selectors.js';
import { sortBy } from '../../common/collections.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { ScaleUp } from './scale-up.js';

/** What the pools allow in place of what the pod asks for, and whether they could be seen at all. */
export function scaleUpNotes(scaleUp: ScaleUp, cluster: Cluster): Phrase[] {
  if (scaleUp.controller !== 'karpenter') return [];
  if (cluster.nodePools.size === 0) return [phrase('note.node-pools-unseen')];
  if (scaleUp.state !== 'no-match') return [];
  const pools = sortBy(cluster.nodePools.values(), ({ name }) => [name !== scaleUp.pool, name]).flatMap(
    ({ name, requirements }) => {
      const allowed = requirements.filter(({ key }) => scaleUp.keys.includes(key));
      return allowed.length > 0
        ? phrase('item.nodes-and-reason', { nodes: name, reason: formatSelector(allowed) })
        : [];
    },
  );
  return pools.length > 0 ? [phrase('note.node-pools-allow', { pools })] : [];
}
