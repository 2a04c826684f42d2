import { expect, test } from '@jest/globals';
import { eventually, until } from '../../sandbox/wait.js';
import { KubeClient } from '../../src/cluster/api/client.js';
import { loadKubeConfig } from '../../src/cluster/api/kubeconfig.js';
import { LiveCluster } from '../../src/cluster/api/live.js';
import { patchObject, readObject } from '../../src/cluster/api/objects.js';
import { inverseOf, isOfNode } from '../../src/cluster/change.js';
import { showsChange } from '../../src/cluster/patch.js';
import { workloadActionOf } from '../../src/cluster/template-change.js';
import { finish } from '../../src/common/work.js';
import { diagnose } from '../../src/diagnosis/diagnose.js';
import { findStuck, leadPod } from '../../src/diagnosis/stuck.js';
import { explanationFor } from '../../src/remedies/answer.js';
import { fixPolicy } from '../../src/remedies/policy.js';
import { isFix, type Fix } from '../../src/remedies/remedy.js';
import { Lab } from '../support/lab.js';
import { randomFrom } from '../support/random.js';
import { describeWithServers } from '../support/servers.js';
import { FAULTS, OBSTACLES, obstaclesFor, stuckWorkload } from '../support/stuck-workloads.js';
import { pino } from 'pino';

const { WORKLOAD_FIXES = '16', FUTILE_FIXES = '8', SEED = '1' } = process.env;
const POOLS = ['amber', 'birch', 'cedar', 'delta', 'flint', 'grove', 'hazel', 'ivory'];
const PATIENT = { timeoutMs: 40_000, intervalMs: 250 };

