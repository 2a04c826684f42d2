import { finish } from '../../src/common/work.js';
import { idleNote } from '../../src/queries/idle.js';
import { plainText } from '../../src/i18n/text.js';
import { Translator } from '../../src/i18n/translator.js';
import { Examination } from '../../src/queries/explain.js';
import { capacityOf } from '../../src/forecast/capacity.js';
import { findStuck } from '../../src/diagnosis/stuck.js';
import { diagnose } from '../../src/diagnosis/diagnose.js';
import { explanationFor } from '../../src/remedies/answer.js';
import { printCommand } from '../../src/remedies/command.js';
import { fixPolicy } from '../../src/remedies/policy.js';
import { capacityPage } from '../../src/report/capacity.js';
import { shownRemedies } from '../../src/report/remedies.js';
import { Terminal } from '../../src/cli/terminal.js';
import { autoscalerStatus } from '../support/autoscaler-status.js';
import { nodePool } from '../support/controllers.js';
import { running } from '../support/forecasts.js';
import { claim, deployment, event, node, pod, volume, workload } from '../support/objects.js';
import { clusterOf, explained, NOW } from '../support/offline.js';

const ZONE = 'topology.kubernetes.io/zone';
const EKS = { 'eks.amazonaws.com/nodegroup': 'general' };
const pool = (labels: object, zones = ['a'], options = {}) =>
  zones.map((zone, at) => node(`n${at}`, { labels: { ...labels, [ZONE]: zone }, ...options }));
const full = (...nodes: string[]) =>
  nodes.map((nodeName) =>
    pod(`on-${nodeName}`, { nodeName, requests: { cpu: '3500m' }, status: { phase: 'Running' } }),
  );
const waiting = (replicas: number, options = {}) =>
  running(deployment('app', { replicas, requests: { cpu: '2' }, ...options }), Array(replicas).fill(undefined)).map(
    (one) => (one.kind === 'Pod' ? { ...one, status: { phase: 'Pending' } } : one),
  );
const addNodesIn = (objects: object[]) => explained(objects).remedies.flatMap(({ parts }) => parts[0].addNodes ?? []);

