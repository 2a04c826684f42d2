import { cpus, totalmem } from 'node:os';
import { findServers, type Servers } from '../sandbox/servers.js';
import { benchAffinity } from './affinity.js';
import { benchAlerts, benchFlood, benchIdle } from './alerts.js';
import { benchFleet } from './fleet.js';
import { benchForecasts } from './forecasts.js';
import { benchHostile } from './hostile.js';
import { benchPlans } from './plans.js';
import { benchProof } from './proof.js';
import { benchScale, growthOf } from './scale.js';
import { print, type Row } from './table.js';

interface Part {
  run: (size: number) => Row[] | Promise<Row[]>;
  size: number;
}

const withServers =
  (bench: (servers: Servers, size: number) => Promise<Row[]>): Part['run'] =>
  async (size) =>
    bench(await findServers(), size);

const runScale = withServers(benchScale);
const runBrief = withServers((servers, nodes) => benchScale(servers, nodes, true));

const PARTS = new Map<string, Part>([
  ['alerts', { run: withServers(benchAlerts), size: 2000 }],
  ['flood', { run: withServers(benchFlood), size: 10_000 }],
  ['affinity', { run: withServers(benchAffinity), size: 1000 }],
  ['idle', { run: withServers(benchIdle), size: 20 }],
  ['fleet', { run: withServers(benchFleet), size: 50 }],
  ['plans', { run: benchPlans, size: 5000 }],
  ['forecasts', { run: benchForecasts, size: 5000 }],
  ['proof', { run: benchProof, size: 50 }],
  ['hostile', { run: benchHostile, size: 40_000 }],
]);

const USAGE = `Usage: npm run bench -- [NODES | brief=NODES | PART[=SIZE]]...
  NODES  a multiple of 100: a cluster of that size, beside kube-scheduler; brief leaves out churn and compression
  PART   ${[...PARTS].map(([name, { size }]) => `${name}=${size}`).join(', ')}; the size is in pods, but in nodes for affinity, plans and forecasts, clusters for fleet, templates for proof and devices for hostile
By default every part, then 500 and 5000 nodes.`;

function partNamed(argument: string): Part {
  const [, brief, nodes] = /^(brief=)?([1-9]\d*00)$/.exec(argument) ?? [];
  if (nodes) return { run: brief ? runBrief : runScale, size: Number(nodes) };
  const [, name = '', size] = /^(\w+)(?:=([1-9]\d*))?$/.exec(argument) ?? [];
  const part = PARTS.get(name);
  if (part) return { ...part, size: Number(size ?? part.size) };
  console.error(USAGE);
  return process.exit(2);
}

const parts = (process.argv.length > 2 ? process.argv.slice(2) : [...PARTS.keys(), '500', '5000']).map(partNamed);
console.log(`${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`);
const byNodes = new Map<number, Row[]>();
for (const { run, size } of parts) {
  console.log();
  const rows = await run(size);
  print(rows);
  if (run !== runScale) continue;
  byNodes.set(size, rows);
  const atATenth = byNodes.get(size / 10);
  if (!atATenth) continue;
  console.log('Growth with ten times the cluster:');
  print(growthOf(rows, atATenth));
}
