import { readFileSync } from 'node:fs';
import { finish } from '../../src/common/work.js';
import { mentionsOf } from '../../src/queries/mentions.js';
import { meaningOf } from '../../src/queries/parse/sentence.js';
import { running } from '../support/forecasts.js';
import { deployment, namespace, node, workload } from '../support/objects.js';
import { clusterOf } from '../support/offline.js';
import { readingOf } from '../support/readings.js';

/** Written and labelled by a model that had not seen the parser. */
const phrasings: { text: string; means: string; hasUnknownWord?: true }[] = JSON.parse(
  readFileSync(new URL('../fixtures/phrasings.json', import.meta.url), 'utf8'),
);

const stuck = (object: any, annotations = {}) =>
  running({ ...object, metadata: { ...object.metadata, labels: { 'app.kubernetes.io/managed-by': 'Helm' } } }, [
    undefined as any,
  ]).map((one, at) =>
    one.kind === 'Pod'
      ? { ...one, status: { phase: 'Pending' } }
      : at > 0
        ? one
        : { ...one, metadata: { ...one.metadata, annotations } },
  );
const cluster = clusterOf([
  ...['shop', 'ml', 'data'].map((name) => namespace(name)),
  ...['worker-1', 'worker-2', 'gpu-1'].map((name) =>
    node(name, { labels: { pool: 'general', 'topology.kubernetes.io/zone': 'eu-west-1a' } }),
  ),
  node('batch-1', { labels: { pool: 'batch', 'topology.kubernetes.io/zone': 'a' } }),
  node('a100', { labels: { pool: 'gpu', 'topology.kubernetes.io/zone': 'b' } }),
  ...stuck(deployment('batch-report', { namespace: 'data' })),
  ...stuck(deployment('api', { namespace: 'shop' })),
  ...stuck(deployment('checkout', { namespace: 'shop' }), {
    'argocd.argoproj.io/tracking-id': 'storefront:apps/Deployment:shop/checkout',
  }),
  ...running(deployment('web', { namespace: 'shop' }), ['worker-1']),
  ...stuck(workload('Job', 'trainer', { namespace: 'ml' })),
  ...running(deployment('notebook', { namespace: 'ml' }), ['worker-1']),
  ...stuck(workload('StatefulSet', 'postgres', { namespace: 'data' }), { 'meta.helm.sh/release-name': 'maindb' }),
  ...stuck(deployment('mongo-express', { namespace: 'data' })),
]);

const understood = (typed: string, options = {}) => readingOf(typed, cluster, options).replace(/^ask.*/, 'choice');

test(`${phrasings.length} phrasings are understood`, () => {
  const misread = phrasings.flatMap(({ text, means, hasUnknownWord }) => {
    const read = hasUnknownWord
      ? readingOf(text, cluster)
      : understood(text, { isInThread: means.startsWith('thread') });
    return read === (hasUnknownWord ? `ask ${means}` : means) ? [] : `${text} → ${read}, not ${means}`;
  });
  expect(misread).toEqual([]);
});

test.each([
  ['how do I fix api?', 'explain api'],
  ['why has trainer been pending for so long?', 'explain trainer'],
  ['为什么 k8s 里的 api 一直 pending', 'explain api'],
  ['why is api stuck in ContainerCreating', 'explain api'],
  ['what is stuck right now?', 'list'],
  ['hi', 'help'],
  ['api is stuck but web is fine', 'explain api'],
  ['why is chekout pending', 'choice'],
  ['check api', 'explain api'],
  ["What's wrong with the api pods in the shop namespace", 'explain api'],
  ['why is api stuck in Pending -n shop', 'explain api'],
  ['为什么api-v2一直Pending？', 'choice'],
  ['看看 shop 命名空间的 api', 'explain api'],
  ['api trainer', 'choice'],
  ['will 12 replicas of api fit in shop?', 'scale api 12'],
  ['can you look at the 3 api pods that are stuck', 'explain api'],
  ['can I drain worker-9?', 'drain worker-9'],
  ['why did the drain of worker-1 leave api pending', 'explain api'],
  ['why is drain pending in shop?', 'choice'],
])('%s', (text, means) => expect(understood(text)).toBe(means));

