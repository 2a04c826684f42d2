import { describe, expect, test } from '@jest/globals';
import { metricShapes } from '../../sandbox/release/metrics.js';
import { node } from '../../sandbox/release/objects.js';
import { type DeliveryRecording, deliveryReleases, readJson, readKeys } from '../../sandbox/release/recording.js';
import { restoreDeliveries } from '../../sandbox/release/restore.js';
import { type DeliveryStage, startDeliveryStage } from '../../sandbox/release/stage.js';
import { CHANNELS, textOf, USERS } from '../../sandbox/slack/index.js';
import { describeWithServers } from '../support/servers.js';
import { afterEdits, botWrites, CHINESE, isScheduled, podOf, prose, soon, Upgrade } from '../support/upgrade.js';

// These tests see only what Slack, the cluster, the forge and the runbook see, so they hold for any stored format.
describeWithServers('an upgrade with pull requests, runbook calls and forecasts', (servers) => {
  describe.each(deliveryReleases())('from %s', (release) => {
    const recorded = readJson<DeliveryRecording>(release, 'deliveries.json');
    let stage: DeliveryStage;
    const up: Upgrade<DeliveryRecording> = new Upgrade(async () => {
      const keys = readKeys(release);
      stage = await startDeliveryStage(servers, keys);
      up.playOn([stage], () => stage.stop());
      up.old = await restoreDeliveries(stage, recorded, keys);
      await stage.startBot();
      await afterEdits(async () => expect((await up.jobs()).filter((job) => !job.includes(' delayed '))).toEqual([]));
    });
    const pulls = (name: string) => stage.gitea.pullRequests(`acme/${name}`);
    const calls = (pool: string) => stage.runbook.requests.filter(({ addNodes }) => addNodes[0].pool === pool);
    const news = (name: string) => up.newReplies(name).map(textOf).join('\n');
    const whispered = async (command: string, channel: string = CHANNELS.ops) =>
      textOf(await up.whisperAfter(USERS.member, () => up.slack.command(command, { user: USERS.member, channel })));
    const mention = (name: string, text: string) => up.slack.mention(text, { threadTs: up.old.index.threads[name].ts });

    /** One pull request, from one branch, that mends the typo and nothing else, and which the thread names. */
    async function hasItsPullRequest(name: string) {
      await afterEdits(() => expect(up.thread(name).text).toContain(`acme/${name}#1`));
      const [all, branches] = await Promise.all([pulls(name), stage.gitea.api('GET', `/repos/acme/${name}/branches`)]);
      expect(all).toMatchObject([{ state: 'open' }]);
      expect(branches).toHaveLength(2);
      const [before, after] = await Promise.all(
        ['main', all[0].branch].map(async (at) =>
          JSON.stringify((await stage.gitea.filesAt(`acme/${name}`, at)).files),
        ),
      );
      expect(after).toBe(before.replace('sdd', 'ssd'));
    }

    /** The reply about the pull request says so, and the bot itself has written nothing to the workload. */
    async function isFollowedToRunning(name: string) {
      await isScheduled(stage, name);
      await afterEdits(() => {
        const told = up.thread(name).replies.findLast((reply) => textOf(reply).includes(`acme/${name}#1`))!;
        expect(textOf(told)).toMatch(/Running/);
      });
      expect(await botWrites(stage, name)).toBe(0);
    }

    test.each(['pull-clicked', 'pull-asked', 'pull-cut-short'])('"%s" ends with one pull request', hasItsPullRequest);

    test('the old button opens a pull request, which the metrics count', async () => {
      expect(await pulls('pull-offered')).toEqual([]);
      await up.click('pull-offered', 'pull-request');
      await hasItsPullRequest('pull-offered');
      const served = await metricShapes(stage.bots[0].url);
      for (const name of ['unpend_proofs_total', 'unpend_pull_requests_total']) {
        const { type, labels, values } = up.old.metrics[name];
        expect(served[name]).toMatchObject({ type, labels: expect.arrayContaining(labels) });
        expect(served[name].values).toEqual(
          expect.arrayContaining(values!.filter((one) => !/merged|closed/.test(one))),
        );
      }
    });

    test('a proof that was waiting gives its thread a button', async () => {
      expect(up.oldReply('pull-unproven', 'pull-request')).toBeUndefined();
      await afterEdits(() => expect(up.thread('pull-unproven').buttons('pull-request')).toHaveLength(1));
    });

    test('an open pull request is listed, and followed through its merge', async () => {
      await up.slack.openHome();
      await soon(() => expect(textOf(up.slack.home()!)).toContain('acme/pull-open#1'));
      await stage.gitea.merge('acme/pull-open', 1);
      await stage.gitOps.reconcile();
      await isFollowedToRunning('pull-open');
      expect(await pulls('pull-open')).toHaveLength(1);
    }, 120_000);

    test('a merged pull request is followed through its sync', async () => {
      expect(up.thread('pull-merged').text).not.toMatch(/Running/);
      await stage.gitOps.sync('pull-merged');
      await isFollowedToRunning('pull-merged');
    }, 120_000);

    test('a closed pull request stays closed until Check again offers it anew', async () => {
      expect(up.thread('pull-closed').buttons('pull-request')).toEqual([]);
      await up.click('pull-closed', 'recheck');
      await soon(() => expect(up.thread('pull-closed').buttons('pull-request')).toHaveLength(1));
      expect(await pulls('pull-closed')).toMatchObject([{ state: 'closed' }]);
    });

    test('the history has the old pull requests and runbook calls', async () => {
      const text = await up.history('history');
      for (const word of ['acme/pull-merged#1', 'acme/pull-closed#1', 'grow', 'nodes-joined', 'nodes-awaited'])
        expect(text).toContain(word);
    });

    test.each(['nodes-offered', 'nodes-clicked'])(
      '"%s" calls the runbook once, and the pod gets its node',
      async (name) => {
        if (name === 'nodes-offered') await up.click(name, 'runbook');
        await soon(async () => expect((await podOf(stage, name)).spec?.nodeName).toContain(`${name}-`));
        await soon(() => expect(news(name)).toMatch(/joined/));
        expect(calls(name)).toMatchObject([{ addNodes: [{ count: 1 }], approvedBy: [USERS.approver] }]);
      },
    );

    test.each(['nodes-in-flight', 'nodes-awaited'])('"%s" is not sent again, and its node is told of', async (name) => {
      if (name === 'nodes-awaited') {
        await up.click('nodes-awaited-again', 'runbook');
        await soon(() => expect(news('nodes-awaited-again')).toContain(USERS.approver));
      }
      await soon(() => expect(up.thread(name).text).toContain(USERS.approver));
      expect(up.thread(name).text).not.toMatch(/has joined/);
      await stage.cluster.create([node(`${name}-new`, {}, { pool: name })]);
      await isScheduled(stage, name, `${name}-new`);
      await afterEdits(() => expect(up.thread(name).text).toMatch(/has joined/));
      expect(calls(name)).toEqual([]);
    });

    test('a call that is done stays in its thread, and is not repeated', async () => {
      await up.click('nodes-joined', 'language_zh-CN');
      await soon(() => expect(prose(up.thread('nodes-joined').replies.at(-1)!)).toMatch(CHINESE));
      expect(textOf(up.thread('nodes-joined').replies.at(-1)!)).toMatch(
        new RegExp(`(?=[^]*grow)[^]*${USERS.approver}`),
      );
      expect(calls('nodes-joined')).toEqual([]);
    });

    test.each([
      ['forecast', '7'],
      ['manifest', 'giant'],
      ['drain', 'nodes-offered'],
      ['capacity', 'nodes-awaited'],
      ['follow-up', 'example.com/hold'],
    ])('the page "%s" switches to Chinese, and keeps its facts', async (name, fact) => {
      const page = up.old.slack.messages.findLast(({ threadTs }) => threadTs === up.old.index.threads[name].ts)!;
      const present = () => up.thread(name).replies.find(({ ts }) => ts === page.ts)!;
      expect(prose(present())).not.toMatch(CHINESE);
      await up.slack.click(page, 'language_zh-CN');
      await soon(() => expect(prose(present())).toMatch(CHINESE));
      expect(textOf(up.thread(name).head) + textOf(present())).toContain(fact);
    });

    test('a question in an old thread is about that thread', async () => {
      await mention('follow-up', 'how do I fix it?');
      await soon(() => expect(news('follow-up')).toContain('example.com/hold'));
    });

    test('more output in the thread of an old paste is read with that paste', async () => {
      await mention(
        'paste',
        '```\nNAME          STATUS    VOLUME   CAPACITY   ACCESS MODES   STORAGECLASS   AGE\nledger-data   Pending                                      glacial        5m\n```',
      );
      await soon(() => expect(news('paste')).toMatch(/ledger-6d4/));
    });

    test.each([
      ['queued-manifest', /giant[^]*9 CPUs/],
      ['queued-drain', /nodes-offered/],
      ['queued-claims', /ledger-6d4/],
    ])('answers what was waiting in "%s"', (name, answer) => {
      expect(up.newReplies(name, up.unasked).map(textOf)).toEqual([expect.stringMatching(answer)]);
    });

    test('lists the past alert', async () => {
      expect(await whispered('incidents')).toContain('bygone');
    });

    test('posts the summary that is due once, in its language, and keeps the day of the other', async () => {
      await soon(() => expect(up.newHeads(CHANNELS.team).map(textOf)).toEqual([expect.stringContaining('bygone')]));
      expect(prose(up.newHeads(CHANNELS.team)[0])).toMatch(CHINESE);
      const dayIn = (text: string) => Number(/<!date\^(\d+)/.exec(text)![1]) * 1000;
      const promised = up.old.slack.messages.find(
        ({ channel, visibleTo }) => visibleTo && channel === CHANNELS.alerts,
      )!;
      const kept = dayIn(await whispered('incidents weekly on', CHANNELS.alerts));
      const replayedAfter = up.old.index.recordedAt - recorded.index.recordedAt;
      expect(Math.abs(kept - dayIn(textOf(promised)) - replayedAfter)).toBeLessThan(2000);
    });

    test('says nothing else unasked', () => {
      expect([CHANNELS.alerts, CHANNELS.ops].flatMap((channel) => up.newHeads(channel, up.unasked))).toEqual([]);
      const unfinished = /^queued|clicked|asked|cut-short|in-flight/;
      const settled = Object.keys(up.old.index.threads).filter((name) => !unfinished.test(name));
      expect(settled.filter((name) => up.newReplies(name, up.unasked).length > 0)).toEqual([]);
    });
  });
});
