import { eventually } from '../../sandbox/wait.js';
import { Lab } from '../support/lab.js';
import { deployment, node } from '../support/objects.js';
import { randomFrom } from '../support/random.js';
import { describeWithServers } from '../support/servers.js';

const { EDITS = '8', SEED = '1' } = process.env;

const template = (spec: object) => ({ spec: { template: { spec } } });
const asking = (cpu: string) =>
  template({ containers: [{ name: 'main', image: 'registry.example.com/app:1', resources: { requests: { cpu } } }] });

/** What someone does between the offer and the click, and whether the fix is then still the whole remedy. */
const EDITS_BY_NAME = (name: string): [what: 'node' | 'workload', patch: object, holds: boolean][] => [
  ['node', { metadata: { annotations: { note: 'seen' } } }, true],
  ['node', { metadata: { labels: { rack: '7' } } }, true],
  ['workload', { metadata: { annotations: { note: 'seen' } } }, true],
  ['node', { metadata: { annotations: { 'unpend.dev/maintenance': 'true' } } }, false],
  ['node', { metadata: { labels: { own: null } } }, false],
  ['workload', asking('9'), false],
  ['workload', template({ nodeSelector: { own: `${name}-elsewhere` } }), false],
  ['workload', { spec: { replicas: 0 } }, false],
];

describeWithServers('an edit between the offer and the click', (servers) => {
  const lab = new Lab(servers);

  test(
    `in ${EDITS} seeded cases, the fix is written only if it still gets the pod a node`,
    async () => {
      await lab.start();
      for (let at = 0; at < Number(EDITS); at++) {
        const [r, name] = [randomFrom(`edit ${SEED} ${at}`), `app-${at}-x`];
        const closed = r.pick([{ cordoned: true }, { taints: [`hold-${at}`] }]);
        await lab.given(
          [
            node(name, { labels: { own: name }, ...closed }),
            deployment(name, { replicas: r.int(1, 2), nodeSelector: { own: name } }),
          ],
          0,
        );
        await eventually(async () => expect(await lab.nodesOf(name)).toContain(undefined));
        lab.slack.directory.setChannel(`C${at}EDIT`);
        const thread = await lab.ask(name, { channel: `C${at}EDIT` });
        await eventually(() => expect(thread.buttons('approve')).toHaveLength(1));
        const offered = thread.detail;
        const edits = EDITS_BY_NAME(name);
        const [what, patch, holds] = edits[(at + Number(SEED)) % edits.length];
        await lab.cluster.request(
          'PATCH',
          what === 'node' ? `/api/v1/nodes/${name}` : `/apis/apps/v1/namespaces/default/deployments/${name}`,
          patch,
        );
        await lab.slack.click(offered, 'approve');
        await thread.says(holds ? /(was|were) scheduled on/ : /Nothing was changed/);
        expect([patch, await lab.botWrites(name)]).toEqual([patch, Number(holds)]);
      }
    },
    60_000 + Number(EDITS) * 10_000,
  );
});