describe('new nodes', () => {
  test('are enough whichever of the waiting pods goes first', () => {
    const rivals = Object.entries({ early: '2', late1: '3', late2: '3' }).map(([name, cpu]) =>
      pod(name, { requests: { cpu }, status: { phase: 'Pending' } }),
    );
    const { remedies } = explained([...pool(EKS), ...full('n0'), ...rivals, ...waiting(1)], 'app');
    const { parts, outcome } = remedies.find(({ addsNodes }) => addsNodes)!;
    expect([parts[0].addNodes![0].count, outcome!.schedules, outcome!.admits.length]).toEqual([3, 1, 3]);
  });

  test('run their DaemonSets first', () => {
    const agent = workload('DaemonSet', 'agent', { requests: { cpu: '100m' } });
    expect(addNodesIn([...pool(EKS), ...full('n0'), ...waiting(4)])).toMatchObject([{ like: 'n0', count: 2 }]);
    expect(addNodesIn([...pool(EKS), ...full('n0'), agent, ...waiting(4)])).toMatchObject([{ like: 'n0', count: 4 }]);
  });

  test('are like the ordinary node of the pool, not one that is cordoned or has an extra label', () => {
    const odd = [
      node('a-cordoned', { labels: EKS, cordoned: true, taints: ['karpenter.sh/unregistered'] }),
      node('a-ssd', { labels: { ...EKS, disk: 'ssd' } }),
    ];
    const objects = [...odd, node('plain', { labels: EKS }), ...full('a-ssd', 'plain')];
    expect(addNodesIn([...objects, ...waiting(1)])).toMatchObject([{ count: 1 }]);
    expect(addNodesIn([...objects, ...waiting(1)])[0].like).not.toBe('a-ssd');
    expect(addNodesIn([...objects, ...waiting(1, { nodeSelector: { disk: 'ssd' } })])).toEqual([]);
  });

  test.each([
    [`${ZONE} In b`, [{ zone: 'b', count: 1 }]],
    ['kubernetes.io/hostname In n1', []],
  ])('for a disk that needs %s', (needs, expected) => {
    const disk = [claim('data', { volumeName: 'pv', status: { phase: 'Bound' } }), volume('pv', { needs })];
    expect(
      addNodesIn([...pool(EKS, ['a', 'b']), ...full('n0', 'n1'), ...disk, ...waiting(1, { claims: ['data'] })]),
    ).toMatchObject(expected);
  });

  test('are not advised where no number helps, and a larger pool is named', () => {
    const large = node('large', { labels: { pool: 'large' }, allocatable: { cpu: '16' } });
    const { text } = explained([...pool(EKS), large, ...waiting(1, { requests: { cpu: '6' }, nodeSelector: EKS })]);
    expect(text).toMatch(/No number of nodes .* 6 CPUs allocatable\. The pool large has such nodes/);
  });

  const AT_MAXIMUM = event('app-0', 'NotTriggerScaleUp', "pod didn't trigger scale-up: 1 max node group size reached", {
    source: 'cluster-autoscaler',
  });
  test.each([
    [
      EKS,
      [],
      'aws eks update-nodegroup-config --cluster-name YOUR_CLUSTER --nodegroup-name general --scaling-config desiredSize=3',
    ],
    [EKS, [AT_MAXIMUM], '--scaling-config maxSize=3'],
    [
      { 'cloud.google.com/gke-nodepool': 'general' },
      [],
      'gcloud container clusters resize YOUR_CLUSTER --location YOUR_LOCATION --node-pool general --num-nodes 2',
    ],
    [
      { agentpool: 'general' },
      [],
      'az aks nodepool scale --resource-group YOUR_RESOURCE_GROUP --cluster-name YOUR_CLUSTER --name general --node-count 3',
    ],
    [{ agentpool: 'general' }, [AT_MAXIMUM], '--update-cluster-autoscaler --min-count YOUR_MINIMUM --max-count 3'],
  ])('come by the cloud’s own command %#', (labels, events, command) => {
    const { text } = explained([...pool(labels, ['a', 'b']), ...full('n0', 'n1'), ...waiting(1), ...events]);
    expect(text).toContain(command);
    expect(text).toMatch(/Fill in .*YOUR_CLUSTER.*, which Unpend cannot know/);
  });

  test('are asked for once, with their number, when two blockers each call for one', () => {
    const nodes = pool(EKS, ['a'], { allocatable: { pods: '1' } });
    const { remedies } = explained([...nodes, ...full('n0'), ...waiting(1)]);
    expect(remedies.filter(({ kind }) => kind === 'make-room')).toMatchObject([
      { parts: [{ addNodes: [{ count: 1 }] }] },
    ]);
  });

  test("can come by a runbook at a pool's maximum, which supersedes the advice without a number", () => {
    const cluster = clusterOf([...pool(EKS), ...full('n0'), ...waiting(1), AT_MAXIMUM]);
    const [stuck] = findStuck(cluster).values();
    const policy = fixPolicy({}, [{ name: 'grow', pools: ['*'], maxNodes: 3 }]);
    const diagnosis = diagnose(cluster, stuck, stuck.pods[0], NOW);
    const { remedies } = finish(explanationFor(diagnosis, stuck, cluster, { policy, now: NOW }));
    expect(remedies.filter(({ kind }) => kind === 'scale-up' || kind === 'make-room')).toMatchObject([
      { kind: 'scale-up', isPatchable: true, change: { target: { name: 'grow' } } },
    ]);
  });

  const withRunbook = (objects: object[]) => {
    const cluster = clusterOf([...pool(EKS), ...full('n0'), ...objects]);
    const [stuck] = findStuck(cluster).values();
    const policy = fixPolicy({}, [{ name: 'grow', pools: ['general'], maxNodes: 3 }]);
    return new Examination({ cluster, now: NOW, policy }, stuck, stuck.pods[0]).explanation().remedies;
  };
  const BUTTON = { isPatchable: true, change: { target: { name: 'grow' } } };

  test('can come by a runbook in a fixed pool, whatever Karpenter says of its own', () => {
    const batch = nodePool('batch', { limits: { cpu: '8' }, status: { resources: { cpu: '8' } } });
    const message = 'Failed to schedule pod, all available instance types exceed limits for nodepool (NodePool=batch)';
    const complaint = event('app-0', 'FailedScheduling', message, { source: 'karpenter' });
    const [first] = withRunbook([...waiting(1, { nodeSelector: EKS }), batch, complaint]);
    expect(first).toMatchObject({ kind: 'make-room', ...BUTTON });
  });

  test('need a higher maximum when the group can grow, but not far enough', () => {
    const unsuited = event('app-0', 'NotTriggerScaleUp', "pod didn't trigger scale-up:", {
      source: 'cluster-autoscaler',
    });
    const [first] = withRunbook([...waiting(6), autoscalerStatus({ general: [1, 2] }), unsuited]);
    expect(first).toMatchObject({ kind: 'scale-up', parts: [{ addNodes: [{ count: 3 }] }], ...BUTTON });
  });

  test('get no command where an autoscaler would undo it', () => {
    const { text } = explained([...pool(EKS), ...full('n0'), ...waiting(1), deployment('cluster-autoscaler')]);
    expect(text).toMatch(/Add 1 node to general in a\. The autoscaler should/);
    expect(text).not.toMatch(/aws eks/);
  });

  test.each([
    [3, '12', /to cpu: 12, so that/],
    [8, '24', /to cpu: 24, .* maximum of 8 replicas, and .* For now, cpu: 12 would do\./],
  ])("need Karpenter's limit raised by their capacity, for up to %i replicas", (maxReplicas, cpu, sentence) => {
    const scaler = {
      apiVersion: 'autoscaling/v2',
      kind: 'HorizontalPodAutoscaler',
      metadata: { name: 'app' },
      spec: { scaleTargetRef: { kind: 'Deployment', name: 'app' }, maxReplicas },
    };
    const said = event(
      'app-0',
      'FailedScheduling',
      'Failed to schedule pod, all available instance types exceed limits for nodepool: "default"',
      { source: 'karpenter' },
    );
    const limited = nodePool('default', {
      limits: { cpu: '5', memory: '100Gi' },
      status: { resources: { cpu: '4', memory: '8Gi' } },
    });
    const { text } = explained([
      ...pool({ 'karpenter.sh/nodepool': 'default' }),
      ...full('n0'),
      ...waiting(3),
      limited,
      said,
      scaler,
    ]);
    expect(text).toContain(`kubectl patch nodepool default --type=merge -p '{"spec":{"limits":{"cpu":"${cpu}"}}}'`);
    expect(text).toMatch(sentence);
  });

  test('have a button only within what the runbook may do', () => {
    const cluster = clusterOf([...pool(EKS), ...full('n0'), ...waiting(4)]);
    const stuck = [...findStuck(cluster).values()][0];
    const riskWith = (pools: string[], maxNodes: number) =>
      new Examination(
        { cluster, now: NOW, policy: fixPolicy({}, [{ name: 'grow', pools, maxNodes }]) },
        stuck,
        stuck.pods[0],
      ).explanation().remedies[0].risk;
    expect([riskWith(['gen*'], 2), riskWith(['gen*'], 1), riskWith(['gpu'], 9)]).toEqual([
      'high',
      undefined,
      undefined,
    ]);
  });
});

