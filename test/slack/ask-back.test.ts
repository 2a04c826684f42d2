import { readFileSync } from 'node:fs';
import { typedAs } from '../../src/queries/parse/typed.js';
import { inShort, meaningIn, readingOf, shopCluster } from '../support/readings.js';

const cluster = shopCluster();

/** Model-labelled. `web` and `checkout` run two replicas each, and `api` and `trainer` are Pending. */
const ANSWERED: Record<string, string[]> = {
  'explain api': [
    'kubectl get pods -o wide shows api pending, why?',
    'hey team, api has been pending for 20 minutes, any clue?',
    'api pods not coming up after the deploy, what do we do',
    "what's holding up api?",
    'what happened to api?',
    'can you tell me why the 3 api pods aren’t running',
    'not web, why is api pending',
    'I don’t care about trainer, what’s wrong with api?',
    'api is 0/3, help',
    'is api pending because of a taint?',
    'I restarted api and it is still stuck',
    'how can I get api running?',
    'what does api need in order to schedule?',
    'P1: api is down since 10:30',
    'api 为啥还没起来',
    '帮我看看 api 咋了',
    'api 三个副本都没起来',
    '不是 web，是 api 卡住了',
    'api 怎么才能跑起来',
    'api 卡住了，不要重启，先看看原因',
  ],
  'explain trainer': [
    'why can’t trainer get a GPU?',
    'trainer never got a node, what’s the deal',
    'what’s the story with trainer in ml',
    'trainer 申请了 2 张卡，一直排队',
    '为什么 trainer 拿不到 GPU',
  ],
  'explain web': ['is web alright?', 'how many replicas of web are running?', 'web 还好吗', 'are the 2 web pods ok?'],
  'explain payments': ['why is payments pending?', 'payments 为什么起不来'],
  list: [
    'anything stuck?',
    'what’s pending at the moment',
    'is everything ok?',
    'how many pods are pending?',
    'give me a rundown of stuck workloads',
    'api is fine now, what else is stuck?',
    '有没有卡住的服务',
    '现在有几个 pod 在 pending',
  ],
  'drain gen-2 gen-3': ['can I drain general, but not gen-1?', 'gen-1 不动，排空 general 可以吗'],
  'list ml': ['anything stuck in ml?', 'ml 命名空间有什么问题'],
  'drain gen-1': [
    'is it safe to drain gen-1?',
    'what happens if gen-1 goes down?',
    'can we take gen-1 out for maintenance at 10pm?',
    'I need to patch gen-1, can I drain it without breaking anything?',
    'can I cordon and drain gen-1?',
    'if I drain gen-1, will web survive?',
    'can gen-1 be drained?',
    'simulate a drain of gen-1',
    'we’re upgrading gen-1 on Friday, ok to drain it?',
    'is gen-1 safe to take offline',
    'what would get evicted if gen-1 were drained?',
    'would everything still fit without gen-1?',
    'can I remove node gen-1?',
    'kubectl drain gen-1 --ignore-daemonsets',
    'kubectl drain gen-1 --timeout 60s --dry-run=server',
    'drain gen-1 but not gen-2',
    'we drained gen-2 yesterday, can I drain gen-1 today?',
    'can we survive the loss of gen-1?',
    '昨天排空了 gen-2，今天能排空 gen-1 吗',
    'gen-1 坏了的话 pod 能迁走吗',
    'gen-1 能不能下线',
    '我想排空一下 gen-1，有风险吗',
    '如果 gen-1 挂了会怎么样',
    '把 gen-1 腾空的话，其他节点放得下吗',
  ],
  'drain gen-2': [
    'not gen-1, gen-2. can I drain it?',
    'can I drain gen-1? no, gen-2',
    'drain gen-2 instead of gen-1, ok?',
    'gen-2 needs a new disk, can I empty it first',
    '不是 gen-1，是 gen-2，能排空吗',
  ],
  'drain gen-1 gen-2': [
    'can I drain gen-1 and gen-2 at once?',
    'drain gen-1 gen-2',
    'drain both gen-1 and gen-2 one at a time?',
    'what if we lose gen-1 plus gen-2',
    'gen-1 和 gen-2 能一起腾空吗',
  ],
  'drain gen-1 gen-2 gen-3': ['can I drain gen-1, gen-2 and gen-3?', '腾空 gen-1 到 gen-3 可以吗'],
  'drain general': [
    'can we drain the whole general pool?',
    'can I drain all nodes in general?',
    'general 池要升级，pod 有地方去吗',
  ],
  'drain gpu': ['can I drain the gpu pool?', 'can we drain the gpu nodes?', 'gpu 节点池能腾空吗'],
  'drain master-node': ['can I drain the master node?'],
  'drain gen-9': ['can I drain gen-9?'],
  'scale web 13': [
    'is there room for another 11 web pods?',
    'web 增加 11 个副本放得下吗',
    'can I scale web up by 11?',
    'can we add 11 replicas to web?',
    'would eleven more web replicas fit',
    'web +11 replicas ok?',
    'web 再加十一个副本够不够',
    '给 web 多加 11 个实例行吗',
    'web 副本增加到 13 个可以吗',
    'can I increase web from 2 to 13 replicas?',
    'web has 2 replicas now, can it go to 13?',
    'could we run web at 13 replicas?',
    'scale web 13',
    'we scaled web to 5 last week, can it go to 13?',
    'checkout 不扩了，web 扩到 13 行吗',
    '秒杀活动 web 扩到 13 个副本够吗',
    'can web go up to 13?',
    'scale web 2 -> 13',
    '把 web 扩到十三个',
    'scale web to 10, no wait, 13',
    'can I scale web to 13 today',
    'web 从 2 个扩到 13 个资源够吗',
  ],
  'scale web 1000': [
    'can I scale web to 1,000 replicas?',
    'can web go to 1k pods?',
    'would a thousand web pods fit?',
    'web 扩到一千个副本放得下吗',
  ],
  'scale web 250': ['web 扩到两百五行吗', 'scale web to two hundred and fifty', 'web 能扩容到二百五十个吗'],
  'scale web 25': ['can I scale web to twenty-five?'],
  'scale web 4': [
    'can I double web?',
    'web 副本翻倍放得下吗',
    'can we scale web 2x?',
    'room for a couple more web pods?',
  ],
  'scale web 3': ['is there room for another web pod?', 'can I add one more replica of web', 'web 再加一个副本行吗'],
  'scale web 1': ['can I scale web down by 1?', 'web 减少 1 个副本可以吗', 'scale web down to one'],
  'scale api 5': ['api is pending, but would it fit if I scale it to 5?', 'api 扩到 5 会卡住吗'],
  'headroom web': [
    'how many more web pods can I add?',
    'how high can web go?',
    'can I scale web up?',
    'web 最多能跑多少个副本',
    'web 还能扩多少',
  ],
  capacity: [
    'how much room do we have left?',
    'are we running out of capacity?',
    'how’s the cluster doing on resources',
    'how much free memory is there',
    '集群资源还够吗',
    '还有多少 CPU 可用',
  ],
  'capacity GPUs': ['还有几张 GPU 空闲', 'do we have any spare GPUs?', 'GPU 还有空的吗'],
  'capacity general': ['how much space is left in the general pool?', 'general 池还有多少余量'],
  'capacity gen-2': ['how full is gen-2?', 'gen-2 还剩多少内存'],
  'fit 1 cpu=2 memory=4Gi': [
    'I need to deploy something with 2 cores and 4GB, is there space?',
    'will a new pod requesting 2 CPU and 4Gi get scheduled?',
    '我想起一个 2 核 4G 的 pod，有地方吗',
  ],
  'fit 1 cpu=4': ['would a 4 cpu pod get stuck?'],
  'fit 5 cpu=1': ['can we fit five pods with 1 CPU each?'],
  'node master-node': [
    'why is master-node not taking pods?',
    'can I remove the taint from master-node?',
    'what taints does master-node have?',
    'master-node 为什么不调度 pod',
    '能去掉 master-node 的污点吗',
  ],
  'node gen-1': [
    'is gen-1 cordoned?',
    'can I uncordon gen-1?',
    'has gen-1 been drained?',
    'is gen-1 still draining?',
    'gen-1 正在排空吗',
    'restart the kubelet on gen-1',
    'gen-1 排空了吗',
    'gen-1 挂了吗',
  ],
  incidents: ['show me past incidents', 'any recent outages?', '最近有哪些故障', '看下历史告警'],
  'incidents 7d': ['what incidents did we have last week?', 'what was stuck this week?', '过去七天有哪些告警'],
  'incidents 30d': ['alerts in the past 30 days', 'incidents in the last month'],
  'incidents 60d': ['alerts from the last 2 months'],
  history: [
    'were any fixes rejected?',
    'what fixes have been applied?',
    'who approved the last fix?',
    'show the audit log',
    '看看修复记录',
  ],
  help: ['what can I ask you?', 'hi, how does this work?', 'I need some help', '你都会些什么'],
};

