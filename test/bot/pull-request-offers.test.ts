import { expect, test } from '@jest/globals';
import { CHANNELS, directChannelOf, textOf, USERS } from '../../sandbox/slack/index.js';
import { showHome } from '../../src/bot/overview/home.js';
import { auditState } from '../../src/bot/pull-requests/record.js';
import { node, pod } from '../support/objects.js';
import { offer } from '../support/records.js';
import { Rig } from '../support/rig.js';
import { describeWithServers } from '../support/servers.js';

const edit = { pullRequestId: 'pull', repository: { name: 'acme/platform' }, base: 'main', path: 'quota.yaml' };
const inGit = (fields = {}) =>
  offer({ delivery: 'pull-request', state: undefined, remedy: 'toleration', edit, ...fields });

describeWithServers('an offer of a pull request', (servers) => {
  const rig = new Rig(servers);
  const lastPrivate = () => rig.slack.privateMessages().at(-1)!;

  test.each([
    [['default'], true],
    [['platform'], false],
    [undefined, false],
  ])('with its source in %j names its repository to those who see only its workload: %s', async (source, isNamed) => {
    rig.start(
      `{channels: {${CHANNELS.team}: {namespaces: [default]}}, fixes: {namespaceApprovers: {default: [${USERS.member}]}}}`,
    );
    rig.bot.metrics.pullRequests = { inc() {} };
    const at = rig.clock.now();
    const pull: any = {
      id: 'pull',
      offer: inGit({ sourceNamespaces: source }),
      asked: { by: USERS.approver, at, clickId: 'click' },
      threads: [],
      state: 'open',
      number: 7,
      url: 'https://git.example.com/acme/platform/pull/7',
      since: at,
    };
    await rig.bot.store.setPullRequest(pull);
    await auditState(rig.bot, pull, at);
    const namesIt = (view: object) => JSON.stringify(view).includes('acme/platform');

    await rig.ask('history', CHANNELS.team);
    await showHome(rig.bot, { user: USERS.member, channel: directChannelOf(USERS.member) });
    expect([namesIt(lastPrivate()), namesIt(rig.slack.home(USERS.member)!)]).toEqual([isNamed, isNamed]);
    expect(textOf(lastPrivate())).toContain(isNamed ? '`acme/platform#7` was opened.' : 'The pull request was opened.');

    await showHome(rig.bot, { user: USERS.approver, channel: directChannelOf(USERS.approver) });
    expect(namesIt(rig.slack.home(USERS.approver)!)).toBe(true);
  });

  test.each(['approve', 'reject', 'undo'])(
    "is not reached by a fix's %s button that carries its id",
    async (action) => {
      rig.cluster.put(node('a', { cordoned: true }), pod('api'));
      const thread = await rig.ask('api');
      const { value: id } = thread.buttons('approve')[0];
      const stored = { ...(await rig.bot.store.offers.get(id)), delivery: 'pull-request' };
      await rig.bot.store.offers.set(id, stored);
      await rig.click(
        JSON.parse(JSON.stringify(thread.detail).replace('"action_id":"approve"', `"action_id":"${action}"`)),
        action,
      );
      expect([rig.cluster.writes, await rig.bot.store.readAudit()]).toEqual([[], []]);
      expect(textOf(lastPrivate())).toContain('This offer is gone: it has expired');
    },
  );
});
