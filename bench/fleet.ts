import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ControlPlane } from '../sandbox/cluster/control-plane.js';
import { projectRoot } from '../sandbox/paths.js';
import { createTempFolder, startProcess } from '../sandbox/processes.js';
import type { Servers } from '../sandbox/servers.js';
import { medianAnswerMs } from './questions.js';
import { type Rig, untilReady, withBot } from './rig.js';
import { barePod, withStuckPods } from './stuck-pods.js';
import type { Row } from './table.js';

const NODES = 100;
const STUCK_PODS = 20;
const SLOWDOWN_TARGET = 3;

/** The first round only warms the code up. */
async function warmAnswerMs({ slack }: Rig, target: string): Promise<number> {
  await medianAnswerMs(slack, target, 'ncordon');
  return medianAnswerMs(slack, target, 'ncordon');
}

async function withRecordedAgents<T>(
  plane: ControlPlane,
  { slack, redisUrl }: Rig,
  count: number,
  measure: () => Promise<T>,
): Promise<T> {
  const folder = createTempFolder('agents');
  const dump = join(folder.path, 'dump.json');
  await writeFile(dump, await plane.kubectl('get', 'ns,nodes,pods', '-A', '-o', 'json'));
  const agents = startProcess(
    process.execPath,
    [join(projectRoot, 'dist/bench/recorded-agents.js'), dump, String(count)],
    {
      name: 'The agents',
      logFile: join(folder.path, 'agents.log'),
      env: {
        ...slack.env,
        SLACK_APP_TOKEN: '',
        UNPEND_ROLE: 'agent',
        REDIS_URL: redisUrl,
        KUBECONFIG: plane.kubeconfig,
      },
    },
  );
  try {
    await agents.waitUntilReady(async () => agents.output().includes('Ready'));
    return await measure();
  } finally {
    agents.signal('SIGKILL');
    await folder.remove();
  }
}

export function benchFleet(servers: Servers, clusters: number): Promise<Row[]> {
  const pods = Array.from({ length: STUCK_PODS }, (_, at) => barePod(`stuck-${at}`, at));
  return withStuckPods(servers, { nodes: NODES, isCordoned: true, pods }, (plane) =>
    withBot(servers, { KUBECONFIG: plane.kubeconfig }, async (rig) => {
      await untilReady(rig.bot);
      const alone = await warmAnswerMs(rig, 'stuck-7');
      console.log(`Answer in one cluster, median: ${alone} ms`);
      const target = SLOWDOWN_TARGET * alone;
      return withRecordedAgents(plane, rig, clusters - 1, async () => [
        [`Answer over ${clusters} clusters, from an agent (ms)`, await warmAnswerMs(rig, 'c1-stuck-7'), target],
        [`Answer over ${clusters} clusters, from the receiver (ms)`, await warmAnswerMs(rig, 'stuck-7'), target],
      ]);
    }),
  );
}