const ASKED_BACK: Record<string, string[]> = {
  'ask scale web 7': ['把 web 升到 7 有风险吗', 'web 降到 7 可以吗'],
  'ask explain api': [
    'why is api-gateway pending?',
    'delete the pending api pods',
    'api is stuck, can you restart it?',
    'why was api pending yesterday?',
    'why is the payment api pending?',
    'api is pending, can you page the on-call?',
    'take api down',
    'is github api down',
    'not the shop one, why is api stuck',
    'was the fix for api approved?',
    'api 的数据库挂了',
    'thanks for fixing api',
    'api 我来看',
    'would api schedule with a smaller request?',
    'why is the api gateway pending?',
    'why is api pending in staging?',
    'would api schedule if I lowered its requests?',
    'what language is api written in?',
    '把卡住的 api 删掉',
    'api docs are stuck in review',
    'api is no longer pending, thanks',
    'api 的需求还在排队',
  ],
  'ask explain trainer': ["what's wrong with trainr?", 'trainr 为什么起不来'],
  'ask explain api | explain trainer': ['why are api and trainr pending?'],
  'ask drain gen-1': [
    'can I drain gen-1 and web?',
    'can I drain gen1?',
    'can I drain gen-1 and two more nodes?',
    'if I drain gen-1, will its pods fit on gen-2?',
    'evict the redis pod from gen-1',
    'can I drain the battery on gen-1',
    'we will drain gen-1 tonight',
  ],
  'ask drain general': ['can I drain half of the general pool?', 'can I drain one node in general?'],
  'ask drain gen-1 gen-2 | drain gen-1 | drain gen-2': ['can I drain gen-1 or gen-2?'],
  'ask scale web 5': [
    'can I scale web to 5 if gen-1 is down?',
    'would 5 web pods fit on gen-1?',
    'can I scale wbe to 5?',
    'scale web to 5 goroutines',
    'web 堆大小扩到 5',
    'web 今晚扩到 5 个，周知',
    'web at 12 is overkill, try 5 instead, does that fit',
    'can web serve 5 users',
  ],
  'ask scale web 5 | scale checkout 4': [
    'can I scale web to 5 and checkout to 4?',
    'would 5 web and 4 checkout pods fit',
    'web 扩到 5 个，checkout 加 2 个，放得下吗',
  ],
  'ask drain gen-2 gen-3': [
    'drain all except gen-1',
    'can I drain everything but gen-1?',
    '除了 gen-1 都排空行吗',
    'gen-1 以外的都排空行吗',
  ],
  'ask scale web 7 | scale web 5': ['web 扩容 5 个行吗'],
  'ask capacity': [
    'is the room free',
    '你忙不忙',
    'how much capacity do we need?',
    'I’m at full capacity this week',
    '房间满了吗',
  ],
  'ask fit 1 cpu=4': ['would web fit with 4 CPUs?'],
};

