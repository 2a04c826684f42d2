import { expect, test } from '@jest/globals';
import { checkVersion } from '../../src/cli/doctor/kubernetes.js';
import { prunePod } from '../../src/cluster/prune/pod.js';
import { custom } from '../support/controllers.js';
import { claiming, deviceClass, GPU, gpu, heldClaim, request, resourceClaim, slice } from '../support/devices.js';
import { node, pod } from '../support/objects.js';
import { explained } from '../support/offline.js';

test.each([
  ['v1.9.11', 'ok'],
  ['v1.34.9-eks-4f4795d', 'ok'],
  ['v1.35.0-rc.1', 'warning'],
  ['v1.100.2+k3s1', 'warning'],
  ['custom', 'ok'],
])('doctor on %s: %s', (version, state) => {
  expect(checkVersion(version, 'https://cluster.example').state).toBe(state);
});

test.each([
  ['shrinks keeps what it was granted', '1', [], 3000n],
  ['grows takes what it asks for', '4', [], 4000n],
  ['cannot grow keeps what it has', '4', [{ type: 'PodResizePending', reason: 'Infeasible' }], 3000n],
])('a pod that %s', (_name, cpu, conditions, millicores) => {
  const status = { conditions, resources: { requests: { cpu: '3' } }, allocatedResources: { cpu: '2' } };
  expect(prunePod(pod('a', { resources: { requests: { cpu } }, status })).spec.requests.get('cpu')).toBe(millicores);
});

test("a pod of one of Kubernetes' own gangs is not blamed on the scheduler alone", () => {
  const { headline, expectedWait } = explained([node('a'), pod('app', { schedulingGroup: { podGroupName: 'ring' } })]);
  expect([headline, expectedWait]).toEqual([
    expect.stringMatching(/Either its group ring.*or the scheduler/),
    undefined,
  ]);
});

const FITS = /fits on a/;
const TAINTED = /have a taint that it does not tolerate/;
const taint = { key: 'ecc', value: 'failing', effect: 'NoSchedule' };
const rule = (deviceSelector?: object) =>
  custom('resource.k8s.io/v1', 'DeviceTaintRule', { name: 'repair' }, { spec: { deviceSelector, taint } });
const withDevices = (devices: object[], exactly = {}, spec = {}) => [
  node('a'),
  deviceClass('gpu'),
  slice('a', devices, spec),
  resourceClaim('mine', [request('r', exactly)]),
  pod('app', claiming('mine')),
];
const plain = [gpu('gpu-0')];
const tainted = (effect: string) => [gpu('gpu-0', 'a100', { taints: [{ ...taint, effect }] })];
const memory = (value: string) => ({ memory: { value } });
const partitions = Object.entries({ whole: '40Gi', left: '20Gi', right: '20Gi' }).map(([name, size]) =>
  gpu(name, 'a100', { consumesCounters: [{ counterSet: 'card', counters: memory(size) }] }),
);
const card = { sharedCounters: [{ name: 'card', counters: memory('40Gi') }] };
const reachedBy = (nodeName: string) =>
  withDevices([gpu('gpu-0', 'a100', { nodeName })], {}, { nodeName: undefined, perDeviceNodeSelection: true });

test.each<[string, object[], RegExp]>([
  ['a tainted device', withDevices(tainted('NoExecute')), /taint that it does not tolerate[^]*ecc=failing/],
  ['a tolerated one', withDevices(tainted('NoSchedule'), { tolerations: [{ key: 'ecc', operator: 'Exists' }] }), FITS],
  ['a taint that only informs', withDevices(tainted('None')), FITS],
  [
    'a rule for the device',
    [...withDevices(plain), rule({ driver: GPU, device: 'gpu-0' })],
    /describe devicetaintrule repair/,
  ],
  ['a rule for every device', [...withDevices(plain), rule({})], TAINTED],
  ['a rule for another pool', [...withDevices(plain), rule({ pool: 'b' })], FITS],
  ['a rule without a selector', [...withDevices(plain), rule()], FITS],
  ['two halves of a card', withDevices(partitions, { count: 2 }, card), FITS],
  ['more partitions than the card holds', withDevices(partitions, { count: 3 }, card), /no choice of them/],
  ['the half that is left', [...withDevices(partitions, {}, card), heldClaim('theirs', 'a', 'left')], FITS],
  [
    'halves of a card that is held whole',
    [...withDevices(partitions, {}, card), heldClaim('theirs', 'a', 'whole')],
    /0 of 3/,
  ],
  ['a device that names this node', reachedBy('a'), FITS],
  ['a device that names another', reachedBy('b'), /No driver has published/],
])('%s', (_name, objects, answer) => {
  expect(explained(objects).text).toMatch(answer);
});
