import { isConditionTaint } from '../../cluster/owned-keys.js';
import { NONE } from '../../cluster/prune/common.js';
import type { Filter } from '../filter.js';
import { untoleratedTaints } from '../tolerations.js';

export const taintToleration: Filter = (pod) => (node) =>
  node.taints.length === 0
    ? NONE
    : untoleratedTaints(pod.spec.tolerations, node).map((taint) => ({
        cause: isConditionTaint(taint.key) ? 'node-unhealthy' : 'taint',
        taint,
      }));