test('a quota is raised by what the missing pods and a rollout need', () => {
  const quota = {
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata: { name: 'team', namespace: 'default' },
    spec: { hard: { 'requests.cpu': '1500m', pods: '9' } },
  };
  const [app, replicaSet, first] = running(deployment('app', { replicas: 3, requests: { cpu: '1' } }), ['n0']);
  const message =
    'pods "app-1" is forbidden: exceeded quota: team, requested: requests.cpu=1, used: requests.cpu=1, limited: requests.cpu=1500m';
  const status = {
    replicas: 1,
    conditions: [{ type: 'ReplicaFailure', status: 'True', reason: 'FailedCreate', message }],
  };
  const { text } = explained([...pool(EKS), quota, app, { ...replicaSet, status }, first]);
  expect(text).toMatch(/Raise the quota · schedules 2 of 2 pods/);
  expect(text).toContain(
    `kubectl -n default patch resourcequota team --type=merge -p '{"spec":{"hard":{"requests.cpu":"4"}}}'`,
  );
  expect(text).toContain('For now, requests.cpu: 3 would do.');
});

describe('moving a pod', () => {
  const cluster = (options = {}, more: object[] = []) => [
    ...pool(EKS, ['a', 'a']),
    ...running(deployment('web', { replicas: 2, requests: { cpu: '1500m' }, ...options }), ['n0', 'n1']),
    ...waiting(1, { requests: { cpu: '3' } }),
    ...more,
  ];

  test('comes first, with the node closed until the pod runs elsewhere', () => {
    expect(printCommand(explained(cluster()).remedies[0].parts[0].command!, undefined).split('\n')).toEqual([
      'kubectl cordon n0',
      'kubectl -n default delete pod web-0',
      'kubectl -n default rollout status deployment/web --timeout=5m',
      'kubectl uncordon n0',
    ]);
  });

  const lone = (kind: string) => [
    ...pool(EKS, ['a', 'a']),
    ...['n0', 'n1'].flatMap((name) =>
      running({ ...deployment(`on-${name}`, { replicas: 1, requests: { cpu: '2' } }), kind }, [name]),
    ),
    ...waiting(1, { requests: { cpu: '3' } }),
  ];

  test('restarts a Deployment of one replica, which stops nothing', () => {
    const [{ parts, outcome }] = explained(lone('Deployment')).remedies;
    expect(printCommand(parts[0].command!, undefined)).toContain('rollout restart deployment/on-n0');
    expect(outcome).toMatchObject({ schedules: 1, dips: [] });
  });

  test('comes last if it leaves a workload with nothing serving', () => {
    const kinds = explained(lone('StatefulSet')).remedies.map(({ kind }) => kind);
    expect(kinds).toEqual(['make-room', 'lower-requests', 'move-pods']);
  });

  const budget = {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name: 'web', namespace: 'default' },
    spec: { selector: { matchLabels: { app: 'web' } } },
    status: { disruptionsAllowed: 0 },
  };
  test.each([
    ['local data', cluster({ volumes: [{ name: 'cache', emptyDir: {} }] })],
    ['a mark', cluster({ annotations: { 'karpenter.sh/do-not-disrupt': 'true' } })],
    ['a budget', cluster({}, [budget])],
    [
      'no controller',
      cluster().map((one: any) =>
        one.metadata.name.startsWith('web-') ? { ...one, metadata: { ...one.metadata, ownerReferences: [] } } : one,
      ),
    ],
    ['nowhere to go', cluster({ ports: [{ containerPort: 80, hostPort: 80 }] })],
  ])('is not advised for one with %s', (_why, objects) => {
    expect(explained(objects).remedies.map(({ kind }) => kind)).not.toContain('move-pods');
  });

  test('is kept from a channel that may not see its owner', () => {
    const answer = explained(cluster({ namespace: 'payroll' }));
    const kindsFor = (sees?: any) => shownRemedies(answer, { sees }).map(({ kind }) => kind);
    expect([kindsFor()[0], kindsFor((name: string) => name === 'default')[0]]).toEqual(['move-pods', 'make-room']);
  });
});

