import { describe, expect, test } from '@jest/globals';
import { Terminal } from '../../src/cli/terminal.js';
import { Translator } from '../../src/i18n/translator.js';
import { plainText } from '../../src/i18n/text.js';
import { explainPaste } from '../../src/paste/explain-paste.js';
import { readAnyPaste } from '../../src/paste/read-paste.js';
import { readPasted } from '../../src/queries/parse/read-message.js';
import { nothingWaits } from '../../src/queries/questions/pasted.js';
import { answerOf } from '../../src/report/explanation.js';

const answersTo = (text: string) =>
  explainPaste(readAnyPaste(text)).map((one) => new Terminal(false).answer(answerOf(one, { language: 'en' })));
const table = (...rows: string[]) =>
  ['NAME  READY  STATUS  RESTARTS  AGE', ...rows.map((row) => `${row}  0  5m`)].join('\n');
const warning = (reason: string, source: string, message: string) => `  Warning  ${reason}  9s  ${source}  ${message}`;
const scheduler = (reasons: string) =>
  warning('FailedScheduling', 'default-scheduler', `0/3 nodes are available: ${reasons}`);
const TAINT = '1 node(s) had untolerated taint {node-role.kubernetes.io/control-plane: }';
const UNBOUND = `Name: db-0\nNamespace: shop\nNode: <none>\nStatus: Pending\nEvents:\n${scheduler('pod has unbound immediate PersistentVolumeClaims.')}`;
const CLAIMS = 'NAME  STATUS  VOLUME  CAPACITY  ACCESS MODES  STORAGECLASS  AGE\ndata-db-0  Pending    fsat  5m';
const CLASSES =
  'NAME  PROVISIONER  RECLAIMPOLICY  VOLUMEBINDINGMODE  AGE\nfast  disk.example.com  Delete  Immediate  9d';

describe('all the output about a pod gives one answer', () => {
  test.each([
    ['a pod, its claim and the classes', [UNBOUND, CLAIMS, CLASSES], /db-0[^]*fsat[^]*typo[^]*fast/],
    [
      "a pod and its claim's event",
      [
        UNBOUND,
        '  Normal  ExternalProvisioning  2m  persistentvolume-controller  waiting for a volume to be created, either by external provisioner "disk.example.com" or manually created by system administrator',
      ],
      /waiting for the provisioner disk\.example\.com/,
    ],
    [
      "a pod and its provisioner's log",
      [
        UNBOUND,
        'E0105 09:02:11.123456  1 controller.go:1004] provision "shop/data-db-0" class "nfs": unexpected error getting claim reference: selfLink was empty',
      ],
      /db-0[^]*selfLink was empty/,
    ],
    [
      'a row, and events asked for by the beginning of its name',
      [
        table('web-6799fc88d8-k2x9z  0/1  ContainerCreating'),
        '$ kubectl describe pod web',
        warning('FailedMount', 'kubelet', 'MountVolume.SetUp failed for volume "tls" : secret "web-tls" not found'),
      ],
      /web-6799fc88d8-k2x9z[^]*web-tls/,
    ],
    ['a row and no events', [table('web-1  0/1  Pending'), 'Events:  <none>'], /no scheduler has looked at it/],
    [
      'a pull without an end',
      [
        'Normal  Scheduled  26m  default-scheduler  Successfully assigned ai/llm-0 to gpu-1',
        'Normal  Pulling  26m  kubelet  Pulling image "llm:1"',
      ],
      /gpu-1 has been pulling the image llm:1 for 26 min/,
    ],
    [
      "another scheduler's own reason",
      [
        warning('FailedScheduling', 'slice-scheduler', '0/2 nodes are available: 2 cards are split.'),
        warning('FilteringFailed', 'slice-scheduler', 'no node scored'),
      ],
      /slice-scheduler says 2 cards are split/,
    ],
    ['a list of reasons that is cut short', [scheduler(`${TAINT}, 2 Insuffic`)], /only 1 of 3 nodes/],
    [
      'an error that is wrapped',
      [
        warning('Failed', 'kubelet', 'Failed to pull image "web:1": rpc error: code = Unknown'),
        'desc = failed to do request: dial tcp',
        '10.0.0.9:443: connect: connection refused',
      ],
      /cannot reach the registry/,
    ],
  ])('%s', (_what, outputs, expected) => {
    expect(answersTo(outputs.join('\n'))).toEqual([expect.stringMatching(expected)]);
  });
});

test.each(['password: hunter2', 'token=hunter2', 'DB_PASSWORD: hunter2', 'kubectl exec db -- login: hunter2'])(
  '%s is not the rest of the message above it',
  (line) => {
    const pods = readAnyPaste(`${warning('Failed', 'kubelet', 'Failed to pull image "web:1":')}\n${line}`);
    expect(pods[0].messages.map(({ text }) => text)).toEqual(['Failed to pull image "web:1":']);
  },
);

test('a paste that ends with the pod Running says so, and what had held it', () => {
  const pods = readAnyPaste(
    [
      table('web-0  0/1  Pending'),
      '$ kubectl describe pod web-0',
      scheduler('3 Insufficient cpu.'),
      table('web-0  1/1  Running'),
    ].join('\n'),
  );
  expect(explainPaste(pods)).toEqual([]);
  expect(plainText(new Translator({ language: 'en' }).paragraph(nothingWaits(pods).says))).toMatch(
    /web-0 is not Pending[^]*Running[^]*CPU/,
  );
});

test.each([
  ['my pod cache-0 is stuck in ContainerCreating', 'cache-0'],
  ['部署之后 jenkins-0 一直起不来', 'jenkins-0'],
])('words that name a pod and a failure are answered: %s', (words, name) => {
  expect(answersTo(words)).toEqual([expect.stringContaining(`kubectl describe pod ${name}`)]);
  expect(readPasted(words, {})).toMatchObject({ type: 'paste', pods: [{ name }] });
});

test('messages without a name are past if a table below shows the pod Running, and of another pod if it is above', () => {
  const [running, failure] = [table('web-6799fc88d8-k2x9z  1/1  Running'), scheduler('3 Insufficient cpu.')];
  expect(answersTo(`${failure}\n${running}`)).toEqual([]);
  expect(answersTo(`${running}\n${failure}`)).toEqual([expect.stringContaining('The pod is Pending')]);
});

test("a node's unknown error leads, and no node is made up", () => {
  const [answer] = answersTo(warning('Failed', 'kubelet', 'Error: the flux capacitor is cold'));
  expect(answer).toContain('The node reports the flux capacitor is cold');
  expect(answer).not.toContain('NODE');
});

test('a pasted sidecar whose hook fails is not sent to its log', () => {
  const [answer] = answersTo(
    [
      'Name: web-0\nNamespace: shop\nNode: worker-1/10.0.0.1\nStatus: Pending\nInit Containers:',
      '  proxy:\n    Image: proxy:1\n    State: Waiting\n      Reason: CrashLoopBackOff\nEvents:',
      warning('FailedPostStartHook', 'kubelet', 'PostStartHook failed'),
    ].join('\n'),
  );
  expect(answer).toContain('postStart hook fails');
  expect(answer).not.toContain(' logs ');
});
