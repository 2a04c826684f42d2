import { expect, test } from '@jest/globals';
import { clusterFromObjects } from '../../src/cluster/dump.js';
import { put } from '../../src/cluster/kinds.js';
import { redactNames } from '../../src/cluster/redact.js';
import { pod } from '../support/objects.js';

test('each masking goes by its own words, its own audience and the pods of its moment', () => {
  const cluster = clusterFromObjects([pod('ledger', { namespace: 'bank' }), pod('vault', { namespace: 'bank' })]);
  const masked = (text: string, seen = 'default') =>
    redactNames({ text, mask: '#', context: '' }, cluster, (namespace) => namespace === seen);
  expect(masked('ledger and teller')).toBe('# and teller');
  expect(masked('ledger and teller', 'bank')).toBe('ledger and teller');
  expect(masked('vault and teller')).toBe('# and teller');
  put(cluster, 'Pod', pod('teller', { namespace: 'bank' }));
  expect(masked('vault and teller')).toBe('# and #');
});
