import { expect, test } from '@jest/globals';
import { type Change, changeKey, inverseOf } from '../../src/cluster/change.js';
import { nodeChange, type Step } from '../../src/cluster/node-change.js';
import { operationsFor, showsChange } from '../../src/cluster/patch.js';
import { runbookChange } from '../../src/cluster/runbook-change.js';
import { deployment, node, taint } from '../support/objects.js';
import { randomFrom } from '../support/random.js';

/** Applies a JSON Patch as strictly as RFC 6902 asks: a parent must exist, and so must what is removed or replaced. */
function patched(object: any, change: Change) {
  const result = structuredClone(object);
  for (const { op, path, value } of operationsFor(object, change) as any[]) {
    const keys = path
      .split('/')
      .slice(1)
      .map((key: string) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
    const key = keys.pop();
    const parent = keys.reduce((inner: any, name: string) => inner[name], result);
    if (op !== 'add') expect(Object.keys(parent)).toContain(key);
    const values = op === 'remove' ? [] : [structuredClone(value)];
    if (Array.isArray(parent))
      parent.splice(key === '-' ? parent.length : Number(key), op === 'add' ? 0 : 1, ...values);
    else if (op === 'remove') delete parent[key];
    else parent[key] = values[0];
  }
  return result;
}

const asJson = (value: object) => JSON.parse(JSON.stringify(value));
const KEYS = ['disk', 'example.com/disk', 'a~1b', 'a~/b'];
const TAINTS = ['x', 'x:NoExecute', 'example.com/y=1', 'z=2:PreferNoSchedule'];

function randomNodeChange(seed: number) {
  const r = randomFrom(`change ${seed}`);
  const labels = Object.fromEntries(r.subset(KEYS, 0.5).map((key) => [key, 'old']));
  const before = asJson(node('a', { labels, taints: r.subset(TAINTS, 0.7), cordoned: true }));
  const steps: Step[] = [
    ...r.subset(before.spec.taints, 0.7).map((one: any) => ({ action: 'remove-taint', node: 'a', ...one })),
    ...r.subset(KEYS, 0.5).map((key) => ({ action: 'label-node', node: 'a', key, value: r.pick(['new', '']) })),
    { action: 'uncordon', node: 'a' },
  ];
  return { before, steps, change: nodeChange({ name: 'a', labels: new Map(Object.entries(labels)) }, steps) };
}

const SEEDS = Array.from({ length: 100 }, (_, at) => at);
const contentOf = ({ metadata, spec }: any) => ({ ...metadata, ...spec, taints: new Set(spec.taints) });

test("a node's patch makes the change and no other, and the inverse restores the node", () => {
  for (const seed of SEEDS) {
    const { before, steps, change } = randomNodeChange(seed);
    const after = patched(before, change);
    const isRemoved = ({ key, effect }: any) => steps.some((step: any) => step.key === key && step.effect === effect);
    const labels = steps.flatMap((step) => (step.action === 'label-node' ? [[step.key, step.value]] : []));
    expect(after.spec).toEqual({ taints: before.spec.taints.filter((one: any) => !isRemoved(one)) });
    expect(after.metadata.labels).toEqual({ ...before.metadata.labels, ...Object.fromEntries(labels) });
    expect([before, after].map((one) => showsChange(one, change))).toEqual([false, true]);
    expect([before, after].map((one) => showsChange(one, inverseOf(change)))).toEqual([true, false]);
    // The API server leaves out an empty list.
    if (after.spec.taints.length === 0) delete after.spec.taints;
    expect(contentOf(patched(after, inverseOf(change)))).toEqual(contentOf(before));
  }
});

test('a taint that is already gone needs no operation', () => {
  const change = nodeChange({ name: 'a', labels: new Map() }, [{ action: 'remove-taint', node: 'a', ...taint('x') }]);
  for (const taints of [undefined, ['y']]) expect(operationsFor(asJson(node('a', { taints })), change)).toEqual([]);
});

const amounts = (list: string, after: object) => ({
  path: ['spec', 'template', 'spec', 'containers', 'main', 'resources', list],
  before: null,
  after,
});
const OF_WORKLOAD: Change = {
  target: { kind: 'Deployment', namespace: 'default', name: 'app' },
  edits: [amounts('requests', { memory: '1024Mi' }), amounts('limits', { memory: '2Gi' })],
};

test('missing parents are made once, in the container of that name', () => {
  const before = asJson(deployment('app', { containers: [{ name: 'proxy' }, { name: 'main' }] }));
  const after = patched(before, OF_WORKLOAD);
  const { containers } = after.spec.template.spec;
  expect(containers).toEqual([
    { name: 'proxy' },
    { name: 'main', resources: { requests: { memory: '1024Mi' }, limits: { memory: '2Gi' } } },
  ]);
  containers[1].resources.requests.memory = '1Gi';
  expect([before, after].map((one) => showsChange(one, OF_WORKLOAD))).toEqual([false, true]);
  expect(patched(after, inverseOf(OF_WORKLOAD)).spec.template.spec.containers[1].resources).toEqual({});
});

test('two requests for nodes that end at the same size are different changes', () => {
  const keyOf = (from: number, count: number) => changeKey(runbookChange('grow', [{ pool: 'general', from, count }]));
  expect(new Set([keyOf(1, 2), keyOf(2, 1), keyOf(2, 2), keyOf(1, 2)]).size).toBe(3);
});
