import { forecastFor, running } from '../support/forecasts.js';
import { claim, deployment, namespace, node } from '../support/objects.js';

const apart = { labelSelector: { matchLabels: { app: 'api' } }, topologyKey: 'kubernetes.io/hostname' };
const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] } };

/** What is said of draining `a`, where each node has one replica. */
function drained(names: string[], { kind = 'Deployment', cpu = '1' } = {}) {
  const api = { ...deployment('api', { replicas: names.length, requests: { cpu }, affinity }), kind };
  const objects = [namespace('default'), ...names.map((name) => node(name)), ...running(api, names)];
  return forecastFor(objects, { drain: ['a'] }).text;
}

test.each([
  [['a', 'b'], 1],
  [['a', 'b', 'c'], 2],
])('a remedy for a drain among %j stops one of the replicas that run before it', (names, left) => {
  const text = drained(names);
  expect(text).toMatch(/Loosen the rule[^]*Do this first/);
  expect(text).toContain(`scale replicaset/api-1 --replicas=${left}`);
  expect(text).not.toContain('maxUnavailable');
});

test('a remedy for a drain deletes no pod that only the drain would leave stuck', () => {
  const text = drained(['a', 'b'], { kind: 'StatefulSet' });
  expect(text).toContain('patch statefulset api');
  expect(text).not.toContain('delete pod');
});

test('a remedy for a drain is judged by the room that the drain leaves', () => {
  expect(drained(['a', 'b'], { cpu: '3' })).not.toMatch(/Loosen the rule · schedules/);
});

test('a remedy for a rollout counts the same new pods as the forecast', () => {
  const web = (cpu: string) => deployment('web', { replicas: 2, requests: { cpu } });
  const objects = [namespace('default'), node('a'), ...running(web('2'), ['a', 'a'])];
  const { text } = forecastFor(objects, { manifest: [web('1900m')] });
  expect(text).toMatch(/0 of 2 new pods[^]*Unblock the rollout · schedules 2 of 2 pods/);
});

test('a pod that only the forecast has made is not moved', () => {
  const manifest = [
    deployment('small', { replicas: 2, requests: { cpu: '1500m' } }),
    deployment('large', { replicas: 1, requests: { cpu: '3' } }),
  ];
  const { text } = forecastFor([namespace('default'), node('a'), node('b')], { manifest });
  expect(text).toContain('Add 1 node');
  expect(text).not.toContain('Move another pod');
});

test('a claim that does not exist yet gets its class in the manifest', () => {
  const metadata = { name: 'standard' };
  const standard = { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', metadata, provisioner: 'ebs.csi.aws.com' };
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const manifest = [{ ...claim('data'), spec, status: undefined }, deployment('db', { volumes })];
  const { text } = forecastFor([namespace('default'), node('a'), standard], { manifest });
  expect(text).toContain('storageClassName: standard');
  expect(text).not.toContain('patch pvc');
});
