import { beforeEach, expect, test } from '@jest/globals';
import { textOf } from '../../sandbox/slack/index.js';
import { node, pod } from '../support/objects.js';
import { SECOND } from '../support/records.js';
import { Rig } from '../support/rig.js';
import { describeWithServers } from '../support/servers.js';
import { StillCluster } from '../support/still-cluster.js';

const outOfContact = ({ clock }: Rig) => Object.assign(new StillCluster(clock), { staleSince: clock.now() });

describeWithServers('a job taken by a replica that knows less than the one that swept', (servers) => {
  const rig = new Rig(servers);

  beforeEach(() => rig.cluster.put(node('a', { taints: ['x'] }), pod('api')));

  test('does not leave a question open when its pod is gone', async () => {
    const thread = await rig.ask('api');
    rig.workersCache = outOfContact(rig);
    rig.cluster.remove('api');
    await rig.settle();
    expect(textOf(thread.head)).toContain('lost contact');
    rig.workersCache = undefined;
    await rig.pass(20 * SECOND);
    expect(textOf(thread.head)).toContain('Resolved');
  });

  test('does not leave a warning on a thread that is over', async () => {
    const thread = await rig.ask('api');
    rig.cluster.remove('api');
    await rig.settle();
    rig.workersCache = outOfContact(rig);
    await rig.click(thread, 'details');
    expect(textOf(thread.head)).not.toContain('lost contact');
  });

  test('holds an alert back for seconds, not minutes', async () => {
    rig.workersCache = new StillCluster(rig.clock);
    await rig.settle();
    expect(rig.threads()).toEqual([]);
    rig.workersCache = undefined;
    await rig.pass(20 * SECOND);
    expect(rig.threads()).toHaveLength(1);
  });
});
