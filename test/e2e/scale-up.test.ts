import { expect, test } from '@jest/globals';
import { CHANNELS } from '../../sandbox/slack/index.js';
import { eventually } from '../../sandbox/wait.js';
import { condition, customResourceDefinition, kueueWorkload, nodeClaim, nominated } from '../support/controllers.js';
import { ALERTING, Lab } from '../support/lab.js';
import { node, pod, workload } from '../support/objects.js';
import { describeWithServers } from '../support/servers.js';

describeWithServers('controllers, played by the test', (servers) => {
  const lab = new Lab(servers);
  const install = async (group: string, kind: string, version: string) => {
    await lab.cluster.create(customResourceDefinition(group, kind, version));
    await eventually(() => lab.cluster.request('GET', `/apis/${group}/${version}/${kind.toLowerCase()}s`));
  };

  test('a scale-up is silent, alerts when its launch fails, and resolves when a node comes', async () => {
    await install('karpenter.sh', 'NodeClaim', 'v1');
    await lab.given([node('a', { allocatable: { cpu: '1' } }), pod('app', { requests: { cpu: '2' } })]);
    const [{ metadata }] = await lab.cluster.pods();
    const nomination = nominated('app', 'nodeclaim/general-x7k2p', { uid: metadata!.uid });
    await lab.cluster.create([nodeClaim('general-x7k2p'), { ...nomination, lastTimestamp: new Date().toISOString() }]);
    await lab.start(ALERTING);
    await (await lab.ask('app')).headSays(/Karpenter.*general/);
    await lab.settled();
    expect(lab.slack.messages(CHANNELS.alerts)).toEqual([]);

    const conditions = [
      condition('Launched', 'Unknown', 'VCPULimitExceeded', 'more vCPU than your limit of 32 allows'),
    ];
    await lab.cluster.request('PATCH', '/apis/karpenter.sh/v1/nodeclaims/general-x7k2p', { status: { conditions } });
    const alert = await lab.threadAt(CHANNELS.alerts, 0, 60_000);
    await alert.headSays(/Karpenter.*quota/);

    await lab.cluster.create(node('b'));
    await alert.headSays('Resolved', 60_000);
    expect(lab.slack.messages(CHANNELS.alerts)).toHaveLength(1);
  }, 180_000);

  test('a queue installed after start-up, in an older version, is read, and a job that it can never admit alerts', async () => {
    await lab.cluster.create(node('a'));
    await lab.start(ALERTING, { timings: { missingKindRetryMs: 2000 } });
    await install('kueue.x-k8s.io', 'Workload', 'v1beta1');
    const job = workload('Job', 'train', { spec: { suspend: true } });
    job.metadata.labels = { 'kueue.x-k8s.io/queue-name': 'team' };
    const { metadata } = await lab.cluster.request<any>('POST', '/apis/batch/v1/namespaces/default/jobs', job);
    const held = kueueWorkload('train', {
      conditions: [condition('QuotaReserved', 'False', 'Inadmissible', "LocalQueue team doesn't exist")],
    });
    held.metadata.ownerReferences[0].uid = metadata.uid;
    await lab.cluster.create({ ...held, apiVersion: 'kueue.x-k8s.io/v1beta1' });
    await (await lab.threadAt(CHANNELS.alerts, 0, 90_000)).headSays(/train[^]*team.*does not exist/);
  }, 180_000);
});
