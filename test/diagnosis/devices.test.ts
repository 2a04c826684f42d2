import { expect, test } from '@jest/globals';
import { isOfNode } from '../../src/cluster/change.js';
import { cel, claiming, deviceClass, GPU, gpu, heldClaim, request, resourceClaim, slice } from '../support/devices.js';
import { node, pod } from '../support/objects.js';
import { explained } from '../support/offline.js';

const own = `device.attributes["${GPU}"]`;
const app = (spec = {}) => pod('app', { ...claiming('mine'), ...spec });
const asking = (exactly: object) => resourceClaim('mine', [request('r', exactly)]);
const oneGpu = [node('cpu-1'), node('gpu-1'), deviceClass('gpu'), slice('gpu-1', [gpu('gpu-0')])];
const secondGpu = (options: object) => [node('gpu-2', options), slice('gpu-2', [gpu('gpu-0', 'l4')])];
const training = heldClaim('train', 'gpu-1', 'gpu-0');

test.each<[string, object[], RegExp]>([
  ['a claim that does not exist', [...oneGpu, app()], /ResourceClaim mine does not exist/],
  [
    'a template that has made no claim',
    [...oneGpu, app({ resourceClaims: [{ name: 'g', resourceClaimTemplateName: 'one-gpu' }] })],
    /template one-gpu/,
  ],
  [
    'a class that does not exist',
    [...oneGpu, asking({ deviceClassName: 'gpus' }), app()],
    /gpus, which does not exist. The cluster's classes are: gpu/,
  ],
  ['no driver', [node('a'), deviceClass('gpu'), asking({}), app()], /No driver has published/],
  [
    'a selector that nothing meets',
    [...oneGpu, ...secondGpu({}), asking({ selectors: cel(`${own}.model == "h100"`) }), app()],
    /selector.*model, the devices have a100, l4/,
  ],
  ['more than a node has', [...oneGpu, asking({ count: 2 }), app()], /needs 2 gpu devices on one node.*more than 1/],
  ['devices all held', [...oneGpu, training, asking({}), app()], /gpu-1.*0 of 1.*holds-train/],
  [
    'a free device on a node that the selector rules out',
    [
      node('gpu-1', { labels: { zone: 'a' } }),
      ...oneGpu.slice(2),
      ...secondGpu({}),
      training,
      asking({}),
      app({ nodeSelector: { zone: 'a' } }),
    ],
    /holds-train.*gpu-2 has suitable devices free/,
  ],
  [
    'an attribute that a device lacks',
    [...oneGpu, asking({ selectors: cel(`${own}.modle == "a100"`) }), app()],
    /reads modle/,
  ],
  ['a dump without classes and slices', [node('a'), asking({}), app()], /cannot tell/],
])('%s', (_name, objects, headline) => {
  const answer = explained(objects);
  expect(answer.headline).toMatch(headline);
  expect([answer.causes[0], isOfNode(answer.remedies[0].change)]).toEqual(['resource-claim', false]);
});

const cordonedGpus = (...devices: object[]) => [
  node('cpu-1'),
  node('gpu-1', { cordoned: true }),
  deviceClass('gpu'),
  slice('gpu-1', devices),
];

test('a fix is offered only if the devices behind it are free', () => {
  const objects = [...cordonedGpus(gpu('gpu-0')), asking({}), app()];
  expect(explained(objects).offered).toEqual([expect.stringMatching(/^gpu-1: uncordon/)]);
  expect(explained([...objects, training]).offered).toEqual([]);
});

test('replicas with claims of their own get a device each', () => {
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'app', controller: true }];
  const replicas = ['a', 'b', 'c'].flatMap((name) => [
    resourceClaim(name),
    pod(`app-${name}`, { ...claiming(name), metadata: { ownerReferences } }),
  ]);
  expect(explained([...cordonedGpus(gpu('gpu-0'), gpu('gpu-1')), ...replicas]).text).toMatch('2 of 3');
});

test.each([
  ['a function that is not known', [gpu('gpu-0')], asking({ selectors: cel('isURL("x")') })],
  ['a device that is shared by capacity', [gpu('gpu-0', 'a100', { allowMultipleAllocations: true })], asking({})],
  [
    'a search that is too long',
    Array.from({ length: 30 }, (_, at) => gpu(`gpu-${at}`)),
    resourceClaim('mine', [request('a', { count: 15 }), request('b', { count: 16 })]),
  ],
])('%s gives no button', (_name, devices, claim) => {
  const { offered, text } = explained([...cordonedGpus(...devices), claim, app()]);
  expect([offered, text]).toEqual([[], expect.stringContaining('unknown whether claim mine can be met')]);
});

test('v1beta1 objects read as v1 ones do', () => {
  const { name, ...basic } = gpu('gpu-0');
  const beta = [
    slice('a', [{ name, basic }]),
    resourceClaim('mine', [{ name: 'r', deviceClassName: 'gpu', selectors: cel(`${own}.model == "l4"`) }]),
    deviceClass('gpu'),
  ].map((object) => ({ ...object, apiVersion: 'resource.k8s.io/v1beta1' }));
  expect(explained([node('a'), ...beta, app()]).headline).toMatch('the devices have a100');
});

test('an extended resource that a class serves is allocated from its devices', () => {
  const resources = { limits: { 'example.com/gpu': '1' } };
  const objects = [
    node('a'),
    deviceClass('gpu', GPU, { extendedResourceName: 'example.com/gpu' }),
    slice('a', [gpu('gpu-0')]),
    pod('app', { containers: [{ name: 'app', resources }] }),
  ];
  expect(explained(objects).verdicts![0].blockers).toEqual([]);
  expect(explained([...objects, heldClaim('train', 'a', 'gpu-0')]).headline).toMatch('0 of 1');
});
