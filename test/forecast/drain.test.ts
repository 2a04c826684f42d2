import { forecastFor, running } from '../support/forecasts.js';
import { claim, deployment, namespace, node, pod, volume, workload } from '../support/objects.js';

const ZONE = 'topology.kubernetes.io/zone';
const nodes = ['a', 'b', 'c'].map((zone) => node(`web-${zone}`, { labels: { pool: 'web', [ZONE]: zone } }));
const drain = (names: string, others: object[], options = {}) =>
  forecastFor([namespace('default'), ...nodes, ...others], { drain: names.split(' '), ...options });
const api = (where: string[], options = {}) =>
  running(
    deployment('api', { replicas: where.length, requests: { cpu: '1' }, ...options }),
    where.map((zone) => `web-${zone}`),
  );
const budget = (spec: object, name = 'api') => ({
  apiVersion: 'policy/v1',
  kind: 'PodDisruptionBudget',
  metadata: { name, namespace: 'default' },
  spec: { selector: { matchLabels: { app: 'api' } }, ...spec },
});

test('a pool can be drained one node at a time and not at once', () => {
  const others = api(['a', 'b', 'c']);
  expect(drain('web', others, { isOneAtATime: true })).toMatchObject({ outcome: 'fits', counts: { api: '3/3' } });
  expect(drain('web', others)).toMatchObject({
    outcome: 'stuck',
    text: expect.stringMatching(/No other node would be left/),
  });
});

test('one more node would make it safe, and never in a zone that is drained', () => {
  const others = api(['a', 'b', 'c'], { requests: { cpu: '3' } });
  expect(drain('web-a', others).addNodes).toMatchObject([{ zone: 'a', count: 1 }]);
  expect(drain('a', others).addNodes).toMatchObject([{ zone: 'b', count: 1 }]);
});

test('a cause that counts the nodes says that it is about those that remain', () => {
  expect(drain('web-a', api(['a', 'b', 'c'], { requests: { cpu: '3' } })).text).toMatch(/After the drain: Both/);
});

test('a reserved node stays reserved when all the others are drained', () => {
  const reserved = [
    node('gpu-1', { taints: ['nvidia.com/gpu'] }),
    node('master', { taints: ['node-role.kubernetes.io/control-plane'] }),
  ];
  const { text, addNodes } = drain('web', [...reserved, ...api(['a', 'b'])]);
  expect(text).toMatch(/only nodes left for it would be gpu-1, master, which are reserved/);
  expect(text).not.toMatch(/tolerat|only worker/i);
  expect(addNodes).toMatchObject([{ pool: 'web', count: 1 }]);
});

test.each([
  [`${ZONE} In a`, /volume data is in a, where no other node would be left[^]*Add 1 node to web in a/],
  ['kubernetes.io/hostname In web-a', /volume data can be reached only from web-a(?![^]*Add 1 node)/],
])('a disk that needs %s is stranded', (needs, says) => {
  const disk = [claim('data', { volumeName: 'pv', status: { phase: 'Bound' } }), volume('pv', { needs })];
  const { text, workloads } = drain('web-a', [...disk, ...api(['a'], { claims: ['data'] })]);
  expect(text).toMatch(says);
  expect(workloads[0].causes).toEqual(['volume-node-affinity']);
});

test('what to do comes before why, and room before a move that must wait for the drain', () => {
  const sized = (name: string, cpu: string, where: string[]) =>
    running(deployment(name, { replicas: where.length, requests: { cpu } }), where);
  const several = [
    ...sized('api', '2', ['web-a']),
    ...sized('db', '2', ['web-a']),
    ...sized('big', '3', ['web-b', 'web-c']),
  ];
  expect(drain('web-a', several).text).toMatch(/^.*\n.*\n\nWhat would make it safe\n[^]*\nWhy\n/);
  const movable = [...sized('api', '3', ['web-a']), ...sized('small', '2', ['web-b', 'web-c'])];
  expect(drain('web-a', movable).text).toMatch(/^.*\n.*\n\nWhat would make it safe\n[^]*\nMove another pod/);
});

test('a disk that no new node could reach has advice of its own', () => {
  const disk = [
    claim('data', { volumeName: 'pv', status: { phase: 'Bound' } }),
    volume('pv', { needs: 'kubernetes.io/hostname In web-a' }),
  ];
  const { text, chinese } = drain('web-a', [...disk, ...api(['a'], { claims: ['data'] })]);
  expect(text).toMatch(/^.*\n.*\n\nWhat you can do\n {2}If default\/api cannot wait for the node, move its data/);
  expect(chinese).toContain('请先把它的数据迁出该节点');
});

test('a spread rule still counts the cordoned zone', () => {
  const rule = {
    topologyKey: ZONE,
    maxSkew: 1,
    whenUnsatisfiable: 'DoNotSchedule',
    labelSelector: { matchLabels: { app: 'api' } },
  };
  expect(drain('web-a', api(['a', 'b', 'c'], { topologySpreadConstraints: [rule] })).text).toMatch(
    /nodeTaintsPolicy: Honor/,
  );
  expect(
    drain('web-a', api(['a', 'b', 'c'], { topologySpreadConstraints: [{ ...rule, nodeTaintsPolicy: 'Honor' }] }))
      .outcome,
  ).toBe('fits');
});

