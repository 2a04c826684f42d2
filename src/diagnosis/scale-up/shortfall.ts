import type { Cluster } from '../../cluster/cluster.js';
import { labelsAskedBy, type Pod } from '../../cluster/model/pod.js';
import { minBy, sumBy } from '../../common/collections.js';
import { copiesThatFit } from '../../simulation/fit.js';
import { nodeGroupsOf, nodeTemplateOf, roomOn } from '../../simulation/node-groups.js';
import { obstaclesIn, poolVerdictsFor } from '../../simulation/pools/answer.js';
import type { Limit, Pool } from '../../simulation/pools/pool.js';
import { capacityOn } from '../../simulation/pools/room.js';
import type { Diagnosis } from '../diagnosis.js';
import { bringsNode } from './scale-up.js';
import type { StartingNode } from './starting-nodes.js';

/** The most such pods that the pool's tightest limit leaves room for. Nodes that are on their way count as room. */
function boundOf(pool: Pool, pod: Pod, starting: Set<string>, cluster: Cluster): { places: number; usage?: Limit } {
  const working = pool.nodes.filter(({ name, deleting }) => !deleting && !starting.has(name));
  const templates = pool.groups ? nodeGroupsOf(pool.nodes).map((group) => nodeTemplateOf(group, cluster)) : [];
  const perNode = Math.max(0, ...templates.map((one) => copiesThatFit(pod, (name) => roomOn(one, name))));
  const bounds = pool.limits.map(({ resource, limit }) => {
    const used = working.reduce((sum, node) => sum + capacityOn(node, resource), 0n);
    const [left, wanted] = [limit > used ? limit - used : 0n, pod.spec.requests.get(resource)];
    const places = wanted ? Number(left / wanted) : perNode ? Number(left) * perNode : Infinity;
    return { places, usage: { resource, limit, used } };
  });
  return minBy(bounds, ({ places }) => [places]) ?? { places: Infinity };
}

const needsOf = (pod: Pod): string =>
  JSON.stringify([[...pod.spec.requests].join(), pod.spec.tolerations, labelsAskedBy(pod)]);

/** Waiting is no remedy where the pools will reach their limits before all of a workload's `pods` have a node. */
export function withShortfall(
  diagnosis: Diagnosis,
  pods: readonly Pod[],
  starting: readonly StartingNode[],
  cluster: Cluster,
): Diagnosis {
  const { pod, scaleUp } = diagnosis;
  if (!pod || !scaleUp?.leads || !(bringsNode(scaleUp) || scaleUp.state === 'unsure')) return diagnosis;
  const needs = needsOf(pod);
  const waiting = pods.filter((one) => !one.nodeName && needsOf(one) === needs).length;
  const names = new Set(starting.map(({ node }) => node.name));
  const bounds = poolVerdictsFor(pod, cluster)
    .filter((answer) => obstaclesIn(answer).every(({ why }) => why === 'limit'))
    .map(({ pool }) => ({ name: pool.name, ...boundOf(pool, pod, names, cluster) }));
  const own = bounds.find(({ name }) => name === scaleUp.pool);
  if (!own?.places || sumBy(bounds, ({ places }) => places) >= waiting) return diagnosis;
  const shortfall = { waiting, places: own.places };
  return {
    ...diagnosis,
    expectedWait: undefined,
    scaleUp: { ...scaleUp, state: 'limit', usage: own.usage, shortfall },
  };
}