/** No reading is likely, so none is offered. */
const NOT_ANSWERED = [
  'roll back api',
  'show me the api logs',
  'who owns api?',
  'set api cpu to 2',
  'why is api so expensive?',
  '帮我重启 api',
  'api 的日志在哪',
  "don't drain gen-1",
  'how long does it take to drain gen-1?',
  'what is the command to drain gen-1?',
  '不要腾空 gen-1',
  'api 的 CPU 降到 2 核能调度吗',
  'my calendar is full',
  'don’t scale web to 5',
  'can I scale web by 50%?',
  'can I scale web to 2.5?',
  'can I double web memory?',
  'would a 2 CPU pod fit anywhere but gen-1?',
  'cancel the drain of gen-1',
  'I don’t want to drain gen-1',
  '不是要排空 gen-1',
  'what’s the weather like?',
  'can I add 2 nodes?',
  'can I drain a node?',
  '今天吃什么',
  'is the kubernetes api down?',
  'k8s api 挂了吗',
  'bump the timeout for web to 30',
  "scale web's pool to 50",
  'redis maxmemory to 4',
  'web 线程池扩到 50 个',
  '把 web 扩到 50 个连接',
  'web 扩到 3000 并发',
  "don't run a drain forecast for gen-3, we cancelled the maintenance",
  'can web run in 3 zones',
  "don't use gen-1, can web go to 10?",
  "don't scale api, it's fine",
  'upgrade gen-1 to 1.31',
];

const misread = (texts: string[], isRight: (read: string) => boolean) =>
  texts.map((text) => `${text} → ${readingOf(text, cluster)}`).filter((line) => !isRight(line.split(' → ')[1]!));

test.each(Object.entries(ANSWERED))('%s is answered', (means, texts) =>
  expect(misread(texts, (read) => read === means)).toEqual([]),
);

