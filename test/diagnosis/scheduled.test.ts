import { expect, test } from '@jest/globals';
import { event, node, pod } from '../support/objects.js';
import { explained } from '../support/offline.js';

const IMAGE = 'registry.example.com/app:1';
const waiting = (reason: string, message?: string) => ({ name: 'main', state: { waiting: { reason, message } } });
const bound = (container: object, events: object[] = [], more = {}, spec = {}) =>
  explained([
    node('a'),
    pod('app', { nodeName: 'a', status: { phase: 'Pending', containerStatuses: [container], ...more }, ...spec }),
    event('app', 'FailedScheduling', '0/1 nodes are available: 1 Insufficient cpu.', { source: 'default-scheduler' }),
    ...events,
  ]);

test.each([
  ['manifest unknown', 'the name or the tag is wrong'],
  ['401 Unauthorized: authorization failed', 'create secret docker-registry'],
  ['toomanyrequests: You have reached your pull rate limit', 'because of a rate limit'],
  ['dial tcp: lookup registry.example.com: no such host', 'cannot reach the registry'],
  ['no match for platform in manifest: not found', "not built for the node's platform"],
  ['x509: certificate signed by unknown authority', 'no trusted TLS connection'],
])('a pull that fails with "%s"', (answer, sentence) => {
  const { causes, text } = bound(waiting('ImagePullBackOff', `Back-off pulling image "${IMAGE}"`), [
    event('app', 'Failed', `Failed to pull image "${IMAGE}": ${answer}`),
  ]);
  expect([causes, text]).toEqual([['image-pull'], expect.stringContaining(sentence)]);
});

test.each([
  ['FailedAttachVolume', 'AttachVolume.Attach failed for volume "pv" : timed out', 'attach-failed'],
  ['FailedMount', 'MountVolume.SetUp failed for volume "nfs" : mount failed: exit status 32', 'mount-failed'],
  ['FailedMount', 'MountVolume.SetUp failed for volume "conf" : configmap "settings" not found', 'config-missing'],
  ['FailedCreatePodSandBox', 'Failed to create pod sandbox: plugin type="calico" failed', 'sandbox-failed'],
])('%s: %s', (reason, message, cause) => {
  const { causes, text } = bound(waiting('ContainerCreating'), [event('app', reason, message)]);
  expect([causes[0], text]).toEqual([cause, expect.stringContaining(message)]);
});

test.each(['secret "db" not found', "couldn't find key password in Secret default/db"])('%s', (message) => {
  expect(bound(waiting('CreateContainerConfigError', message)).causes).toEqual(['config-missing']);
});

test('a crashing init container comes with the command for its log', () => {
  const initContainerStatuses = [
    { ...waiting('CrashLoopBackOff'), name: 'migrate', restartCount: 3, lastState: { terminated: { exitCode: 2 } } },
  ];
  const { causes, text } = bound(
    waiting('PodInitializing'),
    [],
    { initContainerStatuses },
    { initContainers: [{ name: 'migrate' }] },
  );
  expect([causes, text]).toEqual([
    ['init-blocked'],
    expect.stringMatching(/exit code was 2[^]*logs app -c migrate --previous/),
  ]);
});

test('an old scheduling event plays no part', () => {
  const { expectedWait, text } = bound(waiting('ContainerCreating'));
  expect(expectedWait).toBe('starting');
  expect(text).not.toContain('Insufficient');
});
