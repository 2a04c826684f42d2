import { describe, expect, test } from '@jest/globals';
import { CHANNELS, controlsOf, textOf, USERS } from '../../sandbox/slack/index.js';
import { deployment, node, pod } from '../support/objects.js';
import { outlineOf } from '../support/outline.js';
import { readingOf, shopCluster } from '../support/readings.js';
import { MINUTE, SECOND } from '../support/records.js';
import { Rig } from '../support/rig.js';
import { describeWithServers } from '../support/servers.js';

const GPU = { 'nvidia.com/gpu': '1' };
const CHINESE = /\p{sc=Han}{4}/u;

describe("in api's thread", () => {
  const cluster = shopCluster();
  const meant = {
    'thread status': ['thanks', 'status?', 'ok', 'api', 'why is api still pending?', 'v2 is out', '谢谢', '收到'],
    'thread approvers': [
      'who can approve this?',
      'who do I ask?',
      'can Bob approve it?',
      'who can open the pull request?',
      'who has to approve the api fix',
      '谁能批准？',
      '找谁审批',
    ],
    'thread risk': [
      'is it safe to approve?',
      'why is this high risk',
      'is it safe to uncordon gen-1?',
      '批准有风险吗',
      'will this restart anything?',
      'should I approve?',
      '会不会重启',
    ],
    'thread rollback': [
      'roll it back',
      'undo',
      'please roll api back',
      'can you revert that?',
      '回滚吧',
      'who can undo it?',
      'how do I go back if it breaks?',
    ],
    'thread changes': [
      'why is it cordoned?',
      'who changed it?',
      'who approved this?',
      'who cordoned gen-1',
      '是谁改的',
    ],
    'thread alternatives': ["don't uncordon, is there another way?", 'any other options?', '还有别的办法吗'],
    'thread pull-request': ['is the PR merged?', 'who can merge it?', '谁能合并？', 'PR 合并了吗？'],
    'thread fix': ['approve', 'lgtm, go ahead', 'how do I fix api?', '批准'],
    'explain trainer': ['trainer', 'why is trainer pending?'],
    'ask explain trainer': ["what's wrong with trainr?"],
    'scale api 5': ['can I scale api to 5?'],
    'drain gen-1': ['is it safe to drain gen-1?'],
    'node gen-2': ['is it safe to uncordon gen-2?'],
    list: ['what else is stuck?'],
  };
  test.each(Object.entries(meant).flatMap(([means, texts]) => texts.map((text) => [text, means])))(
    '"%s" means %s',
    (text, means) => expect(readingOf(text, cluster, { isInThread: true })).toBe(means),
  );
});

