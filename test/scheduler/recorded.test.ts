import { expect, test } from '@jest/globals';
import { clusterFromObjects } from '../../src/cluster/dump.js';
import { FILTERS } from '../../src/scheduler/blocker.js';
import { runFilters } from '../../src/scheduler/verdicts.js';
import { deviceVerdicts, verdicts } from '../support/fixtures.js';

test.each([
  [2500, 'verdicts', verdicts],
  [800, 'verdicts on device claims', deviceVerdicts],
])('all %d recorded %s of kube-scheduler match', (count, _what, runs) => {
  let compared = 0;
  for (const { seed, snapshot, passes } of runs) {
    const cluster = clusterFromObjects(snapshot.items);
    for (const [name, byFilter] of Object.entries(passes)) {
      const pod = [...cluster.pods.values()].find(
        (one) => one.name === name || `${one.namespace}/${one.name}` === name,
      )!;
      compared += cluster.nodes.size;
      for (const [filter, nodes] of Object.entries(byFilter)) {
        const passing = runFilters(pod, cluster, [(FILTERS as any)[filter]]).filter(
          ({ blockers }) => blockers.length === 0,
        );
        const where = { seed, name, filter };
        expect({ ...where, nodes: passing.map(({ node }) => node.name).sort() }).toEqual({
          ...where,
          nodes: nodes.toSorted(),
        });
      }
    }
  }
  expect(compared).toBe(count);
});
