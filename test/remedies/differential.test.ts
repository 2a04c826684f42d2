import { expect, test } from '@jest/globals';
import { until } from '../../sandbox/wait.js';
import { listCluster } from '../../src/cluster/api/listing.js';
import { patchObject, readObject } from '../../src/cluster/api/objects.js';
import { inverseOf } from '../../src/cluster/change.js';
import { put } from '../../src/cluster/kinds.js';
import { formatSteps, nodeChange, stepsOf, type Step } from '../../src/cluster/node-change.js';
import { pruneNode } from '../../src/cluster/prune/node.js';
import { finish } from '../../src/common/work.js';
import { diagnose } from '../../src/diagnosis/diagnose.js';
import { explanationFor } from '../../src/remedies/answer.js';
import { fixPolicy } from '../../src/remedies/policy.js';
import { nodeFixesAmong } from '../../src/remedies/remedy.js';
import { startJudge, type Judge } from '../support/judge.js';
import { pod as plainPod } from '../support/objects.js';
import { createRandomCluster, createWhenAdmitted, podPath } from '../support/random-cluster.js';
import { randomFrom } from '../support/random.js';
import { describeWithServers } from '../support/servers.js';

const { FIXES = '8', SEED = '1' } = process.env;
const PODS_PER_CLUSTER = 20;
let serial = 0;

const remove = ({ plane }: Judge, pod: any) => plane.request('DELETE', podPath(pod), { gracePeriodSeconds: 0 });

/** The node that the scheduler binds a copy of the pod to, if any. With `isDry`, one that it would. */
async function outcomeFor(real: Judge, pod: any, isDry: boolean) {
  const name = `${isDry ? 'probe' : 'bind'}-${serial++}`;
  const copy = await createWhenAdmitted(real.plane, { ...pod, metadata: { ...pod.metadata, name } });
  const answered = await until(
    async () => {
      const now: any = await real.plane.request('GET', podPath(copy));
      return (now.spec.nodeName || real.nodesPassedBy(now)) && now;
    },
    { intervalMs: 10 },
  );
  await remove(real, copy);
  return answered.spec.nodeName ?? real.nodesPassedBy(answered)![0];
}

/** The scheduler hears of nodes and of pods on separate watches, so a marker label shows that it has caught up. */
async function catchUp(real: Judge, node: string) {
  const marker = { marker: String(serial++) };
  await real.plane.request('PATCH', `/api/v1/nodes/${node}`, { metadata: { labels: marker } });
  await until(() => outcomeFor(real, plainPod('', { schedulerName: 'nodeaffinity', nodeSelector: marker }), true), {
    intervalMs: 10,
  });
}

/** Applies steps with the bot's own patch, asks the scheduler, and undoes them the bot's way too. */
async function outcomeAfter(real: Judge, pod: any, node: string, steps: Step[]) {
  const before = (await readObject(real.kube, { kind: 'Node', name: node }))!;
  const change = nodeChange(pruneNode(before), steps);
  await patchObject(real.kube, before, change);
  await catchUp(real, node);
  const outcome = await outcomeFor(real, pod, false);
  await patchObject(real.kube, (await readObject(real.kube, change.target))!, inverseOf(change));
  await catchUp(real, node);
  return outcome;
}

describeWithServers('fixes and the live scheduler', (servers) => {
  test(
    `each of at least ${FIXES} random fixes gets its pod bound, and has no spare step`,
    async () => {
      const real = await startJudge(servers);
      const totals = { clusters: 0, fixes: 0, withSeveralSteps: 0, uncordon: 0, 'remove-taint': 0, 'label-node': 0 };
      try {
        for (let seed = Number(SEED); totals.fixes < Number(FIXES) || Object.values(totals).includes(0); seed++) {
          const { makePod } = await createRandomCluster(real.plane, randomFrom(`fixes ${seed}`), {
            nodes: [1, 6],
            unboundClaims: false,
          });
          await real.startScheduler();
          for (let at = 0; at < PODS_PER_CLUSTER; at++) {
            const manifest = makePod(`stuck-${at}`);
            const cluster = await listCluster(real.kube, 'default');
            const { namespace, name } = manifest.metadata;
            put(
              cluster,
              'Pod',
              await real.plane.request('POST', `/api/v1/namespaces/${namespace}/pods?dryRun=All`, manifest),
            );
            const pod = cluster.pods.get(`${namespace}/${name}`)!;
            const stuck = { subject: { kind: 'Pod', namespace, name }, pods: [pod] };
            const { remedies } = finish(
              explanationFor(diagnose(cluster, stuck, pod, Date.now()), stuck, cluster, {
                policy: fixPolicy(),
                now: Date.now(),
              }),
            );
            for (const { change } of nodeFixesAmong(remedies)) {
              const [node, steps] = [change.target.name, stepsOf(change)];
              const about = `seed ${seed}, ${name}, ${node}: ${formatSteps(steps)}`;
              expect([about, await outcomeAfter(real, manifest, node, steps)]).toEqual([about, node]);
              for (const [index, step] of steps.entries()) {
                expect([about, step, await outcomeAfter(real, manifest, node, steps.toSpliced(index, 1))]).not.toEqual([
                  about,
                  step,
                  node,
                ]);
                totals[step.action]++;
              }
              totals.fixes++;
              if (steps.length > 1) totals.withSeveralSteps++;
            }
          }
          totals.clusters++;
          await real.clear();
        }
      } finally {
        await real.stop();
      }
      if (process.env.FIXES) console.log(totals);
    },
    300_000 + 5000 * Number(FIXES),
  );
});
