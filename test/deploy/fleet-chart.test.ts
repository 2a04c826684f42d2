import { execFileSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import { expect, test } from '@jest/globals';
import { loadAll } from 'js-yaml';
import { USERS } from '../../sandbox/slack/directory.js';
import { unpend } from '../support/cli.js';
import { Lab } from '../support/lab.js';
import { namespace } from '../support/objects.js';
import { describeWithServers } from '../support/servers.js';

const EDGE = { name: 'edge', kubeconfigSecret: 'edge-kubeconfig' };
const FIXES = { enabled: true, approvers: [USERS.approver] };
const AGENT = { role: 'agent', redis: { url: 'redis+sentinel://redis/main' } };

describeWithServers('the chart for a fleet', (servers) => {
  const lab = new Lab(servers);
  const helm = (verb: string[], values: object) =>
    execFileSync(
      servers.helm,
      [...verb, 'unpend', 'deploy/chart', '--set=lab=true,slack.existingSecret=slack', '--values=-'],
      {
        input: JSON.stringify(values),
        env: { KUBECONFIG: lab.cluster.kubeconfig, HOME: tmpdir() },
        encoding: 'utf8',
        stdio: 'pipe',
      },
    );
  const rendered = (values: object) => loadAll(helm(['template'], values)).filter(Boolean) as any[];
  const variablesOf = ({ spec }: any) => {
    const { env, envFrom = [] } = spec.template.spec.containers[0];
    return Object.fromEntries([
      ...env.map(({ name, value = '', valueFrom }: any) => [
        name,
        valueFrom ? `from ${valueFrom.secretKeyRef.name}` : value,
      ]),
      ...envFrom.map(({ secretRef }: any) => [`all of ${secretRef.name}`, true]),
    ]);
  };

  test.each([
    [{ role: 'agent' }, "receiver's Redis"],
    [{ ...AGENT, fixes: FIXES }, 'needs keys'],
    [{ agents: [{ ...EDGE, approvers: [USERS.approver] }] }, 'edge may change its cluster, so it needs keys'],
    [{ agents: [{ ...EDGE, settings: { fixes: { namespaceApprovers: { shop: USERS.member } } } }] }, 'needs keys'],
    [{ agents: [{ ...EDGE, keysSecret: 'edge-keys' }] }, 'the receiver needs keys'],
    [{ agents: [EDGE], clusterName: 'edge' }, "the receiver's clusterName"],
    [{ agents: [{ name: 'edge' }] }, 'kubeconfigSecret'],
  ])('refuses %j', (values, reason) => {
    expect(() => rendered(values)).toThrow(reason);
  });

  test('an agent gets the bot token and its own keys, and no Redis of its own', () => {
    const objects = rendered({ ...AGENT, fixes: FIXES, keys: { existingSecret: 'keys' } });
    const variables = variablesOf(objects.find(({ kind }) => kind === 'Deployment'));
    expect(variables).toMatchObject({
      UNPEND_ROLE: 'agent',
      SLACK_BOT_TOKEN: 'from slack',
      UNPEND_SEAL_KEY: 'from keys',
    });
    expect(Object.keys(variables).join()).not.toMatch(/all of|SIGNING|APP_TOKEN/);
    expect(objects.map(({ kind }) => kind)).not.toContain('StatefulSet');
  });

  test("agents beside the receiver install, each with its own approvers and none of the receiver's", async () => {
    const agents = [
      EDGE,
      { name: 'prod', kubeconfigSecret: 'prod-kubeconfig', keysSecret: 'prod-keys', approvers: [USERS.secondApprover] },
    ];
    helm(['install'], { agents, fixes: FIXES, keys: { existingSecret: 'keys' }, networkPolicy: { enabled: true } });
    const { items } = await lab.cluster.request<any>('GET', '/apis/apps/v1/deployments');
    const [receiver, edge, prod] = items.map(variablesOf);
    expect(receiver).toMatchObject({ 'all of keys': true, UNPEND_APPROVERS: USERS.approver });
    expect(prod).toMatchObject({
      UNPEND_CLUSTER_NAME: 'prod',
      UNPEND_APPROVERS: USERS.secondApprover,
      UNPEND_SEAL_KEY: 'from prod-keys',
      REDIS_URL: receiver.REDIS_URL,
    });
    expect(Object.keys(edge).join()).not.toMatch(/all of|APPROVERS|KEY/);
    expect(items[1].spec.template.spec).toMatchObject({
      automountServiceAccountToken: false,
      volumes: [{ secret: { secretName: 'edge-kubeconfig' } }, {}, {}],
    });
  });

  test('a remote cluster gets permissions and a token that doctor accepts, and runs nothing', async () => {
    const values = { role: 'remote', fixes: { enabled: true } };
    expect(rendered(values).filter(({ kind }) => /Deployment|StatefulSet/.test(kind))).toEqual([]);
    await lab.cluster.create(namespace('remote'));
    helm(['install', '-n', 'remote'], values);
    const token = (await lab.cluster.kubectl('-n', 'remote', 'create', 'token', 'unpend')).trim();
    await lab.start({ KUBECONFIG: lab.cluster.kubeconfigFor({ token }) }, { replicas: 0 });
    expect(await unpend(['doctor'], { env: lab.env })).toMatchObject({ code: 0 });
    expect(
      await lab.cluster.kubectl('-n', 'remote', 'get', 'secret', 'unpend-token', '-o', 'jsonpath={.type}'),
    ).toContain('service-account-token');
  });
});
