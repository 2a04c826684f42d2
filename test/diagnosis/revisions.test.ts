import { describe, expect, test } from '@jest/globals';
import { event, node, workload } from '../support/objects.js';
import { explained } from '../support/offline.js';
import { rollingOut, waitingFor } from '../support/revisions.js';

const PROXY = { name: 'proxy', image: 'proxy:1', resources: { requests: { memory: '128Mi' } } };
const main = (fields: object) => ({ containers: [{ name: 'main', image: 'app:1', ...fields }] });
const fromSecret = (name: string, key = 'password') =>
  main({ env: [{ name: 'P', valueFrom: { secretKeyRef: { name, key } } }] });
const noConfig = (message: string) => waitingFor('CreateContainerConfigError', message);
const noImage = (name: string) => ({
  phase: 'Pending',
  containerStatuses: [{ name, state: { waiting: { reason: 'ErrImagePull', message: 'manifest unknown' } } }],
});

/** Both pods get a sidecar that no template has, and the newest one's is of a later version. */
function rollout(kind: string, before: object, after: object, status?: object) {
  const objects: any[] = rollingOut(workload(kind, 'app', before), workload(kind, 'app', after), 'a', status);
  for (const [at, { spec }] of objects.filter((one) => one.kind === 'Pod').entries())
    spec.containers = [...spec.containers, { ...PROXY, image: `proxy:${at}` }];
  return [node('a'), ...objects];
}

function expectBlame(objects: object[], sentence: string | undefined) {
  const { headline, text } = explained(objects);
  if (sentence)
    expect([headline, text]).toEqual([expect.stringContaining(sentence), expect.stringContaining('rollout undo')]);
  else expect(text).not.toMatch(/revision|rollout undo/);
}

describe.each(['Deployment', 'StatefulSet', 'DaemonSet'])('the newest revision of a %s', (kind) => {
  const memory = (amount: string) => ({ requests: { memory: amount } });
  test.each([
    ['a request, without the sidecar', memory('384Mi'), memory('64Gi'), undefined, 'from 384Mi to 64Gi'],
    ['its own image', main({}), main({ image: 'app:2' }), noImage('main'), 'the image from app:1 to app:2.'],
    ["not the sidecar's image", main({}), main({ image: 'app:2' }), noImage('proxy'), undefined],
    ['a Secret', fromSecret('db'), fromSecret('db-2'), noConfig('secret "db-2" not found'), 'That reference is new'],
    [
      'not a Secret that both use',
      fromSecret('db'),
      fromSecret('db', 'pw'),
      noConfig('secret "db" not found'),
      undefined,
    ],
    [
      'a key',
      fromSecret('db'),
      fromSecret('db', 'pw'),
      noConfig("couldn't find key pw in Secret default/db"),
      'has no such key. The container is main. That reference is new',
    ],
    ['a selector', {}, { nodeSelector: { disk: 'ssd' } }, undefined, 'added the node selector disk=ssd'],
  ])('%s', (_, before, after, status, sentence) => expectBlame(rollout(kind, before, after, status), sentence));

  test.each([
    ['/srv/old', 'refers to /srv/data,'],
    ['/srv/data', undefined],
  ])('a path that was %s', (path, sentence) => {
    const mounting = (at: string) => ({ volumes: [{ name: 'data', hostPath: { path: at } }] });
    const objects = rollout(kind, mounting(path), mounting('/srv/data'), waitingFor('ContainerCreating', ''));
    const message =
      'MountVolume.SetUp failed for volume "data" : hostPath type check failed: /srv/data is not a directory';
    expectBlame([...objects, event(objects.at(-1).metadata.name, 'FailedMount', message)], sentence);
  });
});

const limited = (memory: string) => main({ resources: { requests: { memory: '1Gi' }, limits: { memory } } });
const overQuota =
  'exceeded quota: team, requested: limits.memory=8Gi, used: limits.memory=2Gi, limited: limits.memory=3Gi';
const noAccount = 'error looking up service account default/api: serviceaccount "api" not found';

test.each([
  ['a higher limit', limited('2Gi'), limited('8Gi'), overQuota, 'memory limit from 2Gi to 8Gi'],
  ['not a lower limit', limited('9Gi'), limited('8Gi'), overQuota, undefined],
  [
    'a dropped limit',
    limited('2Gi'),
    {},
    'failed quota: team: must specify limits.memory for: main',
    'previous revision',
  ],
  ['a new account', {}, { serviceAccountName: 'api' }, noAccount, 'refers to api,'],
  ['not a deleted account', { serviceAccountName: 'api' }, { serviceAccountName: 'api' }, noAccount, undefined],
  ['a class', {}, { priorityClassName: 'top' }, 'no PriorityClass with name top was found', 'refers to top,'],
])('pods that are refused: %s', (_, before, after, refusal, sentence) => {
  const objects = rollout('Deployment', before, after).slice(0, -1);
  const message = `pods "app-r2-x" is forbidden: ${refusal}`;
  objects.at(-1).status = { conditions: [{ type: 'ReplicaFailure', status: 'True', reason: 'FailedCreate', message }] };
  expectBlame(objects, sentence);
});

test('a missing key is named once, and an only container not at all', () => {
  const [before, after] = ['password', 'pw'].map((key) => workload('Deployment', 'app', fromSecret('db', key)));
  const objects = rollingOut(before!, after!, 'a', noConfig("couldn't find key pw in Secret default/db"));
  expect(explained([node('a'), ...objects]).headline).toBe(
    'The pod needs the key pw, and the Secret default/db has no such key. That reference is new in the newest revision.',
  );
});

describe('a toleration that the newest revision lost, while the one before holds the only GPU', () => {
  const taint = { key: 'nvidia.com/gpu', value: 'present', effect: 'NoSchedule' };
  const infer = (env: object[] = []) => main({ env, resources: { limits: { 'nvidia.com/gpu': '1' } } });
  const answerTo = (newest: object, toleration: object = { ...taint, operator: 'Equal' }) => {
    const earlier = workload('Deployment', 'app', { ...infer(), tolerations: [toleration] });
    const objects = rollingOut(earlier, workload('Deployment', 'app', newest), 'gpu');
    return explained([node('a'), node('gpu', { taints: [taint], allocatable: { 'nvidia.com/gpu': '1' } }), ...objects]);
  };
  const outline = ({ remedies }: ReturnType<typeof answerTo>) =>
    remedies.slice(0, 2).map(({ kind, outcome }) => [kind, outcome?.schedules, outcome?.leastServing]);

  test('is named, and to restore it stops no pod', () => {
    const answer = answerTo(infer());
    expect(answer.headline).toContain('The newest revision no longer tolerates the taint nvidia.com/gpu=present');
    expect(outline(answer)).toEqual([
      ['toleration', 1, 1],
      ['roll-back', 1, 1],
    ]);
    expect(answer.text).not.toMatch(/stop one old pod|a new node of this pool/);
  });

  test.each([
    ['an env value changed too', infer([{ name: 'MODEL', value: 'large' }]), undefined],
    ['it was written in another way', infer(), { key: taint.key, operator: 'Exists' }],
  ])('is no way back to the running pod if %s, so the rollback comes first', (_, newest, toleration) =>
    expect(outline(answerTo(newest, toleration))).toEqual([
      ['roll-back', 1, 1],
      ['toleration', 1, 0],
    ]),
  );
});
