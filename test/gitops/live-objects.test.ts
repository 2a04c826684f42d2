import { expect, test } from '@jest/globals';
import { ApiError } from '../../src/cluster/api/errors.js';
import { liveObjects } from '../../src/gitops/deployers/live-objects.js';

const clientWith = (server: string, answer: () => object[]): any => ({
  server,
  servedVersion: async () => 'argoproj.io/v1alpha1',
  request: async () => ({ items: answer() }),
});
const application = (uid: string, destination: object, status = {}) => ({
  metadata: { name: 'shop', namespace: 'argocd', uid },
  spec: { destination },
  status,
});
const OWN = { server: 'https://kubernetes.default.svc' };
const SHOP = { kind: 'Application', name: 'shop' };

test.each([
  ['here', [application('here', OWN)], [application('hub', { name: 'staging' })]],
  ['hub', [application('here', { name: 'staging' })], [application('hub', { name: 'prod' })]],
  ['hub', [], [application('hub', { server: 'https://prod.example.com:443/' })]],
  ['parent', [], [application('parent', OWN, { resources: [{ kind: 'Application' }] })]],
  [undefined, [], [application('hub', OWN)]],
  [undefined, [], [application('hub', { server: 'https://staging.example.com' })]],
  [undefined, [application('here', OWN)], [application('hub', { name: 'prod' })]],
  [undefined, [application('tenant', OWN, { controllerNamespace: 'gitops' })], []],
])('which Application is ours: %s (%#)', async (uid, here, there) => {
  const objects = liveObjects(
    clientWith('https://prod.example.com', () => here),
    {
      argoCd: clientWith('https://hub.example.com', () => there),
      destinations: ['prod'],
    },
  );
  expect((await objects.read(SHOP))?.metadata?.uid).toBe(uid);
});

test('a denial is nothing, and an outage is a refusal that may pass', async () => {
  const failing = (status: number) =>
    liveObjects(
      clientWith('', () => {
        throw new ApiError(status, 'no');
      }),
    ).read(SHOP);
  expect(await failing(403)).toBeUndefined();
  await expect(failing(503)).rejects.toMatchObject({ mayPass: true });
});
