import { expect, test } from '@jest/globals';
import { eventually, until } from '../../sandbox/wait.js';
import { revision, rollout } from '../support/argo-rollouts.js';
import { unpend } from '../support/cli.js';
import { customResourceDefinition } from '../support/controllers.js';
import { Lab } from '../support/lab.js';
import {
  claim,
  deployment,
  namespace,
  node,
  nodeAffinity,
  pod,
  podRule,
  storageClass,
  workload,
} from '../support/objects.js';
import { describeWithServers } from '../support/servers.js';

const ZONE = 'topology.kubernetes.io/zone';
const tainted = node('a', { taints: ['team=data'] });
const spread = {
  topologyKey: ZONE,
  maxSkew: 1,
  whenUnsatisfiable: 'DoNotSchedule',
  labelSelector: { matchLabels: { app: 'app' } },
};
const isSoft = (rule: any) => rule?.preferredDuringSchedulingIgnoredDuringExecution;

describeWithServers('unpend explain on a live cluster', (servers) => {
  const lab = new Lab(servers);
  const explain = (args: string[], kubeconfig = lab.cluster.kubeconfig) =>
    unpend(['explain', ...args, '--kubeconfig', kubeconfig]);
  const commandsFor = async (target: string): Promise<string[]> =>
    JSON.parse((await explain([target, '-o', 'json'])).stdout).diagnoses[0].advice.flatMap(
      ({ command }: any) => command ?? [],
    );
  const allRun = () =>
    eventually(async () =>
      expect([...new Set((await lab.cluster.pods()).map(({ status }) => status?.phase))]).toEqual(['Running']),
    );

  test.each([
    ['a toleration', [tainted, deployment('app', { tolerations: [{ key: 'other', operator: 'Exists' }] })], 1],
    ['a toleration on a lone pod', [tainted, pod('app')], 1],
    ['a toleration on a StatefulSet', [tainted, workload('StatefulSet', 'app')], 1],
    ['lower requests', [node('a'), deployment('app', { requests: { cpu: '6', memory: '12Gi' } })], 1],
    ['a corrected unit', [node('a'), deployment('app', { requests: { cpu: '500' } })], 1],
    [
      'a corrected selector',
      [node('a', { labels: { disktype: 'ssd' } }), deployment('app', { nodeSelector: { 'disk-type': 'ssd' } })],
      1,
    ],
    [
      'a corrected limit',
      [
        node('a'),
        deployment('app', { containers: [{ name: 'main', image: 'app', resources: { limits: { cpu: '500' } } }] }),
      ],
      1,
    ],
    [
      'a corrected affinity',
      [node('a', { labels: { pool: 'highmem' } }), deployment('app', { affinity: nodeAffinity('pool In highmen') })],
      1,
    ],
    ['preferred nodes', [node('a'), deployment('app', { affinity: nodeAffinity('pool In batch') })], 1],
    ['preferred affinity', [node('a'), deployment('app', { affinity: podRule('podAffinity', 'db') })], 1],
    ['a soft spread', [node('a'), deployment('app', { topologySpreadConstraints: [spread] })], 1],
  ])('the printed command for %s gets the pods running', async (_name, objects, pods) => {
    await lab.given(objects, pods);
    await until(async () =>
      (await lab.cluster.pods()).every(({ spec, status }) => !spec?.nodeName || status?.phase === 'Running'),
    );
    await lab.cluster.shell((await commandsFor('app'))[0]);
    await allRun();
  });

  test('the printed command for preferred anti-affinity replaces the replica that keeps the old rule', async () => {
    await lab.given([node('a'), deployment('app', { replicas: 3, affinity: podRule('podAntiAffinity', 'app') })], 3);
    const old = await until(async () => (await lab.cluster.pods()).find(({ status }) => status?.phase === 'Running'));
    const oldPod = `pod/${old.metadata!.name}`;
    // A real pod takes a while to stop, so its successors are tried while it is still there.
    await lab.cluster.kubectl('annotate', oldPod, 'sandbox.unpend.dev/kubelet=hold');
    expect((await explain(['app'])).stdout.replace(/\s+/g, ' ')).toContain('about five minutes');
    const [loosen, stopOne] = await commandsFor('app');
    const successorsTried = (count: number) =>
      until(async () => {
        const successors = (await lab.cluster.pods()).filter(({ spec }) => isSoft(spec?.affinity?.podAntiAffinity));
        return successors.length === count && successors.every(({ status }) => status?.conditions?.length);
      });
    await lab.cluster.shell(loosen);
    await successorsTried(1);
    await lab.cluster.shell(stopOne);
    await successorsTried(3);
    await lab.cluster.kubectl('annotate', oldPod, 'sandbox.unpend.dev/kubelet-');
    await lab.cluster.kubectl('wait', '--for=delete', oldPod);
    // The scheduler misses this deletion and retries within five minutes. A restart makes it retry now.
    await lab.cluster.stopScheduler();
    await lab.cluster.startScheduler();
    await allRun();
  });

  test('the printed patch for a Rollout is taken by the API server, and changes nothing else', async () => {
    const definition = customResourceDefinition('argoproj.io', 'Rollout', 'v1alpha1');
    await lab.cluster.create([definition]);
    lab.onCleanUp(() => lab.cluster.kubectl('delete', 'crd', definition.metadata.name));
    const containers = (cpu: string) => [
      { name: 'proxy', image: 'proxy' },
      { name: 'main', image: 'app', resources: { limits: { cpu, memory: '1Gi' } } },
    ];
    const written = (cpu: string) =>
      rollout({ canary: { steps: [{ setWeight: 20 }] } }, { replicas: 1, containers: containers(cpu) });
    await eventually(() => lab.cluster.create([written('500')]));
    const read = () => lab.cluster.request<any>('GET', '/apis/argoproj.io/v1alpha1/namespaces/default/rollouts/app');
    // The test makes the ReplicaSet, as Argo's controller would.
    const [replicaSet] = revision(written('500'), 1, [undefined]);
    replicaSet.metadata.ownerReferences[0].uid = (await read()).metadata.uid;
    await lab.given([node('a'), replicaSet]);
    await lab.cluster.shell((await commandsFor('rollout/app'))[0]);
    expect((await read()).spec).toEqual(written('500m').spec);
  });

  test("the printed priority class makes room for a DaemonSet's pod", async () => {
    await lab.given([node('a'), pod('filler', { requests: { cpu: '4' } })]);
    await allRun();
    await lab.given([workload('DaemonSet', 'app', { requests: { cpu: '1' } })], 2);
    await lab.cluster.shell((await commandsFor('app'))[0]);
    await eventually(async () => expect([await lab.nodesOf('filler'), await lab.nodesOf('app')]).toEqual([[], ['a']]));
  });

  test.each([
    ['service-account-missing', [deployment('app', { serviceAccountName: 'ghost' })]],
    [
      'pod-security',
      [
        namespace('strict', { labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } }),
        deployment('app', { namespace: 'strict' }),
      ],
    ],
  ])("the API server's own refusal is read as %s", async (cause, objects) => {
    await lab.given(objects, 0);
    await eventually(async () =>
      expect(JSON.parse((await explain(['app', '-o', 'json'])).stdout).diagnoses[0].causes).toEqual([cause]),
    );
  });

  test('the printed PersistentVolume binds the claim', async () => {
    await lab.given([node('a'), claim('data'), deployment('app', { claims: ['data'] })]);
    await lab.cluster.shell((await commandsFor('app')).find((command) => command.includes('PersistentVolume'))!);
    await allRun();
  });

  test.each([undefined, 'standrad'])('the printed command corrects the class %s', async (storageClassName) => {
    await lab.given([
      node('a'),
      storageClass('standard'),
      claim('data', { storageClassName }),
      deployment('app', { claims: ['data'] }),
    ]);
    await lab.cluster.shell((await commandsFor('app'))[0]);
    expect(await lab.cluster.kubectl('get', 'pvc', 'data', '-o', 'jsonpath={.spec.storageClassName}')).toBe('standard');
  });

  test('the printed commands add a pull secret', async () => {
    await lab.given([node('a'), deployment('app', { annotations: { 'sandbox.unpend.dev/kubelet': 'hold' } })]);
    const [{ metadata }] = await lab.cluster.pods();
    const containerStatuses = [
      { name: 'main', state: { waiting: { reason: 'ErrImagePull', message: 'no basic auth credentials' } } },
    ];
    await lab.cluster.request('PATCH', `/api/v1/namespaces/default/pods/${metadata!.name}/status`, {
      status: { containerStatuses },
    });
    await lab.cluster.shell(['REGISTRY_USER=u REGISTRY_PASSWORD=p', ...(await commandsFor('app'))].join('\n'));
    const secret = await lab.cluster.kubectl('get', 'deploy', 'app', '-o', 'jsonpath={..imagePullSecrets[0].name}');
    expect(await lab.cluster.kubectl('get', 'secret', secret)).toContain('dockerconfigjson');
  });

  const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'one' }, spec: { hard: { pods: '1' } } };
  test.each([
    ['a host port', [deployment('app', { ports: [{ containerPort: 80, hostPort: 80 }] })]],
    ['anti-affinity', [deployment('app', { affinity: podRule('podAntiAffinity', 'app') })]],
    ['quota', [quota, deployment('app')]],
  ])('a rollout that blocks itself through %s is told, and the command frees it', async (_name, objects) => {
    await lab.given([node('a'), ...objects]);
    await allRun();
    await lab.cluster.kubectl('set', 'image', 'deploy/app', 'main=registry.example.com/app:2');
    await eventually(async () => expect((await explain(['app'])).stdout).toContain('The rollout blocks itself'));
    await lab.cluster.shell((await commandsFor('app'))[0]);
    await lab.cluster.kubectl('rollout', 'status', 'deploy/app', '--timeout=60s');
  });

  test('under narrow RBAC it says what it could not check', async () => {
    await lab.given([tainted, namespace('shop'), deployment('app', { namespace: 'shop', claims: ['data'] })]);
    await lab.cluster.shell(`kubectl -n shop create serviceaccount dev
      kubectl -n shop create role pods --verb=list --resource=pods
      kubectl -n shop create rolebinding pods --role=pods --serviceaccount=shop:dev`);
    const token = (await lab.cluster.kubectl('-n', 'shop', 'create', 'token', 'dev')).trim();
    const { code, stdout } = await explain(['-n', 'shop'], lab.cluster.kubeconfigFor({ token }));
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(/Could not check Node, PersistentVolumeClaim[^]*The scheduler says/),
    ]);
    expect(stdout).not.toContain('no nodes');
  });
});