test.each(
  Object.entries({
    'fit 1 cpu=4 memory=8Gi': [
      'would a pod of 4 CPUs and 8Gi fit?',
      'Is there room for a 4-core, 8GiB pod?',
      'can I run a pod with 8 GB of RAM and four vCPUs',
      'do we have space for 4cpu/8gb',
      'capacity 4 cpu 8Gi',
      '4核8G',
      'capacity --cpu 4 --memory 8Gi',
      'capacity cpu=4 memory=8Gi',
      'will cpu: 4, memory: 8Gi fit?',
      'which node has 4 cores and 8 gigs free?',
      '4c8G 放得下吗',
      '4核8G的pod放得下吗？',
      '一个 4 核 CPU、8Gi 内存的 Pod 能调度吗',
      '帮我看一下，CPU 4 核，内存 8G，还能跑吗',
      '四核八G的 Pod 有地方放吗',
      'how many pods of 4 CPUs and 8Gi fit?',
      '4 个 CPU 8Gi 内存的 pod 能放下吗',
    ],
    'fit 1 cpu=500m memory=512Mi': [
      'would 500m CPU and 512Mi fit',
      'can a pod with 512M of memory and 500 millicores be scheduled',
    ],
    'fit 1 cpu=1 ephemeral-storage=10Gi': ['would 1 pods of cpu=1 ephemeral-storage=10Gi fit'],
    'fit 1 cpu=0.5': ['room for half a CPU?'],
    'fit 1 gpu=2': ['would a pod with 2 GPUs fit?', '两张卡的任务还能跑吗', 'are there 2 GPUs free?'],
    'fit 1 cpu=4 gpu=1': ['can I get a GPU and 4 CPUs', 'capacity cpu 4 gpu 1', 'would a GPU pod with 4 cpus fit'],
    'fit 1 gpu=1 gpu': ['would 1 GPU fit in the gpu pool?'],
    'fit 3 cpu=2 memory=1.5Gi batch': [
      'would 3 pods of 2 CPUs and 1.5Gi fit in batch?',
      'batch 节点池放得下三个 2 核 1.5G 的 pod 吗',
    ],
    'fit 1 cpu=2 worker-1': ['does a 2 CPU pod fit on worker-1'],
    'fit 1 cpu=2 nope': ['would 2 CPUs fit in pool nope?'],
    mistake: [
      'would a pod with 2 L4 GPUs fit',
      'would 4 CPUs and 8 CPUs fit',
      '1 张卡 24G 显存放得下吗',
      'would a pod of 4 CPUs and 8 fit',
    ],
    'fit 2 cpu=4': ['would 2x 4 CPU pods fit?'],
    'fit 1 cpu=2 worker-9': ['would 2 CPUs fit on worker-9?'],
    list: ['can you check what was pending 5m ago'],
    'drain worker-1 gpu-7': ['can I drain worker-1 as well as gpu-7?', 'can I drain worker-1, gpu-7?'],
    choice: [
      'drain worker-1 web',
      'can I drain worker-1 and 2?',
      'can I drain worker-1 tonight, and after that worker-9?',
      'if I drain worker-1, will its pods fit on worker-2?',
      'how many more replicas of wbe fit?',
    ],
    'drain worker-1 worker-2 worker-3': ['can I drain worker-1 through worker-3?'],
    'headroom web': [
      'how many more replicas of web fit?',
      'How many more web pods can we run?',
      'how far can I scale web',
      "what's the max number of replicas for web?",
      'how much headroom does web have',
      'is there room for more web replicas?',
      'web 还能加几个副本？',
      'web最多能扩到多少',
      '还能再放多少个 web',
    ],
    'headroom nope': ['how many more replicas of nope fit?', 'nope 还能加几个副本'],
    'explain api': [
      'how many api pods are pending?',
      'api needs 4 CPUs and is stuck, can you look',
      'why is there no capacity for api',
    ],
    'scale web 4': ['is there room for 3 more web replicas?'],
    'scale web 12': ['web 扩到十二个副本行不行'],
    'capacity GPUs': ['还有几张 GPU 空闲', 'how many GPUs are free?', 'any idle gpus?', '还剩几张卡'],
    'capacity batch': ['capacity batch', 'how full is the batch pool?', 'batch 节点池还剩多少资源'],
    'capacity gpu': ['capacity gpu', 'who is the gpu pool reserved for?'],
    'capacity batch general': ['capacity batch general'],
    'capacity nope': ['capacity nope', 'how full is the nope pool'],
    capacity: ['what is the largest pod that fits?', '最大能放多大的 pod'],
    'drain worker-2 worker-1': [
      'drain worker-2 worker-1',
      'drain worker-2,worker-1',
      'drain worker-2, worker-1 and worker-2',
      'can I drain worker-2 and worker-1?',
      '可以腾空 worker-2 和 worker-1 吗',
      'worker-2、worker-1 同时下线行不行',
      'drain nodes worker-2 & worker-1 one at a time',
      'what if we lose worker-2 and then worker-1',
    ],
    'drain worker-1 worker-9': ['drain worker-1 worker-9', '可以腾空 worker-1 和 worker-9 吗'],
    'drain worker-1 bogus': ['drain worker-1 bogus', 'drain worker-1,bogus', 'can I drain worker-1 and bogus?'],
    'drain bogus worker-1': ['can I drain bogus and worker-1?'],
    'drain a b': ['can we lose zones a and b?', 'drain a b'],
    'drain worker-1': [
      'drain worker-1 tonight',
      'can I drain worker-1 for ticket ops-12?',
      'can I drain worker-1 and reboot?',
      'can I drain worker-1 and keep web running',
      'can I drain worker-1 in pool general for a 1.31 upgrade?',
      'general 节点池的 worker-1 能腾空吗',
    ],
  }),
)('%s, in several wordings', (means, texts) =>
  expect(texts.map((text) => [text, understood(text)]).filter(([, read]) => read !== means)).toEqual([]),
);

