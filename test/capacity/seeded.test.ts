import type { ControlPlane } from '../../sandbox/cluster/control-plane.js';
import { copyOfNode } from '../../sandbox/runbook.js';
import { clusterFromObjects } from '../../src/cluster/dump.js';
import { findStuck } from '../../src/diagnosis/stuck.js';
import { Examination } from '../../src/queries/explain.js';
import { printCommand } from '../../src/remedies/command.js';
import { fixPolicy } from '../../src/remedies/policy.js';
import { dumps, poolCase, settled, SHARED, withControlPlane } from '../support/pools.js';
import { randomFrom } from '../support/random.js';
import { describeWithServers } from '../support/servers.js';

const { NODE_PLANS = '8', MOVES = '2', SEED = '1' } = process.env;
const AT_ONCE = Number(NODE_PLANS) + Number(MOVES) > 10 ? 30 : 10;

/** Makes clusters whose `api` waits, and yields each with its remedies. */
async function stuckCases(plane: ControlPlane, first: number, forMoves: boolean) {
  const cases = Array.from({ length: AT_ONCE }, (_, at) => {
    const r = randomFrom(`room ${first + at}`);
    const { name, nodes, base, make, rule } = poolCase(r, `case-${first + at}`);
    const cpus = Number(nodes[0].status.allocatable.cpu);
    const share = (...shares: number[]) => ({ cpu: `${cpus * 1000 * r.pick(shares)}m` });
    const others = r.several(1, 2, (index) => {
      const app = `other-${index}`;
      return make(r.pick(['Deployment', 'Deployment', 'StatefulSet']), app, {
        replicas: nodes.length,
        requests: share(0.15, 0.2, 0.3),
        ...r.maybe(0.3, () => rule(app)),
      });
    });
    const api = forMoves
      ? { replicas: 1, requests: share(0.75, 0.9), nodeSelector: { pool: 'general' } }
      : { replicas: r.int(3, 9), requests: share(0.3, 0.45, 0.6, 0.9, 0.99), ...rule('api') };
    return { name, base, others, api: make('Deployment', 'api', api) };
  });
  for (const part of ['base', 'others'] as const) await Promise.all(cases.map((one) => plane.create(one[part])));
  await settled(plane);
  await plane.create(cases.map(({ api }) => api));
  await settled(plane);
  const objectsOf = await dumps(plane);
  return cases.flatMap(({ name }) => {
    const cluster = clusterFromObjects(objectsOf(name));
    const [stuck, ...others] = findStuck(cluster).values();
    if (stuck?.subject.name !== 'api' || others.length > 0) return [];
    const { remedies } = new Examination(
      { cluster, policy: fixPolicy(), now: Date.now() },
      stuck,
      stuck.pods[0],
    ).explanation();
    return {
      name,
      remedies,
      waiting: stuck.pods.length,
      nodeNamed: (like: string) => objectsOf(name).find(({ metadata }) => metadata.name === like),
    };
  });
}

const waitingIn = (pods: any[], name: string) =>
  pods.filter(({ metadata, spec }) => metadata.namespace === name && !spec.nodeName).length;

async function inBatches(plane: ControlPlane, wanted: number, batch: (first: number) => Promise<number>) {
  for (let [done, first] = [0, Number(SEED)]; done < wanted; first += AT_ONCE) {
    done += await batch(first);
    await plane.reset();
    await plane.create(SHARED);
  }
}

/** A real node's DaemonSets are there before it is ready for others. */
async function join(plane: ControlPlane, nodes: any[]) {
  const starting = { key: 'starting', effect: 'NoSchedule' };
  await plane.create(nodes.map((one) => ({ ...one, spec: { taints: [...(one.spec.taints ?? []), starting] } })));
  await settled(plane);
  for (const { metadata, spec } of nodes)
    await plane.request('PATCH', `/api/v1/nodes/${metadata.name}`, { spec: { taints: spec.taints ?? null } });
  return settled(plane);
}

describeWithServers('room, and the real scheduler', (servers) => {
  test(
    `the advised nodes bind every pod and one fewer does not, in ${NODE_PLANS} clusters`,
    () =>
      withControlPlane(servers, async (plane) => {
        const totals = { plans: 0, nodes: 0, severalZones: 0, noNumberHelps: 0 };
        await inBatches(plane, Number(NODE_PLANS), async (first) => {
          const plans = (await stuckCases(plane, first, false)).map(({ name, remedies, waiting, nodeNamed }) => {
            const remedy = remedies.find(({ parts }) => parts[0].addNodes);
            // Where none is advised, one is added all the same, and must not help.
            const advised = remedy?.parts[0].addNodes ?? [{ like: `${name}-general-0`, count: 1 }];
            const nodes = advised.flatMap(({ like, count }) =>
              Array.from({ length: count }, (_, at) => copyOfNode(nodeNamed(like), `${like}-new-${at}`)),
            );
            totals[remedy ? 'plans' : 'noNumberHelps']++;
            totals.nodes += remedy ? nodes.length : 0;
            totals.severalZones += Number(advised.length > 1);
            return {
              name,
              nodes: first % 2 ? nodes : nodes.toReversed(),
              left: waiting - (remedy?.outcome!.schedules ?? 0),
              isAdvised: Boolean(remedy),
            };
          });
          const withOneFewer = await join(
            plane,
            plans.flatMap(({ nodes }) => nodes.slice(1)),
          );
          expect(
            plans
              .filter(({ name, left, isAdvised }) => isAdvised && waitingIn(withOneFewer, name) <= left)
              .map(({ name }) => name),
          ).toEqual([]);
          const withAll = await join(
            plane,
            plans.map(({ nodes }) => nodes[0]),
          );
          expect(plans.map(({ name }) => [name, waitingIn(withAll, name)])).toEqual(
            plans.map(({ name, left }) => [name, left]),
          );
          expect(plans.filter(({ isAdvised, left }) => isAdvised && left > 0).map(({ name }) => name)).toEqual([]);
          return plans.filter(({ isAdvised }) => isAdvised).length;
        });
        console.log(JSON.stringify(totals));
      }),
    120_000 + Number(NODE_PLANS) * 10_000,
  );

  test(
    `the commands of ${MOVES} moves bind the stuck pod and leave nothing Pending`,
    () =>
      withControlPlane(servers, async (plane) => {
        const totals = { moves: 0, ofSeveralPods: 0, noneAdvised: 0 };
        await inBatches(plane, Number(MOVES), async (first) => {
          const cases = await stuckCases(plane, first, true);
          const moves = cases.flatMap(({ name, remedies }) =>
            remedies
              .filter(({ kind }) => kind === 'move-pods')
              .map(({ parts }) => ({ name, command: printCommand(parts[0].command!, undefined) })),
          );
          for (const { command } of moves) await plane.shell(command);
          const pods = await settled(plane);
          expect(moves.filter(({ name }) => waitingIn(pods, name) > 0)).toEqual([]);
          totals.moves += moves.length;
          totals.ofSeveralPods += moves.filter(({ command }) => command.split('rollout status').length > 2).length;
          totals.noneAdvised += cases.length - moves.length;
          return moves.length;
        });
        console.log(JSON.stringify(totals));
        expect(totals.noneAdvised).toBeGreaterThan(0);
      }),
    120_000 + Number(MOVES) * 20_000,
  );
});
