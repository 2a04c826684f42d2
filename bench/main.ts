import { cpus, totalmem } from 'node:os';
import { startControlPlane } from '../sandbox/cluster/control-plane.js';
import { findServers } from '../sandbox/servers.js';
import { loadCluster, PODS_PER_NODE } from './large-cluster.js';
import { measureSteady, measureStrained, type Steady, type Strained } from './measure-bot.js';
import { measureReference, type Reference } from './reference.js';

const ACK_TARGET_MS = 250;
const GROWTH_TARGET = 12;

type Row = [what: string, measured: number, target: number];

const rowsOf = (reference: Reference, steady: Steady, strained: Strained): Row[] => [
  ['Answer, median (ms)', steady.answerMs, reference.schedulerAttemptMs],
  ['Answer when every node is a candidate for a fix (ms)', steady.answerWithFixMs, 2 * reference.schedulerAttemptMs],
  ['Peak memory, with a relist (MiB)', Math.max(steady.peakMib, strained.peakMib), 0.2 * reference.schedulerPeakMib],
  ['Start to ready (s)', steady.readySeconds, 2.5 * reference.unpagedListSeconds],
  ['Acknowledgement in a relist, p99 (ms)', strained.ackInRelistMs, ACK_TARGET_MS],
  ['Acknowledgement with two Pending pods a node, p99 (ms)', strained.ackInFloodMs, ACK_TARGET_MS],
  ['Lists of pods or nodes in steady state', steady.listsAfterReady, 0],
];

function print(rows: Row[]): void {
  const rounded = (figure: number): number => Number(figure.toFixed(1));
  console.table(
    Object.fromEntries(
      rows.map(([what, measured, target]) => [
        what,
        { measured: rounded(measured), target: rounded(target), met: measured <= target },
      ]),
    ),
  );
}

async function benchmark(nodes: number): Promise<Row[]> {
  const servers = await findServers();
  const plane = await startControlPlane(servers, { controllers: false, scheduler: false });
  try {
    console.log(`\nLoading ${nodes} nodes and ${nodes * PODS_PER_NODE} pods…`);
    await loadCluster(plane, nodes);
    const reference = await measureReference(plane);
    console.log(reference);
    const steady = await measureSteady(servers, plane, nodes);
    console.log('After each quarter of the churn:', { residentMib: steady.residentMib, redisKeys: steady.redisKeys });
    const rows = rowsOf(reference, steady, await measureStrained(servers, plane, nodes));
    print(rows);
    return rows;
  } finally {
    await plane.stop();
  }
}

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [500, 5000];
if (!sizes.every((nodes) => nodes > 0 && nodes % 100 === 0)) {
  console.error('Usage: npm run bench -- [NODES]...   Each a multiple of 100; by default 500 and 5000.');
  process.exit(2);
}
console.log(`${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`);
const results = new Map<number, Row[]>();
for (const nodes of sizes) {
  results.set(nodes, await benchmark(nodes));
  const tenth = results.get(nodes / 10);
  if (!tenth) continue;
  console.log('Growth with ten times the cluster:');
  print(
    results
      .get(nodes)!
      .slice(0, 4)
      .map(([what, measured], at) => [what.replace(/ \(\w+\)$/, ''), measured / tenth[at]![1], GROWTH_TARGET]),
  );
}
