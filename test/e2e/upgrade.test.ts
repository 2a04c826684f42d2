import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { KUBELET_ANNOTATION } from '../../sandbox/cluster/kubelet.js';
import { metricShapes } from '../../sandbox/release/metrics.js';
import { CORDONED, namespace, pinnedTo } from '../../sandbox/release/objects.js';
import { pathIn, releases } from '../../sandbox/release/recording.js';
import { dumpRedis, unfinishedJobs } from '../../sandbox/release/redis-dump.js';
import { CHANNELS, controlsOf, type Message, textOf, USERS } from '../../sandbox/slack/index.js';
import { eventually, until } from '../../sandbox/wait.js';
import { describeWithServers } from '../support/servers.js';
import { hasControl, soon, Upgrade } from '../support/upgrade.js';

const CHINESE = /\p{Script=Han}{2}/u;
/** Without the button that switches to Chinese, which is itself in Chinese. */
const prose = ({ blocks }: Message) => textOf({ blocks }).replace(/(简体)?中文/g, '');
const HOLD = 'example.com/hold:NoSchedule';
const ALERTS = ['reminded', 'merged', 'resolved', 'reopened', 'digest'];

// Wording may change between releases, so these tests look at nodes, names, mentions and scripts.
describeWithServers('an upgrade', (servers) => {
  describe.each(releases())('from %s', (release) => {
    const up = new Upgrade(servers, release);
    const isScheduled = (workload: string, node = workload) =>
      soon(async () => expect((await up.podOf(workload)).spec?.nodeName).toBe(node));
    const getsUndo = (name: string) =>
      soon(() => expect(up.newReplies(name).filter((reply) => hasControl(reply, 'undo'))).toHaveLength(1));
    const newMessages = (channel: string) => up.slack.messages(channel).filter((message) => up.isNew(message));
    const newWhispers = (user: string) => up.slack.privateMessages(user).filter((message) => up.isNew(message));

    async function whisperAfter(user: string, action: () => Promise<unknown>) {
      const before = newWhispers(user).length;
      await action();
      return until(() => newWhispers(user)[before], { what: 'a private reply' });
    }

    test('answers the commands, clicks and pastes that were waiting', async () => {
      await soon(() => {
        expect(newWhispers(USERS.secondApprover).map(textOf)).toEqual([expect.stringContaining('/pending paste')]);
        expect(up.newReplies('queued-question').map(textOf).join()).toContain('example.com/hold');
        expect(up.newReplies('queued-paste').map(textOf).join()).toContain('ledger');
        expect(textOf(up.thread('abandoned').head)).toMatch(CHINESE);
      });
    });

    test.each(['default', 'billing'])('shows the old history of %s', async (name) => {
      const audit: any = Object.entries(up.old.records).find(([key]) => key.endsWith(':audit'))![1];
      const entries = audit.zset
        .map(({ member }: any) => member)
        .filter(({ subject, event }: any) => subject.namespace === name && !event.endsWith('ing'));
      const page = textOf(
        await whisperAfter(USERS.member, () => up.slack.command(`history -n ${name}`, { user: USERS.member })),
      );
      const times: string[] = page.match(/(?<=<!date\^)\d+/g) ?? [];
      expect(entries.length).toBeGreaterThan(5);
      for (const { at, node } of entries) {
        expect(page).toContain(node);
        expect(times).toContain(String(Math.floor(at / 1000)));
        times.splice(times.indexOf(String(Math.floor(at / 1000))), 1);
      }
    });

    test('keeps the language of a channel, and alerts in it', async () => {
      await up.stage.cluster.create([namespace('team'), ...pinnedTo(CORDONED, 'newcomer', { namespace: 'team' })]);
      await soon(() => expect(newMessages(CHANNELS.team).map(textOf)).toEqual([expect.stringMatching(CHINESE)]));
    });

    test('applies a fix that was approved and not yet written', async () => {
      await isScheduled('approved');
      await getsUndo('approved');
      expect(await up.botWrites('approved')).toBe(1);
    });

    test('reports a write that was cut short, and does not repeat it', async () => {
      await getsUndo('cut-short');
      expect(await up.botWrites('cut-short')).toBe(0);
    });

    test('tells of a rejection that was cut short', async () => {
      await soon(() =>
        expect(up.newReplies('rejected').map(textOf)).toEqual([expect.stringContaining(USERS.approver)]),
      );
    });

    test('closes a question whose workload was deleted meanwhile', async () => {
      await soon(() => expect(up.thread('deleted').buttons('approve')).toEqual([]));
    });

    test('follows a fix until its pod runs, and then has no job left', async () => {
      const outcome = () => textOf(up.thread('starting').replies.find((reply) => hasControl(reply, 'undo'))!);
      const before = outcome();
      const path = `/api/v1/namespaces/default/pods/${(await up.podOf('starting')).metadata?.name}`;
      await up.stage.cluster.request('PATCH', path, { metadata: { annotations: { [KUBELET_ANNOTATION]: null } } });
      await soon(() => expect(outcome()).not.toBe(before));
      // New wording edits every thread, and the edits over a minute's allowance wait for the next.
      await eventually(async () => expect(unfinishedJobs(await dumpRedis(up.stage.redis))).toEqual([]), {
        timeoutMs: 80_000,
      });
    });

    // By now a newer problem has had its alert and the queues have drained, so a repeat would be there too.
    test('repeats no alert, notice or outcome, and keeps a snooze', () => {
      expect([...newMessages(CHANNELS.alerts), ...newMessages(CHANNELS.ops)]).toEqual([]);
      expect(Object.keys(up.old.index.threads).filter((name) => up.newReplies(name).length > 0)).toEqual([
        'approved',
        'cut-short',
        'rejected',
        'queued-question',
        'queued-paste',
      ]);
      expect(ALERTS.filter((name) => textOf(up.thread(name).head).includes(USERS.approver))).toEqual([
        'reopened',
        'digest',
      ]);
    });

    test('Approve applies a low-risk offer on the word of one cluster approver', async () => {
      await up.click('to-approve', 'approve');
      await isScheduled('to-approve');
      await getsUndo('to-approve');
      expect(await up.taintsOf('to-approve')).toEqual([]);
    });

    test('Approve on one of several nodes labels that node', async () => {
      await up.click('node-buttons', 'approve_1');
      await isScheduled('node-buttons', 'ssd-1');
    });

    test('the menu of nodes labels the chosen one', async () => {
      await up.click('node-menu', 'approve_node', { option: 'disk-4' });
      await isScheduled('node-menu', 'disk-4');
    });

    test('Reject closes the offer', async () => {
      await up.click('to-reject', 'reject', { user: USERS.secondApprover });
      await soon(() => expect(up.newReplies('to-reject').map(textOf).join()).toContain(USERS.secondApprover));
      await whisperAfter(USERS.approver, () => up.click('to-reject', 'approve'));
      expect(await up.taintsOf('to-reject')).toEqual([HOLD]);
    });

    test('Undo puts the taint back', async () => {
      await up.click('applied', 'undo');
      await soon(async () => expect(await up.taintsOf('applied')).toEqual([HOLD]));
    });

    test('Undo and evict needs no second question', async () => {
      await up.click('would-evict', 'undo_evict');
      await soon(async () => expect(await up.taintsOf('would-evict')).toEqual(['example.com/hold:NoExecute']));
    });

    test('a rejection holds until Check again offers the fix anew', async () => {
      expect(up.thread('rejected').buttons('approve')).toEqual([]);
      await up.click('rejected', 'recheck');
      await soon(() => expect(up.thread('rejected').buttons('approve')).toHaveLength(1));
    });

    test.each([...ALERTS, 'undone', 'paste', 'mentioned-paste'])(
      'the thread "%s" switches to Chinese',
      async (name) => {
        expect(prose(up.thread(name).detail)).not.toMatch(CHINESE);
        await up.click(name, 'language_zh-CN');
        await soon(() => expect(prose(up.thread(name).detail)).toMatch(CHINESE));
      },
    );

    test('a Chinese thread switches to English', async () => {
      expect(textOf(up.thread('in-chinese').head)).toMatch(CHINESE);
      await up.click('in-chinese', 'language_en');
      await soon(() => expect(textOf(up.thread('in-chinese').head)).not.toMatch(CHINESE));
    });

    test.each([
      ['snooze_hour', USERS.member, [1]],
      ['snooze_day', USERS.secondApprover, [24]],
      ['snooze_resolved', USERS.chinese, []],
    ])('%s shows who snoozed, and until when', async (action, user, hours) => {
      await up.click('reminded', action, { user });
      await up.thread('reminded').headSays(user);
      const times = textOf(up.thread('reminded').head).match(/(?<=<!date\^)\d+/g) ?? [];
      const hoursAhead = times.map((time) => Math.round((Number(time) - Date.now() / 1000) / 3600));
      expect(hoursAhead.filter((ahead) => ahead > 0)).toEqual(hours);
    });

    test('snooze_off ends a snooze', async () => {
      await up.click('reopened', 'snooze_off');
      await soon(() => expect(textOf(up.thread('reopened').head)).not.toContain(USERS.approver));
    });

    test('Explain answers, from a digest and from a list', async () => {
      await up.click('digest', 'explain_1');
      await soon(() => expect(up.newReplies('digest').map(textOf).join()).toContain('example.com/digested-1'));
      const list = up.old.slack.messages.find((message) => message.visibleTo && hasControl(message, 'explain'))!;
      const row = controlsOf(list).find(({ value }) => value?.endsWith('/abandoned'))!;
      await up.slack.click(list, row.action_id);
      await soon(() => expect(newMessages(CHANNELS.ops).map(textOf)).toEqual([expect.stringMatching('abandoned')]));
    });

    test('the form that was open answers in its channel and language', async () => {
      const paste = readFileSync(pathIn(release, 'given/explain/describe.txt'), 'utf8');
      await up.slack.submit({ paste }, { user: USERS.member });
      const answer = await until(() => newMessages(CHANNELS.ops).find((one) => textOf(one).includes('ledger')));
      expect(textOf(answer)).toMatch(CHINESE);
    });

    test('serves every metric, with its type and labels', async () => {
      // The count of Slack's errors has no label until there has been one.
      up.slack.fail('response_url', { status: 500 });
      await whisperAfter(USERS.member, () => up.slack.command('help', { user: USERS.member }));
      const served = await metricShapes(up.stage.bots[0].url);
      for (const [name, { type, labels }] of Object.entries(up.old.metrics))
        expect({ name, ...served[name] }).toEqual({ name, type, labels: expect.arrayContaining(labels) });
    });

    test('the first of two approvals still counts, and only once', async () => {
      await up.stage.bots[0].stop();
      await up.stage.startBot({ highRiskApprovals: 2 });
      await whisperAfter(USERS.approver, () => up.click('half-approved', 'approve'));
      expect(await up.botWrites('half-approved')).toBe(0);
      await up.click('half-approved', 'approve', { user: USERS.secondApprover });
      await isScheduled('half-approved');
    });
  });
});
