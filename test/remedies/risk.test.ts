import { expect, test } from '@jest/globals';
import { diagnosisJson } from '../../src/cli/explain/json.js';
import { Translator } from '../../src/i18n/translator.js';
import { deployment, node, pod } from '../support/objects.js';
import { explained } from '../support/offline.js';
import { randomFrom } from '../support/random.js';
import { Rig } from '../support/rig.js';
import { describeWithServers } from '../support/servers.js';

const TAINTS = ['dedicated', 'dedicated=db', 'legacy', 'legacy:NoExecute', 'team=payments', 'maintenance'];

function randomCase(seed: number) {
  const r = randomFrom(`risk ${seed}`);
  const taint = r.pick(TAINTS);
  const tolerations = [{ key: taint.split(/[=:]/)[0], operator: 'Exists' }];
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'Deployment', name: 'app', controller: true }];
  const status = { phase: 'Pending', conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }] };
  const objects = [
    ...r.several(1, 2, (at) => node(`node-${at}`, { taints: [taint] })),
    ...r.subset([pod('tenant', { nodeName: 'node-0', tolerations }), pod('other', { namespace: 'shop' })], 0.3),
    deployment('app', { replicas: 1 }),
    pod('app-0', { labels: { app: 'app' }, metadata: { ownerReferences }, status }),
  ];
  const policy = { workloads: true, lowRiskKeys: r.pick([[], ['dedicated'], ['dedicated', 'legacy'], ['*']]) };
  const json: any = diagnosisJson(explained(objects, 'app', policy), new Translator({ language: 'en' }));
  const toleration = json.advice.find(({ kind }: any) => kind === 'toleration')?.risk;
  return { objects, policy, toleration, removals: json.fixes.map(({ risk }: any) => risk) };
}

test("a taint's removal is never rated safer than its toleration", () => {
  const pairs = Array.from({ length: 200 }, (_, seed) => randomCase(seed)).flatMap(({ toleration, removals }) =>
    toleration ? removals.map((removal: string) => `toleration ${toleration}, removal ${removal}`) : [],
  );
  expect(pairs).not.toContain('toleration high, removal low');
  expect(pairs).toEqual(expect.arrayContaining(['toleration high, removal high', 'toleration low, removal low']));
});

describeWithServers('the risk in Slack', (servers) => {
  const rig = new Rig(servers);

  test.each(Array.from({ length: 16 }, (_, seed) => seed))('is that of the JSON, seed %i', async (seed) => {
    const { objects, policy, toleration, removals } = randomCase(seed);
    rig.start(`fixes: ${JSON.stringify(policy)}`);
    rig.cluster.put(...objects);
    const thread = await rig.ask('deployment/app');
    await rig.click(thread, 'details_open');
    const { text } = thread;
    const shown = (title: RegExp) => Array.from(text.matchAll(title), ([, risk]) => risk);
    expect({
      text,
      removals: shown(/Fix · (\w+) risk.*\nRemove the taint/g),
      tolerations: shown(/Add a toleration · (\w+) risk/g),
    }).toEqual({
      text,
      removals,
      tolerations: toleration ? [toleration] : [],
    });
  });
});
