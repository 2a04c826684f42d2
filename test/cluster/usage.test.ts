import { readUsage } from '../../src/cluster/api/usage.js';

const POD = { namespace: 'shop', name: 'api-0' };

test("a pod's usage is the sum of its containers', in the units that the metrics API uses", async () => {
  const containers = [{ usage: { cpu: '12500000n', memory: '2048Ki' } }, { usage: { cpu: '7m', memory: '1Mi' } }];
  const request = async (_method: string, path: string) =>
    path === '/apis/metrics.k8s.io/v1beta1/namespaces/shop/pods/api-0' && { containers };
  expect(Object.fromEntries((await readUsage({ request } as any, POD))!)).toEqual({ cpu: 20n, memory: 3n * 2n ** 20n });
});

test('a cluster without the API has no sample', async () => {
  expect(await readUsage({ request: () => Promise.reject(new Error('404')) } as any, POD)).toBeUndefined();
});
