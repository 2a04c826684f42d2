import { printCommand } from '../../src/remedies/command.js';
import { rollout as rolloutCommand } from '../../src/remedies/kubectl.js';
import { atRevision, referring, revision, rollout } from '../support/argo-rollouts.js';
import { deployment, node } from '../support/objects.js';
import { explained } from '../support/offline.js';

const CANARY = { canary: { maxUnavailable: 0, steps: [{ setWeight: 25 }] } };
const POLICY = { workloads: true };

/** Four stable pods fill the node, and one of the next revision waits. */
function underWay(strategy: object, options: object) {
  const [first, second] = [{}, options].map((own) => rollout(strategy, { replicas: 4, ...own }));
  return [
    atRevision(second, 2),
    node('a'),
    ...revision(first, 1, ['a', 'a', 'a', 'a']),
    ...revision(second, 2, [undefined]),
  ];
}

test('a canary that blocks itself is unblocked in its own fields, by hand', () => {
  const { title, text, remedies } = explained(underWay(CANARY, { image: 'app:2' }), 'app', POLICY);
  expect(title).toMatch(/4 of 4 replicas serving/);
  expect(text).toContain(
    `patch rollout app --type=merge -p '{"spec":{"strategy":{"canary":{"maxSurge":0,"maxUnavailable":1}}}}'`,
  );
  expect(remedies.filter(({ isPatchable }: any) => isPatchable)).toEqual([]);
});

test.each([
  ['is blue-green', underWay({ blueGreen: {} }, { image: 'app:2' })],
  ['cannot be seen', underWay(CANARY, { image: 'app:2' }).slice(1)],
])('one that %s is not told to lower its surge', (_name, objects) => {
  const { title, text } = explained(objects);
  expect(title).toMatch(/^app is Pending.*4 of 4 replicas serving/);
  expect(text).toMatch(/blocks itself[^]*Make room/);
  expect(text).not.toMatch(/maxSurge|rollingUpdate/);
});

test('what changed is named, and the plugin goes back', () => {
  const { text } = explained(underWay(CANARY, { requests: { cpu: '64' } }));
  expect(text).toMatch(/from 1 to 64/);
  expect(text).toContain('kubectl argo rollouts undo app -n default --to-revision=1');
});

test('no flag comes before the name of the plugin', () => {
  const command = rolloutCommand('status', { kind: 'Rollout', namespace: 'shop', name: 'app' });
  expect(printCommand(command, 'edge')).toBe('kubectl argo rollouts --context edge status app -n shop');
});

describe('a wrong unit', () => {
  const options = { replicas: 1, requests: { memory: '512Gi' } };
  const own = rollout(CANARY, options);
  const rest = [node('a'), ...revision(own, 1, [undefined])];

  test('is corrected with a JSON patch', () => {
    const operation = {
      op: 'add',
      path: '/spec/template/spec/containers/0/resources/requests',
      value: { memory: '512Mi' },
    };
    expect(explained([atRevision(own, 1), ...rest]).text).toContain(
      `patch rollout app --type=json -p '${JSON.stringify([operation])}'`,
    );
  });

  test('is corrected in the Deployment that a workloadRef names', () => {
    const source = deployment('source', { ...options, replicas: 0 });
    const { text } = explained([atRevision(referring(own), 1), source, ...rest]);
    expect(text).toMatch(/from the Deployment source[^]*patch deployment source -p/);
    expect(text).not.toMatch(/patch rollout/);
  });
});

test('a quota is raised for a Rollout of which only the ReplicaSets are known', () => {
  const [, machine, ...rest] = underWay(CANARY, { image: 'app:2' }).slice(0, -1);
  const message = 'pods "app-x" is forbidden: exceeded quota: team, requested: pods=1, used: pods=4, limited: pods=4';
  rest.at(-1).status = { conditions: [{ type: 'ReplicaFailure', status: 'True', reason: 'FailedCreate', message }] };
  const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'team' }, spec: { hard: { pods: '4' } } };
  expect(explained([machine, node('b'), quota, ...rest]).text).toMatch(/pods: "?5/);
});
