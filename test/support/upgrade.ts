import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import { readRecording, type Recording } from '../../sandbox/release/recording.js';
import { restore } from '../../sandbox/release/restore.js';
import { type Stage, startStage } from '../../sandbox/release/stage.js';
import type { Servers } from '../../sandbox/servers.js';
import { controlsOf, type Message, USERS } from '../../sandbox/slack/index.js';
import { eventually } from '../../sandbox/wait.js';
import { SlackThread } from './lab.js';

/** Shorter than a test's own limit, and long enough for a dead worker's lock to lapse. */
export const soon = (check: () => unknown) => eventually(check, { timeoutMs: 25_000 });

export const hasControl = (message: Message, action: string) =>
  controlsOf(message).some(({ action_id }) => action_id.startsWith(action));

/** Today's bot on what a release left behind. A file's tests share it, each with threads of its own. */
export class Upgrade {
  stage!: Stage;
  /** As the release left it, whatever today's bot has edited since. */
  old!: Recording;

  constructor(servers: Servers, release: string) {
    beforeAll(async () => {
      this.stage = await startStage(servers);
      this.old = await restore(this.stage, readRecording(release));
      await this.stage.startBot();
    });
    let seenLog = 0;
    let seenRejections = 0;
    afterEach(() => {
      const log = this.stage.bots.map((bot) => bot.output()).join('');
      const troubles = log.slice(seenLog).match(/.*("level":[56]0|sweep failed|TypeError|needs a value).*/g) ?? [];
      const rejections = this.slack.rejections.slice(seenRejections);
      [seenLog, seenRejections] = [log.length, this.slack.rejections.length];
      expect([...troubles, ...rejections]).toEqual([]);
    });
    afterAll(() => this.stage?.stop());
  }

  get slack() {
    return this.stage.slack;
  }

  thread(name: string) {
    const { ts } = this.old.index.threads[name];
    return new SlackThread(
      this.slack,
      this.old.slack.messages.find((message) => message.ts === ts)!,
    );
  }

  /** The replies that today's bot has added. */
  newReplies(name: string) {
    return this.thread(name).replies.filter((reply) => this.isNew(reply));
  }

  isNew({ ts }: Message) {
    return !this.old.slack.messages.some((message) => message.ts === ts);
  }

  oldReply(name: string, action: string) {
    const { ts } = this.old.index.threads[name];
    return this.old.slack.messages.find((message) => message.threadTs === ts && hasControl(message, action))!;
  }

  /** Clicks the recorded copy, as someone whose client has seen no edit would. */
  click(name: string, action: string, options: { user?: string; option?: string } = {}) {
    return this.slack.click(this.oldReply(name, action), action, { user: USERS.approver, ...options });
  }

  async taintsOf(node: string) {
    return ((await this.stage.cluster.node(node)).spec?.taints ?? []).map(({ key, effect }) => `${key}:${effect}`);
  }

  async podOf(workload: string) {
    return (await this.stage.cluster.pods()).find(({ metadata }) => metadata?.labels?.app === workload)!;
  }

  async botWrites(node: string) {
    return (await this.stage.cluster.writesTo(node)).filter(({ userAgent }) => userAgent === 'unpend').length;
  }
}
