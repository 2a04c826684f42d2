import { expect, test } from '@jest/globals';
import { CHANNELS, controlsOf, textOf, USERS } from '../../sandbox/slack/index.js';
import { until } from '../../sandbox/wait.js';
import { scenarios } from '../support/fixtures.js';
import { Lab, SlackThread } from '../support/lab.js';
import { describeWithServers } from '../support/servers.js';

const ELSEWHERE = scenarios['ingress-selector'].describe!.replace(
  'Environment:  <none>',
  'Environment:\n      PASSWORD:  hunter2',
);

describeWithServers('pasted output in Slack', (servers) => {
  const lab = new Lab(servers);

  test('the shortcut answers in the thread, with no Approve button, and the secret goes nowhere', async () => {
    const bot = await lab.start();
    const pasted = await lab.slack.say(`Help!\n\`\`\`${ELSEWHERE}\`\`\``);
    await (await lab.slack.shortcut('explain_message', pasted)).redeliver();
    const thread = new SlackThread(lab.slack, pasted);
    await thread.says('kubectl label node NODE app=ingress');
    expect(thread.replies.flatMap(controlsOf).map(({ action_id }) => action_id)).toEqual([
      'details_open',
      'language_zh-CN',
    ]);
    await thread.click('language');
    await thread.says('处于 Pending');

    const stored = lab.redis.everythingWritten();
    expect(stored).toContain('nginx-ingress-controller');
    expect([stored, bot.output(), JSON.stringify(lab.slack.calls)].filter((text) => text.includes('hunter2'))).toEqual(
      [],
    );
  });

  test('the form answers in the channel, and offers the live diagnosis of a pod that the bot can see', async () => {
    await lab.given('hidden-blockers');
    await lab.start();
    const who = { user: USERS.chinese };
    await lab.slack.command('paste', who);
    expect(textOf(await until(() => lab.slack.openView(who.user)))).toContain('事件');
    await lab.slack.submit({ paste: await lab.cluster.kubectl('describe', 'pods') }, who);
    const thread = await lab.threadAt(CHANNELS.ops, 0);
    expect(thread.buttons('approve')).toEqual([]);
    const headline = JSON.stringify(thread.head.blocks![0].text);
    expect(JSON.stringify(thread.replies[0].blocks)).not.toContain(headline);
    await thread.click('explain');
    await thread.says('解除 `worker-1` 的不可调度标记');
  });

  test('output typed straight after the command or a mention is a paste too', async () => {
    await lab.start();
    await (await lab.ask('paste 0/3 nodes are available: 3 Insufficient memory.')).headSays('too little memory');
    const { message } = await lab.slack.mention(ELSEWHERE);
    await new SlackThread(lab.slack, message).says('app=ingress');
    expect(lab.redis.everythingWritten()).not.toContain('hunter2');
  });

  test('a snippet on a mention is read, and the reply says what of a file was not', async () => {
    await lab.start();
    const preview = 'Warning  FailedScheduling  2m  default-scheduler  0/3 nodes are available: 3 Insufficient memory.';
    const mentionWith = (file: object) => lab.slack.mention('why?', { files: [{ id: 'F1', ...file }] });
    await new SlackThread(lab.slack, (await mentionWith({ preview })).message).says('too little memory');
    expect(lab.slack.privateMessages()).toEqual([]);
    const told = () => lab.slack.privateMessages().map(textOf).join();
    await mentionWith({ preview, preview_is_truncated: true });
    await until(() => told().includes('only the beginning'));
    await mentionWith({});
    await until(() => told().includes('did not read the attached file'));
  });

  test('the answer is private where the bot cannot post, or has nothing to explain', async () => {
    await lab.start();
    const explain = async (text: string, channel: string) =>
      textOf(
        await lab.whisperAfter(async () =>
          lab.slack.shortcut('explain_message', await lab.slack.say(text, { channel })),
        ),
      );
    expect(await explain(ELSEWHERE, CHANNELS.closed)).toContain('app=ingress');
    expect(await explain('Lunch?', CHANNELS.ops)).toContain('Paste the output of');
  });
});