test('idle requests are named as one sample, and busy ones are not', async () => {
  const objects = [...pool(EKS, ['a', 'a']), ...full('n0', 'n1'), ...waiting(1)];
  const noteWith = async (usage: Record<string, bigint>) => {
    const note = await idleNote(
      explained(objects),
      clusterOf(objects),
      {},
      async ({ name }) => usage[name] && new Map([['cpu', usage[name]]]),
    );
    return note && plainText(new Translator({ language: 'en' }).show(note));
  };
  expect(await noteWith({ 'on-n0': 40n, 'on-n1': 3000n })).toMatch(
    /idle: default\/on-n0 uses 40m of 3500m\. That is one sample/,
  );
  expect(await noteWith({})).toBeUndefined();
});

test("a shared GPU's memory is not counted as GPUs, and a slice is", () => {
  const allocatable = { 'nvidia.com/mig-1g.5gb': '7', 'nvidia.com/gpumem': '40000' };
  const requests = { 'nvidia.com/mig-1g.5gb': '1', 'nvidia.com/gpumem': '5000' };
  const cluster = clusterOf([node('gpu', { allocatable }), ...running(deployment('serve', { requests }), ['gpu'])]);
  expect(finish(capacityOf(cluster)).groups[0].gpuHolders).toMatchObject([{ workload: { name: 'serve' }, count: 1 }]);
});

test('capacity shows each pool and zone, and hides what a channel may not see', () => {
  const gpu = node('gpu', { labels: { pool: 'gpu' }, allocatable: { 'nvidia.com/gpu': '4' }, taints: ['gpu'] });
  const training = running(
    deployment('train', {
      namespace: 'ml',
      requests: { 'nvidia.com/gpu': '3' },
      tolerations: [{ operator: 'Exists' }],
    }),
    ['gpu'],
  );
  const capacity = finish(
    capacityOf(
      clusterOf([
        ...pool(EKS, ['a', 'b']),
        gpu,
        ...training,
        ...running(deployment('web', { requests: { cpu: '1' } }), ['n0']),
      ]),
    ),
  );
  const textFor = (audience = {}) =>
    new Terminal(false).answer(capacityPage(capacity, new Translator({ language: 'en', ...audience })));
  expect(textFor()).toMatch(
    /The fullest is gpu, with 75% [^]*held by ml\/train \(3\)[^]*Without gpu, ml\/train would be left Pending/,
  );
  expect(textFor()).toMatch(
    /general in a · 1 node\n {2}███░░░░░░░ {2}25% of CPU[^]*Largest pod that fits: 3 CPUs and 8Gi(?![^]*Without n0)/,
  );
  expect(textFor({ sees: (name: string) => name === 'default' })).not.toMatch(/ml|train/);
});