describeWithServers('workload fixes and the live controllers', (servers) => {
  const lab = new Lab(servers);

  async function allRun(pool: string, wanted: number, isNew: (pod: any) => boolean = () => true) {
    const pods = await lab.cluster.pods(pool);
    return (
      pods.length === wanted &&
      pods.every((pod) => pod.status?.phase === 'Running' && !pod.metadata?.deletionTimestamp && isNew(pod))
    );
  }

  function plannedFix({ cluster }: LiveCluster, key: string) {
    const stuck = findStuck(cluster).get(key);
    if (!stuck) return undefined;
    const diagnosis = diagnose(cluster, stuck, leadPod(stuck, cluster), Date.now());
    const { remedies } = finish(
      explanationFor(diagnosis, stuck, cluster, {
        policy: fixPolicy({ workloads: true }),
        now: Date.now(),
      }),
    );
    return remedies.filter(isFix).find(({ change }) => !isOfNode(change));
  }

  /** A StatefulSet may make a deleted pod again from its old revision, and the thread says to delete it once more. */
  async function deleteUnchanged(pool: string, before: any[], names: string[]) {
    const revisionOf = ({ metadata }: any) => `${metadata.name} ${metadata.labels['controller-revision-hash']}`;
    for (const pod of await lab.cluster.pods(pool)) {
      const { name, uid, deletionTimestamp } = pod.metadata!;
      if (names.includes(name!) && !deletionTimestamp && before.some((old) => revisionOf(old) === revisionOf(pod)))
        await lab.cluster
          .request('DELETE', `/api/v1/namespaces/${pool}/pods/${name}`, { preconditions: { uid } })
          .catch(() => {});
    }
  }

  async function stuckWithFix(live: LiveCluster, seed: number, pool: string) {
    const fault = FAULTS[seed % FAULTS.length];
    const { kind, nodeNames, objects, path, wanted } = stuckWorkload(randomFrom(`workload ${seed}`), pool, fault);
    const what = `seed ${seed}, ${fault} of a ${kind}`;
    await lab.cluster.create(objects);
    if (fault === 'unblock-rollout') {
      await until(() => allRun(pool, wanted), { ...PATIENT, what });
      await lab.cluster.request('PATCH', path, { spec: { template: { metadata: { labels: { version: 'next' } } } } });
    }
    // The controller has made all the pods that it will, once the plan stands still.
    let fix: Fix | undefined;
    await until(
      () => {
        const before = JSON.stringify(fix);
        fix = plannedFix(live, `${pool}/${kind}/app`);
        return fix && JSON.stringify(fix) === before;
      },
      { ...PATIENT, intervalMs: 1500, what: `a fix for ${what}` },
    );
    return { fault, kind, nodeNames, wanted, what, fix: fix! };
  }

  /** Puts an obstacle behind the fault. The fix must be withdrawn, and is then made anyway, to show that it is futile. */
  async function runFutileCase(kube: KubeClient, live: LiveCluster, seed: number, pool: string) {
    const { fault, kind, nodeNames, what, fix } = await stuckWithFix(live, seed, pool);
    const obstacle = randomFrom(`obstacle ${seed}`).pick(obstaclesFor(kind));
    for (const name of nodeNames) await OBSTACLES[obstacle](lab.cluster, pool, name);
    const key = `${pool}/${kind}/app`;
    await eventually(() => expect([what, obstacle, plannedFix(live, key)]).toEqual([what, obstacle, undefined]));
    expect(findStuck(live.cluster).has(key)).toBe(true);

    const uidsOf = (pods: any[]) => pods.map(({ metadata }) => metadata.uid);
    const placed = async () => uidsOf((await lab.cluster.pods(pool)).filter(({ spec }) => spec!.nodeName));
    const [before, placedBefore] = [await lab.cluster.pods(pool), await placed()];
    await eventually(async () => patchObject(kube, (await readObject(kube, fix.change.target))!, fix.change));
    await until(async () => {
      await deleteUnchanged(pool, before, fix.outcome.toDelete);
      return uidsOf(await lab.cluster.pods(pool)).join() !== uidsOf(before).join();
    }, PATIENT);
    await new Promise((resolve) => setTimeout(resolve, 2000));
    expect([what, obstacle, (await placed()).filter((uid) => !placedBefore.includes(uid))]).toEqual([
      what,
      obstacle,
      [],
    ]);
    return [`${fault} and ${obstacle}`];
  }

  /** Applies the bot's plan with the bot's patch, does only what the plan leaves to a person, and undoes it. */
  async function runCase(kube: KubeClient, live: LiveCluster, seed: number, pool: string) {
    const { fault, kind, wanted, what, fix } = await stuckWithFix(live, seed, pool);
    const {
      change,
      outcome: { toDelete, restarts },
    } = fix;
    expect([what, workloadActionOf(change)]).toEqual([what, fault]);

    const read = async () => (await readObject(kube, change.target))!;
    const specOf = async () => ((await read()) as any).spec;
    const [specBefore, podsBefore] = [await specOf(), await lab.cluster.pods(pool)];
    await eventually(async () => patchObject(kube, await read(), change));
    if (toDelete.length > 0) {
      await until(async () => ((await read()) as any).status.observedGeneration === 2, PATIENT);
      await new Promise((resolve) => setTimeout(resolve, 1000));
      const uids = (await lab.cluster.pods(pool)).map(({ metadata }) => metadata!.uid);
      expect([what, uids]).toEqual([what, podsBefore.map(({ metadata }) => metadata!.uid)]);
      for (const name of toDelete) await lab.cluster.request('DELETE', `/api/v1/namespaces/${pool}/pods/${name}`);
    }
    const running = podsBefore.filter(({ status }) => status?.phase === 'Running').map(({ metadata }) => metadata!.uid);
    expect([what, restarts]).toEqual([what, running.length]);
    const areUp = async () => {
      if (toDelete.length > 0) await deleteUnchanged(pool, podsBefore, toDelete);
      return allRun(pool, wanted, ({ metadata }) => !running.includes(metadata.uid));
    };
    await until(areUp, PATIENT).catch(async () => {
      const seen = await lab.cluster.kubectl('get', 'pods', '-n', pool, '--show-labels');
      throw new Error(`The pods of ${what} did not come up.\n${JSON.stringify([specBefore, toDelete])}\n${seen}`);
    });

    expect([what, showsChange(await read(), change)]).toEqual([what, true]);
    await eventually(async () => patchObject(kube, await read(), inverseOf(change)));
    expect([what, await specOf()]).toEqual([what, specBefore]);
    return [fault, kind, ...(toDelete.length > 0 ? ['needed a deletion'] : [])];
  }

  test.each([
    [
      `the pods come up after each of ${WORKLOAD_FIXES} random fixes, and each undo restores the spec`,
      WORKLOAD_FIXES,
      runCase,
    ],
    [`none of ${FUTILE_FIXES} random fixes is offered with an obstacle behind it`, FUTILE_FIXES, runFutileCase],
  ])(
    '%s',
    async (_title, count, run) => {
      const kube = new KubeClient(loadKubeConfig({ kubeconfig: lab.cluster.kubeconfig }));
      const live = new LiveCluster(kube, pino({ level: 'silent' }));
      lab.onCleanUp(async () => live.stop());
      await live.start();
      const totals: Record<string, number> = {};
      for (let done = 0; done < Number(count); done += POOLS.length) {
        const traits = await Promise.all(POOLS.map((pool, at) => run(kube, live, Number(SEED) + done + at, pool)));
        for (const trait of traits.flat()) totals[trait] = (totals[trait] ?? 0) + 1;
        await lab.cluster.reset();
      }
      if (process.env.WORKLOAD_FIXES ?? process.env.FUTILE_FIXES) console.log(totals);
    },
    120_000 + 10_000 * Math.max(Number(WORKLOAD_FIXES), Number(FUTILE_FIXES)),
  );
});
