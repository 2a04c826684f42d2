import { forecastFor, running } from '../support/forecasts.js';
import { deployment, namespace, node } from '../support/objects.js';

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
