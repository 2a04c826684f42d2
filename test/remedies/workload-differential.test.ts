import { expect, test } from '@jest/globals';
import { eventually, until } from '../../sandbox/wait.js';
import { KubeClient } from '../../src/cluster/api/client.js';
import { loadKubeConfig } from '../../src/cluster/api/kubeconfig.js';
import { LiveCluster } from '../../src/cluster/api/live.js';
import { patchObject, readObject } from '../../src/cluster/api/objects.js';
import { inverseOf, isOfNode } from '../../src/cluster/change.js';
import { showsChange } from '../../src/cluster/patch.js';
import { workloadActionOf } from '../../src/cluster/template-change.js';
import { diagnose } from '../../src/diagnosis/diagnose.js';
import { findStuck, leadPod } from '../../src/diagnosis/stuck.js';
import { answerFor } from '../../src/remedies/answer.js';
import { fixPolicy } from '../../src/remedies/policy.js';
import { isFix, type Fix } from '../../src/remedies/remedy.js';
import { Lab } from '../support/lab.js';
import { randomFrom } from '../support/random.js';
import { describeWithServers } from '../support/servers.js';
import { FAULTS, stuckWorkload } from '../support/stuck-workloads.js';
import { pino } from 'pino';

const { WORKLOAD_FIXES = '16', SEED = '1' } = process.env;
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
    const { remedies } = answerFor(diagnosis, stuck, cluster, {
      policy: fixPolicy({ workloads: true }),
      now: Date.now(),
    });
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

  /** Applies the bot's plan with the bot's patch, does only what the plan leaves to a person, and undoes it. */
  async function runCase(kube: KubeClient, live: LiveCluster, seed: number, pool: string) {
    const fault = FAULTS[seed % FAULTS.length];
    const { kind, objects, path, wanted } = stuckWorkload(randomFrom(`workload ${seed}`), pool, fault);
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
    const {
      change,
      outcome: { toDelete, restarts },
    } = fix!;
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

  test(
    `the pods come up after each of ${WORKLOAD_FIXES} random fixes, and each undo restores the spec`,
    async () => {
      const kube = new KubeClient(loadKubeConfig({ kubeconfig: lab.cluster.kubeconfig }));
      const live = new LiveCluster(kube, pino({ level: 'silent' }));
      lab.onCleanUp(async () => live.stop());
      await live.start();
      const totals: Record<string, number> = {};
      for (let done = 0; done < Number(WORKLOAD_FIXES); done += POOLS.length) {
        const traits = await Promise.all(POOLS.map((pool, at) => runCase(kube, live, Number(SEED) + done + at, pool)));
        for (const trait of traits.flat()) totals[trait] = (totals[trait] ?? 0) + 1;
        await lab.cluster.reset();
      }
      if (process.env.WORKLOAD_FIXES) console.log(totals);
    },
    120_000 + 10_000 * Number(WORKLOAD_FIXES),
  );
});