test.each(['later', 'hello', 'why'])('a lone `%s` is the workload of that name', (name) => {
  const named = clusterOf([namespace('shop'), node(name), ...stuck(deployment(name, { namespace: 'shop' }))]);
  expect(readingOf(name, named)).toBe(`explain ${name}`);
  // The bot reads a word as a sentence if a node has that name too.
  expect(meaningOf(name, [finish(mentionsOf([name], named, {}))])).toMatchObject({ verb: 'explain', target: name });
});

test.each(['reports', 'scheduler', 'audit'])('`%s` is a workload where a sentence has a place for one', (name) => {
  const named = clusterOf([namespace('shop'), node('a'), ...stuck(deployment(name, { namespace: 'shop' }))]);
  for (const text of ['how do I fix N?', "what's wrong with N", '帮我看看 N', 'is the N deployment stuck'])
    expect(readingOf(text.replace('N', name), named)).toBe(`explain ${name}`);
  expect(readingOf(`can ${name} go to 5 replicas?`, named)).toBe(`scale ${name} 5`);
});

test('the name of a cluster is a known word', () => {
  const known = [{ ...finish(mentionsOf(['api'], cluster, {})), cluster: 'edge' }];
  expect(meaningOf('why is api pending in edge', known)).toMatchObject({ verb: 'explain', target: 'api' });
});

test('a name that the asker may not see is a word like any other', () => {
  const sees = (name: string) => name === 'shop';
  expect(understood('is maindb or trainer broken in data today', { sees })).toBe('list');
});