test.each([
  [[budget({ maxUnavailable: 1 })], 'fits', /somewhere to go/],
  [[budget({ minAvailable: '50%' })], 'fits', /somewhere to go/],
  [[budget({ maxUnavailable: 0 })], 'stuck', /needs 2 ready and has 2/],
  [[budget({ minAvailable: '51%' })], 'stuck', /needs 2 ready and has 2/],
  [[budget({ minAvailable: 1 }), budget({ minAvailable: 1 }, 'also')], 'stuck', /cover the same pod/],
])('budgets %#: %2$s', (budgets, outcome, says) => {
  expect(drain('web-a', [...budgets, ...api(['a', 'a'])])).toMatchObject({
    outcome,
    text: expect.stringMatching(says),
  });
});

test('what would be lost is a warning, and a DaemonSet stays', () => {
  const { outcome, text, counts } = drain('web-a', [
    pod('debug', { nodeName: 'web-a', status: { phase: 'Running' } }),
    ...api(['a'], { volumes: [{ name: 'cache', emptyDir: {} }] }),
    ...running(workload('DaemonSet', 'agent'), ['web-a']),
  ]);
  expect([outcome, counts]).toEqual(['fits', { debug: '0/1', api: '1/1' }]);
  expect(text).toMatch(
    /read the warnings[^]*debug has no controller[^]*api would have nothing serving[^]*api would lose the data/,
  );
});

test('a channel learns that it would be stuck, and nothing of a namespace that it may not see', () => {
  const { textFor } = drain('web-a', [
    { ...budget({ maxUnavailable: 0 }), metadata: { name: 'api', namespace: 'secret' } },
    ...api(['a'], { namespace: 'secret', volumes: [{ name: 'cache', emptyDir: {} }] }),
  ]);
  for (const language of ['en', 'zh-CN'])
    expect(textFor({ language, sees: (name: string) => name === 'default' })).not.toMatch(/secret|api/);
  expect(textFor({ sees: () => false })).toMatch(/No\. .*reason is hidden in this channel/);
});

test.each([{}, { deletionTimestamp: '2026-01-01T00:00:00Z' }])(
  "a StatefulSet's pod with %j on a node that is down is not replaced",
  (metadata) => {
    const down = node('down');
    down.status.conditions = [{ type: 'Ready', status: 'Unknown' }];
    const db = running(workload('StatefulSet', 'db', { replicas: 2 }), ['web-a', 'down']);
    Object.assign(db.at(-1).metadata, metadata);
    expect(drain('down', [down, ...db])).toMatchObject({
      outcome: 'stuck',
      counts: { db: '1/2' },
      text: expect.stringMatching(/wait forever for default.db[^]*Bring down back/),
    });
  },
);

describe('a node that is down', () => {
  const down = node('web-down');
  down.status.conditions = [{ type: 'Ready', status: 'Unknown' }];

  test.each([{}, { deletionTimestamp: '2026-01-01T00:00:00Z' }])(
    "holds the drain with a Deployment's pod with %j, although that is replaced",
    (metadata) => {
      const objects = api(['a', 'down']);
      Object.assign(objects.at(-1).metadata, metadata);
      expect(drain('web-down', [down, ...objects])).toMatchObject({
        outcome: 'stuck',
        text: expect.stringMatching(/wait forever for default.api.*cannot finish terminating[^]*Bring web-down back/),
      });
    },
  );

  test('is one cause for all of its workloads', () => {
    const lone = pod('lone', { nodeName: 'web-down', status: { phase: 'Running' } });
    const { outcome, counts, text } = drain('web-down', [down, lone, ...api(['a', 'down'])]);
    expect({ outcome, counts }).toMatchObject({ outcome: 'stuck', counts: { api: '2/2' } });
    expect(text.match(/cannot finish/g)).toHaveLength(1);
  });

  test('does not hide a budget that spares no pod', () => {
    const { text } = drain('web-down', [down, ...api(['a', 'down']), budget({ maxUnavailable: 0 })]);
    expect(text).toMatch(/cannot finish terminating[^]*disruption budget/);
    expect(text).not.toMatch(/do not come back/);
  });

  test('can be drained if it has no pod to evict', () => {
    const { outcome, text } = drain('web-down', [down, ...api(['a'])]);
    expect(outcome).toBe('fits');
    expect(text).not.toMatch(/would wait/);
  });
});

test.each([
  [{ maxUnavailable: 0 }, false],
  [{ minAvailable: '100%' }, false],
  [{ minAvailable: 2 }, true],
])('more pods are advised for a budget of %j: %s', (spec, isAdvised) => {
  expect(drain('web-a', [budget(spec), ...api(['a', 'b'])]).text.includes('run more pods')).toBe(isAdvised);
});

test.each([
  ['3', true],
  ['1', false],
])('with pods of %s CPUs, a looser budget is said not to be enough: %s', (cpu, isSaid) => {
  const { text } = drain('web-a', [budget({ maxUnavailable: 0 }), ...api(['a', 'b', 'c'], { requests: { cpu } })]);
  expect(text.includes('not enough by itself')).toBe(isSaid);
});

test('the stuck workloads that are not explained are counted', () => {
  const many = Array.from({ length: 32 }, (_none, at) => running(deployment(`app${at}`, { replicas: 1 }), ['web-a']));
  expect(drain('web', many.flat()).text).toMatch(/2 more stuck workloads are not explained/);
});
