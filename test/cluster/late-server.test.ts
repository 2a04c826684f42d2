import { expect, test } from '@jest/globals';
import { pino } from 'pino';
import { LiveCluster } from '../../src/cluster/api/live.js';
import { FakeApi } from '../support/fake-api.js';

test('a server that comes up late, and denies everything at first, is then read whole', async () => {
  const api = new FakeApi();
  api.items = { replicasets: [{ metadata: { name: 'web' } }] };
  const asked = (plural: string) => api.requests.filter((one) => one === plural).length;
  api.refuse = (plural) => [503, 403][asked(plural) - 1];
  const live = new LiveCluster(await api.start(), pino({ level: 'silent' }));
  try {
    await live.start(async () => true);
    expect([[...live.cluster.hidden.keys()], live.cluster.workloads.ReplicaSet.size]).toEqual([[], 1]);
  } finally {
    live.stop();
    api.stop();
  }
});
