import type { Cluster } from '../../src/cluster/cluster.js';
import { finish } from '../../src/common/work.js';
import { mentionsOf } from '../../src/queries/mentions.js';
import { parseCommand } from '../../src/queries/parse/command.js';
import { followUpIn } from '../../src/queries/parse/follow-up.js';
import { ownWords } from '../../src/queries/parse/own-words.js';
import { meaningOf } from '../../src/queries/parse/sentence.js';
import { lookedUp } from '../../src/queries/parse/tokenize.js';
import { running } from './forecasts.js';
import { deployment, namespace, node, workload } from './objects.js';
import { clusterOf } from './offline.js';

const pending = (object: any) =>
  running(object, Array(object.spec.replicas).fill(undefined)).map((one) =>
    one.kind === 'Pod' ? { ...one, status: { phase: 'Pending' } } : one,
  );
const inShop = (replicas: number, cpu = '250m') => ({ namespace: 'shop', replicas, requests: { cpu } });

export const shopCluster = () =>
  clusterOf([
    ...['shop', 'ml'].map((name) => namespace(name)),
    node('master-node', { taints: ['node-role.kubernetes.io/control-plane'] }),
    ...['gen-1', 'gen-2', 'gen-3'].map((name) => node(name, { labels: { pool: 'general' } })),
    node('gpu-1', { labels: { pool: 'gpu' }, allocatable: { 'nvidia.com/gpu': '1' } }),
    ...running(deployment('web', inShop(2)), ['gen-1', 'gen-2']),
    ...running(deployment('checkout', inShop(2)), ['gen-2', 'gen-3']),
    ...running(workload('StatefulSet', 'redis', inShop(1)), ['gen-3']),
    ...pending(deployment('api', inShop(3, '6'))),
    ...pending(deployment('trainer', { namespace: 'ml', replicas: 1, requests: { 'nvidia.com/gpu': '2' } })),
  ]);

/** What the bot makes of a message. */
export function meaningIn(typed: string, cluster: Cluster, sees?: (namespace: string) => boolean): any {
  const command = parseCommand(ownWords(typed).text);
  if (command.verb !== 'sentence') return command;
  const { text, namespace: given } = command;
  const meaning: any = meaningOf(text, [finish(mentionsOf(lookedUp(text), cluster, { sees, namespace: given }))]);
  return { text, ...meaning, namespace: given ?? meaning.namespace };
}

export function inShort(reading: any): string {
  const { verb, names = [], requests = {} } = reading;
  const target = reading.target?.split('/').at(-1);
  if (target === 'capacity' || target === 'incidents') return target;
  const sizes = Object.entries(requests).map((one) => one.join('='));
  const details: Record<string, unknown[]> = {
    explain: [target?.replace(/-0$/, '')],
    scale: [target, reading.replicas],
    drain: names,
    capacity: [...(reading.isAboutGpus ? ['GPUs'] : []), ...names],
    fit: [reading.count, ...sizes.sort(), ...names],
    headroom: [target],
    list: [reading.namespace],
    node: [reading.name],
    incidents: [reading.periodMs && `${reading.periodMs / 86_400_000}d`],
    ask: [reading.readings?.map(inShort).join(' | ')],
  };
  return [verb, ...(details[verb] ?? [])].join(' ').trim();
}

/** The same in a few words, such as `scale web 13` or `ask drain gen-1 | explain web`. A thread is about `api` and `gen-1`. */
export function readingOf(typed: string, cluster: Cluster, { isInThread = false, sees }: any = {}): string {
  const meaning = meaningIn(typed, cluster, sees);
  const text = meaning.text ?? meaning.target;
  const asks =
    isInThread && text && followUpIn(text, [finish(mentionsOf(lookedUp(text), cluster, { sees }))], ['api', 'gen-1']);
  if (asks) return `thread ${asks.node ?? asks.asks}`;
  if (meaning.verb !== 'unnamed') return inShort(meaning);
  return inShort({ ...meaning.otherwise, namespace: meaning.namespace });
}
