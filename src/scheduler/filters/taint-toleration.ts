import type { Taint } from '../../cluster/model/node.js';
import { isConditionTaint } from '../../cluster/owned-keys.js';
import { NONE } from '../../cluster/prune/common.js';
import { memoized } from '../../common/collections.js';
import type { Blocker } from '../blocker.js';
import type { Filter } from '../filter.js';
import { untoleratedTaints } from '../tolerations.js';

export const taintToleration: Filter = (pod) => {
  const blockersAmong = memoized((taints: readonly Taint[]) =>
    untoleratedTaints(pod.spec.tolerations, { taints }).map((taint): Blocker => ({
      cause: isConditionTaint(taint.key) ? 'node-unhealthy' : 'taint',
      taint,
    })),
  );
  return ({ taints }) => (taints.length === 0 ? NONE : blockersAmong(taints));
};
