import { setTimeout as sleep } from 'node:timers/promises';
import type { V1PodSpec } from '@kubernetes/client-node';
import type { Servers } from '../sandbox/servers.js';
import { ackP99Ms, medianAnswerMs } from './questions.js';
import { untilReady, withBot } from './rig.js';
import { barePod, withStuckPods } from './stuck-pods.js';
import { ACK_TARGET_MS, type Row } from './table.js';

const WIDE_TARGET = 1.5;
const ASKING_MS = 10_000;

const times = <T>(length: number, make: (at: number) => T): T[] => Array.from({ length }, (_, at) => make(at));

/** No node has any of these labels. */
function unmetAffinity(terms: number, keys: number, values: number): Partial<V1PodSpec> {
  const nodeSelectorTerms = times(terms, (term) => ({
    matchExpressions: times(keys, (key) => ({
      key: `example.com/key-${key}`,
      operator: 'In',
      values: times(values, (value) => `value-${term}-${value}`),
    })),
  }));
  return { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } } };
}

export function benchAffinity(servers: Servers, nodes: number): Promise<Row[]> {
  const pods = [barePod('narrow', 0, unmetAffinity(1, 1, 1)), barePod('wide', 0, unmetAffinity(4, 2, 10))];
  return withStuckPods(servers, { nodes, pods }, async ({ kubeconfig }) => {
    // A bot for each, so that neither is measured on code that the other has warmed.
    const measure = (pod: string): Promise<[answerMs: number, ackMs: number]> =>
      withBot(servers, { KUBECONFIG: kubeconfig }, async ({ bot, slack }) => {
        await untilReady(bot);
        const answerMs = await medianAnswerMs(slack, pod, 'example.com/key-0');
        return [answerMs, await ackP99Ms(slack, () => pod, sleep(ASKING_MS))];
      });
    const [narrowMs, narrowAckMs] = await measure('narrow');
    console.log(`Answer for a narrow node affinity, median: ${narrowMs} ms`);
    const [wideMs, wideAckMs] = await measure('wide');
    return [
      [`Answer for a wide node affinity on ${nodes} nodes, median (ms)`, wideMs, WIDE_TARGET * narrowMs],
      ['Acknowledgement with a narrow node affinity, p99 (ms)', narrowAckMs, ACK_TARGET_MS],
      ['Acknowledgement with a wide node affinity, p99 (ms)', wideAckMs, ACK_TARGET_MS],
    ];
  });
}
