import { startControlPlane } from '../sandbox/cluster/control-plane.js';
import type { Servers } from '../sandbox/servers.js';
import { measurePage } from './compression.js';
import { loadCluster, PODS_PER_NODE } from './large-cluster.js';
import { CHURN_ROUNDS, measureSteady, measureStrained, type Steady, type Strained } from './measure-bot.js';
import { REPLICAS, schedulerBindingMs, simulatedPlacingMs } from './placing.js';
import { measureReference, type Reference } from './reference.js';
import { ACK_TARGET_MS, type Row } from './table.js';

const GROWTH_TARGET = 12;

const rowsOf = (reference: Reference, steady: Steady, strained: Strained): Row[] => [
  ['Answer, median (ms)', steady.answerMs, 0.3 * reference.schedulerAttemptMs],
  ['Answer when every node is a candidate for a fix (ms)', steady.answerWithFixMs, 2 * reference.schedulerAttemptMs],
  ['Peak memory, with a relist (MiB)', Math.max(steady.peakMib, strained.peakMib), 0.15 * reference.schedulerPeakMib],
  ['Start to ready (s)', steady.readySeconds, 1.5 * reference.unpagedListSeconds],
  ['Acknowledgement in a relist, p99 (ms)', strained.ackInRelistMs, ACK_TARGET_MS],
  ['Acknowledgement with two Pending pods a node, p99 (ms)', strained.ackInFloodMs, ACK_TARGET_MS],
];

/** With `isBrief`, there is no churn and no comparison of compression. */
export async function benchScale(servers: Servers, nodes: number, isBrief = false): Promise<Row[]> {
  const plane = await startControlPlane(servers, { controllers: false, scheduler: false });
  try {
    console.log(`Loading ${nodes} nodes and ${nodes * PODS_PER_NODE} pods…`);
    await loadCluster(plane, nodes);
    const bindingMs = await schedulerBindingMs(plane);
    const reference = await measureReference(plane);
    console.log({ ...reference, bindingMs });
    if (!isBrief)
      console.log('One page of pods:', {
        plain: await measurePage(plane, { gzip: false }),
        gzip: await measurePage(plane, { gzip: true }),
      });
    const steady = await measureSteady(servers, plane, nodes, isBrief ? 0 : CHURN_ROUNDS);
    console.log(steady);
    const strained = await measureStrained(servers, plane, nodes);
    return [
      ...rowsOf(reference, steady, strained),
      // Last, since collecting its garbage would delay Slack's stand-in, which runs in this process.
      [`Placing ${REPLICAS} replicas with a spread rule (ms)`, simulatedPlacingMs(nodes), 0.1 * bindingMs],
      ['Lists of pods or nodes in steady state', steady.listsAfterReady, 0],
    ];
  } finally {
    await plane.stop();
  }
}

export const growthOf = (rows: Row[], atATenth: Row[]): Row[] =>
  rows
    .slice(0, 4)
    .map(([what, measured], at) => [what.replace(/ \(\w+\)$/, ''), measured / atATenth[at]![1], GROWTH_TARGET]);
