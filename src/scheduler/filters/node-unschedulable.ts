import { CORDON_TAINT } from '../../cluster/model/node.js';
import type { Filter } from '../filter.js';
import { isTolerated } from '../tolerations.js';

export const nodeUnschedulable: Filter = (pod) => {
  if (isTolerated(pod.spec.tolerations, CORDON_TAINT)) return undefined;
  return (node) => (node.cordon ? [{ cause: 'cordoned' }] : []);
};
