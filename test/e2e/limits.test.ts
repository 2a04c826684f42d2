import { eventually } from '../../sandbox/wait.js';
import { unpend } from '../support/cli.js';
import { customResourceDefinition, nodePool } from '../support/controllers.js';
import { Lab } from '../support/lab.js';
import { deployment, event, node } from '../support/objects.js';
import { describeWithServers } from '../support/servers.js';

const QUOTA = {
  apiVersion: 'v1',
  kind: 'ResourceQuota',
  metadata: { name: 'team', namespace: 'default' },
  spec: { hard: { 'requests.cpu': '1' } },
};
const api = deployment('api', { replicas: 3, requests: { cpu: '1' } });

describeWithServers('limits that stand in the way', (servers) => {
  const lab = new Lab(servers);

  const adviceOf = (kind: string) =>
    eventually(async () => {
      const { stdout } = await unpend(['explain', 'api', '-o', 'json', '--kubeconfig', lab.cluster.kubeconfig]);
      const found = JSON.parse(stdout).diagnoses[0].advice.find((one: any) => one.kind === kind);
      expect(found.command).toContain('patch');
      return found;
    });

  test('a raised quota lets every pod in, and leaves room for one more', async () => {
    await lab.given([node('a'), QUOTA, api]);
    await lab.cluster.shell((await adviceOf('raise-quota')).command);
    await eventually(async () => expect((await lab.nodesOf('api')).filter(Boolean)).toHaveLength(3), {
      timeoutMs: 60_000,
    });
    expect(await lab.cluster.kubectl('get', 'quota', 'team', '-o', 'jsonpath={.spec.hard.requests\\.cpu}')).toBe('4');
  });

  test('a NodePool’s raised limit is taken by the API server', async () => {
    const definition = customResourceDefinition('karpenter.sh', 'NodePool', 'v1');
    await lab.cluster.create([definition]);
    lab.onCleanUp(() => lab.cluster.kubectl('delete', 'crd', definition.metadata.name));
    await eventually(() =>
      lab.cluster.create([nodePool('general', { limits: { cpu: '2' }, status: { resources: { cpu: '2' } } })]),
    );
    await lab.given([node('a', { labels: { 'karpenter.sh/nodepool': 'general' }, allocatable: { cpu: '2' } }), api], 3);
    const { name, uid } = (await lab.cluster.pods()).find(({ spec }) => !spec!.nodeName)!.metadata!;
    const said = 'Failed to schedule pod, all available instance types exceed limits for nodepool: "general"';
    await lab.cluster.create([
      {
        ...event(name!, 'FailedScheduling', said, { source: 'karpenter', uid }),
        lastTimestamp: new Date().toISOString(),
      },
    ]);
    await lab.cluster.shell((await adviceOf('scale-up')).command);
    expect(await lab.cluster.kubectl('get', 'nodepool', 'general', '-o', 'jsonpath={.spec.limits.cpu}')).toBe('4');
  });
});