test.each(Object.entries(ASKED_BACK))('%s, among others', (means, texts) => {
  const offered = (read: string) => read.slice(4).split(' | ').filter(Boolean);
  const isRight = (read: string) => /^ask\b/.test(read) && offered(means).every((one) => offered(read).includes(one));
  expect(misread(texts, isRight)).toEqual([]);
});

test('nothing is offered for another matter, or for what is ruled out', () =>
  expect(misread(NOT_ANSWERED, (read) => read === 'ask')).toEqual([]));

/** Written and labelled by a model that had not seen the parser. A third of them are meant to mislead it. */
test.each([
  'can web take 3 more days of this?',
  'can we add 2 more people to checkout?',
  'can web go to 2.0 today?',
  'should web have 5 replicas?',
  'are 5 replicas enough for web?',
  'can web survive with 1 replica?',
  'can we scale web from 5?',
  'can we scale web to 5 on spot?',
  'will the hpa scale web to 5?',
  'how many more web pods are coming?',
  'can we drain all of general but gen-2?',
  'can I drain a node like gen-1?',
  'can I drain the one before gen-2?',
  'can we drain the logs off gen-1?',
  'why is my api call failing?',
  'is the pool open?',
  'trainer 的 loss 卡在 0.7 不往下降了，什么原因',
  'gen-1 is broken, gen-2 is fine, can I drain the latter?',
  'can I drain a general node',
  'in general is there any room left?',
  '原计划下 gen-1，现在改成 gen-3 了，能安全驱逐吗',
  'In general, how much room does the whole cluster have?',
  'HPA max for web is 30. would we have space if it got there?',
  'the new pods are bigger, can web scale to 10?',
  'we will remove a node, can web scale to 10?',
  'a 4Gi pod fit, would a bigger one?',
  'web is fine, can I scale the broken one to 5?',
  'I drained gen-1, can I drain the next?',
  "can I drain gen-1? we're draining gen-2 as well",
  'general is full, how about the other pool?',
  '原来打算要 8 核 16Gi，现在砍到 3 核 4Gi 了，这个 Pod 有地方跑吗',
  'web 到 6 个，同时 checkout 到 9 个，行吗？',
  'gen-1 没问题，坏的那台能排空吗',
  'api 超时能加到 30 吗？',
  'web 还能接多少请求？',
  'web 要不要扩到 5',
  'gen-1 后面那台能排空吗',
  '别的集群还有多少空间？',
])('%j is not answered as the simpler question that it looks like', (text) =>
  expect(readingOf(text, cluster)).toMatch(/^ask/),
);

test.each([
  ['could we drain ~gen-3~ gen-1 tonight', 'drain gen-1'],
  ['gen-1 stays up. can gen-3 be drained?', 'drain gen-3'],
  ['The web team wants to know why api has no node', 'explain api'],
  ['We expect 5000 users at 9am. Would web schedule at 16 replicas?', 'scale web 16'],
  ['web already has 2 replicas, how many more can it take?', 'headroom web'],
  ['Budget review is on Thursday. How full are our servers?', 'capacity'],
  ['web 组的同事托我问，api 没分到机器是咋回事', 'explain api'],
])('in %j the aside is no part of the question', (text, means) => expect(readingOf(text, cluster)).toBe(means));

const phrasingsIn = (file: string): { text: string; means: string; privately?: string }[] =>
  JSON.parse(readFileSync(new URL(`../fixtures/${file}.json`, import.meta.url), 'utf8'));
const phrasings = phrasingsIn('misleading-phrasings');

test('each misleading phrasing is read as it was meant, or is not answered', () =>
  expect(phrasings.flatMap(({ text, means }) => misread([text], (read) => read === means))).toEqual([]));

test('of more such phrasings, none is misread in public, and few are asked back', () => {
  const all = phrasingsIn('more-misleading-phrasings').map((one) => ({ ...one, read: readingOf(one.text, cluster) }));
  const answered = all.filter(({ read }) => !/^ask\b/.test(read));
  // `privately` is the reading of a sentence about another matter, whose reply only the asker sees.
  expect(answered.filter(({ read, means, privately }) => read !== (privately ?? means))).toEqual([]);
  const askedBack = all.filter(({ read, means }) => read.startsWith('ask ') || (read === 'ask' && means !== 'nothing'));
  expect(askedBack.length / all.length).toBeLessThanOrEqual(0.13);
});

test.each([
  ['what have you fixed lately?', 'history'],
  ['你最近都修了些啥', 'history'],
  ['这个机器人咋用', 'help'],
])('%s is answered', (text, means) => expect(readingOf(text, cluster)).toBe(means));

