import { inspect } from 'node:util';
import { expect, test } from '@jest/globals';
import { prunePod } from '../../src/cluster/prune/pod.js';
import { formatAmount, parseAmount } from '../../src/cluster/quantity.js';
import { pod } from '../support/objects.js';

test.each([
  ['cpu', '0.1', 100n],
  ['cpu', '100u', 1n],
  ['cpu', '12e-3', 12n],
  ['memory', '1.5Gi', 1_610_612_736n],
  ['memory', '0.5M', 500_000n],
  ['memory', '512m', 1n],
  ['memory', '1E', 10n ** 18n],
  ['memory', '9007199254740993', 9_007_199_254_740_993n],
])('%s: %s is exactly %s', (resource, quantity, amount) => {
  expect(parseAmount(resource, quantity)).toBe(amount);
});

test.each(['', '1.2.3m', '1GB', '-1', '1 Gi'])('"%s" is no quantity', (quantity) => {
  expect(() => parseAmount('memory', quantity)).toThrow('is not a quantity');
});

test('a figure is rounded down, so that what "would fit" does', () => {
  expect(formatAmount('memory', 2n ** 30n - 1n)).toBe('1023Mi');
  expect(formatAmount('memory', 2_000_000_000n)).toBe('2G');
});

const asking = (name: string, cpu: string, more = {}) => ({ name, resources: { requests: { cpu } }, ...more });
const sidecar = asking('side', '100m', { restartPolicy: 'Always' });
const granted = { containerStatuses: [{ name: 'app', resources: { requests: { cpu: '2' } } }] };

test.each([
  ['an init container runs beside earlier sidecars', { initContainers: [sidecar, asking('init', '1')] }, 1100n],
  ['but not beside later ones', { initContainers: [asking('init', '1'), sidecar] }, 1000n],
  [
    'pod-level requests replace the sum, and overhead is added',
    { resources: { requests: { cpu: '2' } }, overhead: { cpu: '50m' } },
    2050n,
  ],
  ['a shrinking container keeps what it was granted', { status: granted }, 2000n],
])('%s', (_name, spec, millicores) => {
  expect(prunePod(pod('a', { containers: [asking('app', '500m')], ...spec })).spec.requests.get('cpu')).toBe(
    millicores,
  );
});

test('the cache keeps no env value, argument or annotation', () => {
  const containers = [{ name: 'app', env: [{ name: 'A', value: 'hunter2' }], args: ['hunter2'] }];
  expect(inspect(prunePod(pod('a', { containers, annotations: { a: 'hunter2' } })), { depth: null })).not.toContain(
    'hunter2',
  );
});
