import type { Node } from '../../cluster/model/node.js';
import type { PodSpec } from '../../cluster/model/pod.js';
import { accepts, matches, matchesAnyTerm, unmetInClosestTerm } from '../../cluster/model/selectors.js';
import type { Blocker } from '../blocker.js';
import type { Filter } from '../filter.js';

export const selectsNode = (spec: PodSpec, node: Node): boolean =>
  matches(spec.nodeSelector, node.labels) && matchesAnyTerm(spec.nodeAffinity, node);

export const nodeAffinity: Filter = ({ spec }) => {
  const { nodeSelector, nodeAffinity: terms } = spec;
  if (nodeSelector.length === 0 && !terms) return undefined;
  return (node) => {
    const blockers: Blocker[] = [];
    const unmet = nodeSelector.filter((requirement) => !accepts(requirement, node.labels.get(requirement.key)));
    if (unmet.length > 0) blockers.push({ cause: 'node-selector', source: 'nodeSelector', unmet });
    if (terms && !matchesAnyTerm(terms, node)) {
      blockers.push({ cause: 'node-selector', source: 'nodeAffinity', unmet: unmetInClosestTerm(terms, node) });
    }
    return blockers;
  };
};