// `api` has three replicas, so a total of one and one fewer are told apart.
test.each([
  ['if I scale api down to 1 does it schedule', 'scale api 1'],
  ['what if api had one replica fewer', 'scale api 2'],
  ['forecast api replicas=4', 'scale api 4'],
  ['can I take 1 replica off api', 'ask scale api 1 | scale api 2'],
  ['api 调高 4 个副本行吗', 'ask scale api 4 | scale api 7'],
  ['web 扩到 20，算了还是 9 个吧，能放下吗', 'ask scale web 9'],
  ['can I drain gen-1? nvm gen-2', 'ask drain gen-2'],
  ['排空 gen-1 可以吗，不对不对是 gen-2', 'ask drain gen-2'],
  ['web 扩到 20 行吗，不要 20 了要 9', 'ask scale web 20'],
  ['can we run api with 4 replicas per node', 'ask scale api 4'],
  ['does gen-1 need to be drained?', 'ask drain gen-1'],
  ["can I drain gen-1's pool", 'ask drain gen-1'],
  ['web is at 5, can we double it?', 'ask scale web 4 | scale web 10'],
  ['web 现在 2 个，再加 3 个行吗', 'scale web 5'],
  ['排空 gen-1 是什么意思', 'ask drain gen-1'],
  ['we lose a node tonight, would 5 web replicas fit?', 'ask scale web 5'],
  ['expecting 3000 rps, so would 5 checkout replicas get placed?', 'scale checkout 5'],
  ['if I drian gen-2, what happens?', 'drain gen-2'],
  ['ugh, api is pending and my pager is screaming about it, why', 'explain api'],
  ['is api pending migration to graphql', 'ask explain api'],
  ['checkout 的超时调到 30 会有问题吗', 'ask scale checkout 30 | explain checkout'],
  ['web fits at 10, I checked', 'ask scale web 10'],
  ['leave trainer pending for now', 'ask explain trainer'],
  ['好的收到，api pending 的事我明天自己看', 'ask explain api'],
  ['收到，容量的事明天开会再聊', 'ask capacity'],
  ['gpu池余量', 'capacity gpu'],
  ["can i scale trainer's batch size up to 64", 'ask scale trainer 64'],
  ['原来 api 是这样才 Pending 的，懂啦，谢谢！', 'ask explain api'],
  ['will draining gen-2 help?', 'ask drain gen-2'],
  ['why did api restart', 'ask explain api'],
  ['api is stuck, but is web ok?', 'ask explain api | explain web'],
  ['apart from api, what is stuck?', 'list'],
])('%s is read as %s', (text, means) => expect(readingOf(text, cluster)).toBe(means));

test('the button of every reading asks just that', () => {
  const readings = [...Object.values(ANSWERED), ...Object.values(ASKED_BACK)]
    .flat()
    .map((text) => meaningIn(text, cluster))
    .map((meaning) => meaning.otherwise ?? meaning)
    .flatMap((meaning) => meaning.readings ?? meaning);
  const buttons = readings.map((reading) => [typedAs(reading, 'en'), inShort(reading)] as const);
  expect(buttons.filter(([text, means]) => readingOf(text, cluster) !== means)).toEqual([]);
});

test.each([
  ['not gen-1, gen-2. can I drain the battery?', 'gen-1'],
  ['can I drain gen-1 and flush it? sorry, I mean gen-2', 'gen-1'],
  ['scale web to 8 goroutines, not 6', '6'],
  ['不是 web，是 api 的需求卡住了', 'web'],
])('%s offers nothing with %s', (text, ruledOut) => {
  expect(readingOf(text, cluster)).toMatch(/^ask ./);
  expect(readingOf(text, cluster)).not.toContain(ruledOut);
});

test.each([
  ['why not gen-2?', 'thread gen-2'],
  ['why can’t it run on master-node?', 'thread master-node'],
  ['what about gpu-1?', 'thread gpu-1'],
  ['为什么不调度到 gen-2 上', 'thread gen-2'],
  ['gen-2 为啥不行', 'thread gen-2'],
  ['why is gen-1 cordoned?', 'thread changes'],
  ['can I drain gen-2?', 'drain gen-2'],
  ['why is trainer not on gpu-1?', 'explain trainer'],
])('in the thread of api, %s is read as %s', (text, means) =>
  expect(readingOf(text, cluster, { isInThread: true })).toBe(means),
);

test('a name that the asker may not see is never suggested', () => {
  const sees = (name: string) => name === 'shop';
  expect(JSON.stringify(meaningIn('what is wrong with trainr?', cluster, sees))).not.toContain('trainer');
});