describeWithServers('what is said in a thread', (servers) => {
  const rig = new Rig(servers);
  const send = ({ head }: any, request: object) => rig.request(request, USERS.member, head.channel, head.ts);
  const say = async (thread: any, text: string) => {
    await send(thread, { type: 'command', text, parentTs: thread.head.ts });
    return textOf(thread.replies.at(-1));
  };
  const listIn = (text: string) => text.split('\n').filter((line) => /^•.*`/.test(line));
  const whispers = () => rig.slack.privateMessages().map(textOf);
  const lastButton = (thread: any, label: string): any =>
    thread.replies
      .at(-1)
      .blocks.at(-1)
      .elements.find(({ text }: any) => text.text === label);
  const cordoned = () => {
    rig.cluster.put(node('a', { cordoned: true }), pod('api'));
    return rig.ask('api');
  };

  test.each(['status?', 'thanks', 'why is it cordoned?', 'approve', ''])(
    '"%s" gets the state and buttons',
    async (text) => {
      const thread = await cordoned();
      expect(await say(thread, text)).toMatch(/api` is still Pending[^]*cordon/);
      expect(lastButton(thread, 'Go to the fix').url).toContain(thread.detail.ts.replace('.', ''));
      expect([whispers(), rig.cluster.writes]).toEqual([[], []]);
    },
  );

  test('an answer has the mark of its thread, and says what serves', async () => {
    rig.cluster.put(node('a', { cordoned: true }), pod('run', { restartPolicy: 'Never' }));
    rig.cluster.deploy(deployment('api', { replicas: 3 }));
    const thread = await rig.ask('api');
    expect(await say(thread, 'status?')).toMatch(/^🔴.* · 0 of 3 replicas serving/);
    rig.cluster.schedule('api', 'a', 2);
    expect(await say(thread, 'what changed?')).toMatch(/^🟠.* · 2 of 3 replicas serving/);
    expect(await say(thread, '现在怎么样了 --lang zh')).toMatch(/^🟠.* · 2\/3 个副本在提供服务/);
    expect(await say(await rig.ask('run'), 'status?')).toMatch(/^🟡.* · 1 pod waiting/);
  });

  test('a rejection is told, and nobody is sent to the button that it took away', async () => {
    const thread = await cordoned();
    expect(await say(thread, 'how do I fix it?')).toContain('Its button');
    await rig.click(thread, 'reject');
    expect(await say(thread, 'who rejected it?')).toMatch(/• .*approver.* rejected the fix to `a`/);
    expect(await say(thread, 'how do I fix it?')).toMatch(/^(?![^]*button)[^]*Uncordon/);
  });

  test('each button asks what its label says', async () => {
    const thread = await cordoned();
    const press = async (label: string) => {
      const { action_id: action, value } = lastButton(thread, label);
      await send(thread, { type: 'click', action, value });
      return textOf(thread.replies.at(-1));
    };
    await say(thread, 'thanks');
    expect(await press('Is it safe?')).toMatch(/Fix · \w+ risk[^]*Uncordon `a`/);
    expect(await press('What changed?')).toContain('cannot tell which person');
    expect(await press('Check again')).toMatch(/still Pending[^]*is cordoned/);
    await press('Who can approve?');
    expect(whispers()).toEqual([expect.stringContaining('can be approved by')]);
  });

  test('the approvers are named where none of them is notified', async () => {
    const thread = await cordoned();
    await say(thread, 'who can approve this?');
    expect(whispers()).toEqual([expect.stringContaining(`\`a\` can be approved by <@${USERS.approver}>`)]);
    expect(thread.text).not.toContain(USERS.approver);
  });

  test('the risk of several fixes is told once for each, under one sentence', async () => {
    rig.cluster.put(node('a', { taints: ['team=a'] }), node('b', { cordoned: true }), pod('api'));
    const thread = await rig.ask('api');
    await say(thread, 'why is it risky?');
    const answer = outlineOf(thread.replies.at(-1)!);
    expect(answer.match(/before you approve|high risk/g)).toEqual(['before you approve', 'high risk', 'high risk']);
  });

  test('another way is a remedy other than the best, or that there is none', async () => {
    expect(await say(await cordoned(), 'is there another way?')).toMatch(/^(?![^]*Uncordon)[^]*(no other|also work)/);
    rig.cluster.put(node('a', { taints: ['x'] }));
    expect(await say(await rig.ask('api'), 'any other options?')).toMatch(/also work[^]*taint/);
  });

  test('the way back and the risk are told before a fix and after it', async () => {
    const thread = await cordoned();
    expect(await say(thread, 'how do I go back if it breaks?')).toContain('Undo button for seven days');
    await rig.click(thread, 'approve');
    rig.cluster.put(node('a'));
    rig.cluster.schedule('api', 'a');
    await rig.settle();
    expect(await say(thread, 'who can undo it?')).toContain('Whoever may approve that fix');
    expect(await say(thread, 'was that risky?')).toMatch(/`a` was rated (high|low) risk/);
  });

  test.each(['can I scale it to 5?', '扩到 5 个行吗？'])("%j is a forecast for the thread's workload", async (text) => {
    rig.cluster.put(node('a', { cordoned: true }));
    rig.cluster.deploy(deployment('api', { replicas: 2 }));
    expect(await say(await rig.ask('api'), text)).toMatch(/api` fit, going from 2 to 5 replicas/);
  });

  test('a forecast that needed no reply can be asked again, and keeps its language', async () => {
    const metadata = { name: 'none', namespace: 'default' };
    rig.cluster.put(node('gen-1'), node('gen-2'), {
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata,
      spec: {},
    });
    const thread = await rig.ask('drain gen-1 --lang zh');
    expect(thread.replies).toEqual([]);
    expect(await say(thread, 'what about gen-2?')).toMatch(/`gen-2`.*\p{sc=Han}/u);
    await say(thread, 'how do I fix this?');
    expect(whispers()).toEqual([expect.stringContaining('预测只反映')]);
  });

  test('a node that does not exist is said not to, also once the pod has a node', async () => {
    const thread = await cordoned();
    rig.cluster.schedule('api', 'a');
    await rig.settle();
    expect(await say(thread, 'why not worker-9?')).toContain('sees nothing called `worker-9`');
  });

  test('a risky fix is told with its hazard', async () => {
    rig.cluster.put(node('a', { taints: ['node-role.kubernetes.io/control-plane'] }), pod('api'));
    const thread = await rig.ask('api');
    expect(await say(thread, 'is it safe to approve?')).toMatch(/There is a risk[^]*high risk[^]*control.plane/);
    await rig.click(thread.detail, 'language');
    expect(await say(thread, '这样做安全吗')).toMatch(/有风险[^]*高风险/);
  });

  test('"roll it back" leads to Undo once there is one, and "who did this" to the approver', async () => {
    const thread = await cordoned();
    expect(await say(thread, 'roll it back')).toContain('nothing to undo now');
    await rig.click(thread, 'approve');
    rig.cluster.put(node('a'));
    rig.cluster.schedule('api', 'a');
    await rig.settle();
    const outcome = thread.replies.find((one) => controlsOf(one).some(({ action_id }) => action_id === 'undo'))!;
    expect(await say(thread, 'roll it back')).toMatch(/No pod of[^]*`a` has an Undo button/);
    expect(lastButton(thread, 'Go to Undo').url).toContain(outcome.ts.replace('.', ''));
    const changes = await say(thread, 'who did this?');
    expect(listIn(changes)).toEqual([expect.stringMatching(/approver.* approved a fix.*was uncordoned/)]);
    expect(changes).not.toContain('outside');
    const thanked = await say(thread, 'thanks');
    expect(thanked).toMatch(/the fix that .*approver.* approved/);
    expect(changes + thanked).not.toContain('<@');
    expect(rig.cluster.writes).toEqual(['a']);
  });

  test('"roll it back" says what to do with a pull request, and links to it', async () => {
    const forge = await rig.addForge();
    const { sync } = await forge.manage(rig.cluster, deployment('web', { nodeSelector: { disk: 'sdd' } }));
    rig.cluster.put(node('a', { labels: { disk: 'ssd' } }));
    const [own, other] = [await rig.ask('web'), await rig.ask('web', CHANNELS.team)];
    await rig.settle();
    await rig.click(own, 'pull-request');
    expect(await say(own, 'roll it back')).toMatch(/acme\/web#1.* has not been merged.*close it/);
    expect(await say(own, 'is the PR merged?')).toMatch(/acme\/web#1.* is open/);
    await forge.github.merge('acme/web', 1);
    await sync({ on: 'a' });
    await rig.settle();
    for (const thread of [own, other]) {
      expect(await say(thread, 'roll it back')).toMatch(/acme\/web#1.* is merged.*revert it there/);
      expect(lastButton(thread, 'Go to the pull request').url).toMatch(/acme\/web\/\w+\/1$/);
    }
  });

  /** Deploys a revision whose pod waits, while that of the one before goes on running. */
  const besideRunning = async (deploy: () => unknown) => {
    const running = [...rig.cluster.all('ReplicaSet'), ...rig.cluster.all('Pod')];
    await deploy();
    rig.cluster.put(...running);
    await rig.settle();
  };

  test('a merged pull request whose change has been taken out again is no way back', async () => {
    const forge = await rig.addForge();
    const original = deployment('infer', {
      containers: [{ name: 'main', image: 'infer:1', resources: { limits: GPU } }],
    });
    const { sync } = await forge.manage(rig.cluster, original);
    rig.cluster.put(node('a', { taints: ['nvidia.com/gpu=present'], allocatable: GPU }));
    await rig.settle();
    const [thread] = rig.threads();
    const [before] = rig.cluster.all('Deployment');
    await rig.click(thread, 'pull-request');
    await forge.github.merge('acme/infer', 1);
    await sync({ on: 'a' });
    await rig.settle();
    expect(await say(thread, 'roll it back')).toContain('revert it there');
    await besideRunning(() => rig.cluster.deploy(before));
    const reply = await say(thread, 'roll it back');
    expect(reply).toMatch(/can go back[^]*Roll back/);
    expect(reply).not.toMatch(/acme\/infer#1|Go to the pull request/);
    expect(thread.text).not.toContain('not enough by itself');
  });

  test('a fix that was taken out by hand has no Undo, and the revision that did so is listed after it', async () => {
    rig.start('fixes: {workloads: true}');
    const pinned = { nodeSelector: { 'kubernetes.io/hostname': 'a' } };
    const tolerations = [{ key: 'team', operator: 'Equal', value: 'db', effect: 'NoSchedule' }];
    rig.cluster.put(node('a', { taints: ['team=db'] }), node('b'));
    rig.cluster.deploy(deployment('mongo', pinned));
    await rig.settle();
    const [thread] = rig.threads();
    await rig.click(thread, 'approve');
    rig.cluster.deploy(deployment('mongo', { ...pinned, tolerations }), { on: 'a' });
    await rig.settle();
    expect(thread.buttons('undo')).toHaveLength(1);
    await besideRunning(() => rig.cluster.deploy(deployment('mongo', pinned)));
    const changes = await say(thread, 'what changed?');
    expect(changes).toMatch(
      /toleration[^]*• The newest revision no longer tolerates[^]*• The fix to `mongo` can no longer/,
    );
    expect([lastButton(thread, 'Go to Undo'), thread.buttons('undo')]).toEqual([undefined, []]);
    expect(await say(thread, 'roll it back')).not.toContain('Undo');
  });

  test('a node that is cordoned again has no Undo', async () => {
    const thread = await cordoned();
    await rig.click(thread, 'approve');
    rig.cluster.put(node('a'));
    rig.cluster.schedule('api', 'a');
    await rig.settle();
    rig.cluster.put(node('a', { cordoned: true }));
    await rig.settle();
    expect(await say(thread, 'roll it back')).toContain('nothing to roll back');
    expect(lastButton(thread, 'Go to Undo')).toBeUndefined();
  });

  test('"what changed?" tells of the label that ended the wait, between what came before and after', async () => {
    rig.cluster.put(node('a', { labels: { disk: 'hdd' } }), node('b'), pod('api', { nodeSelector: { gpu: 'yes' } }));
    await rig.settle();
    const [alert] = rig.threads();
    await rig.click(alert, 'reject');
    await rig.settle();
    const fieldsV1 = { 'f:metadata': { 'f:labels': { 'f:gpu': {} } } };
    const managedFields = [{ manager: 'kubectl-label', time: new Date(rig.clock.now()).toISOString(), fieldsV1 }];
    rig.cluster.put(node('a', { labels: { gpu: 'yes' }, managedFields }));
    rig.cluster.schedule('api', 'a');
    await rig.settle();
    const changes = await say(alert, 'what changed?');
    expect(listIn(changes)).toEqual([
      expect.stringMatching(/• .*approver.* rejected/),
      expect.stringContaining('• `a` got the label `gpu=yes`'),
      expect.stringContaining('• It ended when the pod started on `a`'),
    ]);
    expect(changes).toContain('cannot tell which person');
  });

  test('"what changed?" lists the edits to a node, oldest first, and keeps its labels from a limited channel', async () => {
    const ago = (minutes: number) => new Date(rig.clock.now() - minutes * MINUTE).toISOString();
    const managedFields = [
      { manager: 'kubelet', time: ago(40), fieldsV1: { 'f:metadata': { 'f:labels': { 'f:size': {} } } } },
      { manager: 'kubectl-cordon', time: ago(10), fieldsV1: { 'f:spec': { 'f:unschedulable': {} } } },
      { manager: 'kubectl-label', time: ago(30), fieldsV1: { 'f:metadata': { 'f:labels': { 'f:tenant': {} } } } },
    ];
    const taints = [{ key: 'x', effect: 'NoExecute', timeAdded: ago(20) }];
    const labels = { size: 'large', tenant: 'acme' };
    rig.cluster.put(node('a', { cordoned: true, labels, taints, managedFields }), pod('api'));
    const thread = await rig.ask('api');
    expect(listIn(await say(thread, 'what changed?'))).toEqual([
      expect.stringMatching(/got the label `tenant=acme` .* or earlier/),
      expect.stringMatching(/got the taint `x:NoExecute`/),
      expect.stringMatching(/was cordoned.*`kubectl-cordon`/),
    ]);
    rig.start(JSON.stringify({ channels: { [CHANNELS.ops]: { namespaces: ['default'] } } }));
    expect(await say(thread, 'what changed?')).toMatch(/^(?![^]*acme)[^]*was cordoned/);
  });

  test.each(['an alert', 'a question'])('%s that is asked about a problem that is back reopens', async (kind) => {
    rig.cluster.put(node('a', { cordoned: true }));
    rig.cluster.deploy(deployment('api'));
    await rig.settle();
    const thread = kind === 'an alert' ? rig.threads()[0] : await rig.ask('api');
    rig.cluster.deploy(deployment('api', { replicas: 0 }));
    await rig.pass(60 * MINUTE);
    rig.cluster.deploy(deployment('api'));
    await rig.pass(16 * SECOND);
    expect(await say(thread, 'status?')).toContain('is still Pending, after 16 s');
    await rig.settle();
    expect([textOf(thread.head), rig.threads().length]).toEqual([
      expect.stringContaining('`api` is Pending'),
      kind === 'an alert' ? 1 : 2,
    ]);
  });

  test('an old "Check again" reopens the thread of a problem that is back', async () => {
    rig.cluster.put(node('a', { cordoned: true }));
    rig.cluster.deploy(deployment('web'));
    const thread = await rig.ask('web');
    const copy = thread.detail;
    rig.cluster.deploy(deployment('web', { replicas: 0 }));
    await rig.settle();
    rig.cluster.deploy(deployment('web'));
    await rig.click(copy, 'recheck');
    expect([textOf(thread.head), whispers()]).toEqual([expect.stringContaining('`web` is Pending'), []]);
  });

  test('an alert that a later one has taken over from times the problem from its return', async () => {
    rig.cluster.put(node('a', { cordoned: true }), pod('api'));
    await rig.settle();
    const [first] = rig.threads();
    rig.cluster.remove('api');
    await rig.pass(60 * MINUTE);
    rig.cluster.put(pod('api'));
    await rig.settle();
    expect(await say(first, 'status?')).toContain('is Pending again, and has been for 2 min');
    await rig.settle();
    expect(rig.threads().map(({ head }) => textOf(head).includes('Resolved'))).toEqual([true, false]);
  });

  test('a thread about a pod that is gone does not deny that its successor waits', async () => {
    rig.cluster.put(node('a', { cordoned: true }));
    rig.cluster.deploy(deployment('api'));
    const thread = await rig.ask('api-r1-0');
    rig.cluster.deploy(deployment('api'));
    await rig.settle();
    expect(await say(thread, 'status?')).toMatch(/api` is (still )?Pending/);
  });

  test('"roll it back" leads to the rollback of a stuck rollout, whose change is told', async () => {
    rig.cluster.put(node('a'));
    rig.cluster.deploy(deployment('api'), { on: 'a' });
    const running = [...rig.cluster.all('ReplicaSet'), ...rig.cluster.all('Pod')];
    rig.cluster.deploy(deployment('api', { requests: { cpu: '40' } }));
    rig.cluster.put(...running);
    const thread = await rig.ask('api');
    expect(await say(thread, 'roll it back')).toMatch(/can go back[^]*rollout undo/);
    expect(await say(thread, 'what changed?')).toMatch(/40[^]*cannot tell which person/);
  });

  test("the subject stays the thread's own, and one button switches every reply", async () => {
    const thread = await cordoned();
    rig.cluster.put(pod('trainer', { requests: { cpu: '40' } }));
    await say(thread, 'why is trainer pending?');
    expect(thread.text).toContain('`trainer` is Pending');
    expect(await say(thread, 'how do I fix this?')).toMatch(/api` is still Pending[^]*Uncordon/);
    await rig.click(thread.detail, 'language');
    await say(thread, 'status?');
    const texts = () => [thread.head, ...thread.replies].map(textOf);
    expect(texts().filter((text) => !CHINESE.test(text))).toEqual([]);
    await rig.click(thread.replies.at(-1)!, 'language');
    expect(texts().filter((text) => CHINESE.test(text))).toEqual([]);
  });

  test("whatever is asked in a thread is answered in the thread's language", async () => {
    const thread = await cordoned();
    rig.cluster.put(pod('trainer', { requests: { cpu: '40' } }));
    expect(await say(thread, '现在怎么样了')).toContain('is still Pending');
    await say(thread, 'trainer 为什么起不来');
    await say(thread, '谁能批准？');
    await send(thread, { type: 'paste', pods: [], language: 'zh-CN', parentTs: thread.head.ts });
    expect([thread.text, whispers().length]).toEqual([expect.stringContaining('`trainer` is Pending'), 2]);
    expect([thread.text, ...whispers()].join()).not.toMatch(CHINESE);
  });

  test('a shared alert tells of all that still waits', async () => {
    rig.cluster.put(node('a', { cordoned: true }), pod('api'), pod('web'));
    await rig.settle();
    expect(await say(rig.threads()[0], 'status?')).toMatch(/api.*web` are still Pending/);
  });

  test('a node that does not exist is named as such', async () => {
    expect(await say(await cordoned(), 'why not worker-9?')).toContain('sees nothing called `worker-9`');
  });

  test('a word under a forecast is not looked up as a workload', async () => {
    rig.cluster.put(node('a'));
    await say(await rig.ask('drain a'), 'thanks');
    expect(whispers()).toEqual([expect.not.stringContaining('thanks')]);
    expect(whispers()[0]).toMatch(/ask it again[^]*Can `a` be drained/);
  });

  test('another node under a drain is forecast in its place, unless both may be meant', async () => {
    rig.cluster.put(node('gen-1'), node('gen-2'));
    const thread = await rig.ask('drain gen-1');
    await say(thread, 'and gen-2?');
    expect(thread.text).not.toContain('gen-2');
    expect(await say(thread, 'what about gen-2?')).toContain('Can `gen-2` be drained?');
  });

  test.each(['what about 20?', '20', 'and 20 replicas?', '那 20 个呢？', '20 个行不行'])(
    '%j under a scaling is the same workload at that number',
    async (text) => {
      rig.cluster.put(node('a'), deployment('web', { replicas: 2 }));
      expect(await say(await rig.ask('check web --replicas 5'), text)).toMatch(/web`.* from 2 to 20 replicas/);
    },
  );

  test.each(['20 more?', 'what about 20 or 30?', 'what about 20 GPUs?'])('%j there is not guessed at', async (text) => {
    rig.cluster.put(node('a'), deployment('web', { replicas: 2 }));
    const thread = await rig.ask('check web --replicas 5');
    await say(thread, text);
    expect([thread.text, whispers().length]).toEqual([expect.not.stringContaining('to 20'), 1]);
  });

  test('the word `pending` alone asks for the list, unless a name begins so', async () => {
    rig.cluster.put(node('a', { cordoned: true }), pod('api'));
    await rig.ask('pending -A');
    expect(whispers()).toEqual([expect.not.stringContaining('matches')]);
    rig.cluster.put(pod('pending-demo'));
    expect(textOf((await rig.ask('pending')).head)).toContain('pending-demo');
  });

  test("in a fleet the thread's cluster answers, and names itself in a refusal", async () => {
    const edge = await rig.startFleet();
    rig.cluster.put(node('a'));
    edge.cluster.put(node('a', { cordoned: true }), pod('api'));
    const thread = await rig.ask('api');
    await say(thread, 'and in the same cluster, who can approve?');
    expect(await say(thread, 'thanks')).toMatch(/`edge`.*still Pending/);
    await rig.click(thread, 'approve', { user: USERS.member });
    expect(whispers()).toEqual([
      expect.stringMatching(/`edge`[^]*can be approved by/),
      expect.stringMatching(/`edge`.*Only an approver/),
    ]);
  });

  test('a channel that has lost sight of the workload is told nothing of it', async () => {
    const thread = await cordoned();
    rig.start(JSON.stringify({ channels: { [CHANNELS.ops]: { namespaces: ['shop'] } } }));
    const { length } = thread.replies;
    for (const text of ['status?', 'who can approve?', 'what changed?']) await say(thread, text);
    expect(thread.replies).toHaveLength(length);
    expect(whispers()).toEqual(Array(3).fill(expect.not.stringMatching(/api|`a`|<@/)));
  });

  test("a plan that exceeds a runbook's maxNodes says why it has no button", async () => {
    await rig.addRunbook({ maxNodes: 1 });
    const large = { requests: { cpu: '3' } };
    rig.cluster.put(node('a', { labels: { pool: 'general' } }));
    rig.cluster.deploy(deployment('web', large), { on: 'a' });
    rig.cluster.deploy(deployment('api', { ...large, replicas: 3 }));
    const thread = await rig.ask('api');
    expect(thread.text).toContain('this takes 3 nodes and the runbook `grow` may add at most 1');
    expect(controlsOf(thread.detail).map(({ action_id }) => action_id)).not.toContain('runbook');
  });
});
