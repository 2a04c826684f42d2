import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import type { Remains } from '../../sandbox/release/recording.js';
import { unfinishedJobsNow } from '../../sandbox/release/redis-dump.js';
import type { Stage } from '../../sandbox/release/stage.js';
import { controlsOf, type Message, textOf, USERS } from '../../sandbox/slack/index.js';
import { eventually } from '../../sandbox/wait.js';
import { SlackThread } from './lab.js';

/** Shorter than a test's own limit, and long enough for a dead worker's lock to lapse. */
export const soon = (check: () => unknown) => eventually(check, { timeoutMs: 25_000 });

/** New wording edits every thread, and the edits over a minute's allowance wait for the next. */
export const afterEdits = (check: () => unknown) => eventually(check, { timeoutMs: 80_000, intervalMs: 250 });

export const CHINESE = /\p{Script=Han}{2}/u;
/** Without the button that switches to Chinese, which is itself in Chinese. */
export const prose = ({ blocks }: Message) => textOf({ blocks }).replace(/(简体)?中文/g, '');

export const hasControl = (message: Message, action: string) =>
  controlsOf(message).some(({ action_id }) => action_id.startsWith(action));

export const taintsOf = async ({ cluster }: Stage, node: string) =>
  ((await cluster.node(node)).spec?.taints ?? []).map(({ key, effect }) => `${key}:${effect}`);

export const podOf = async ({ cluster }: Stage, workload: string) =>
  (await cluster.pods()).find(({ metadata }) => metadata?.labels?.app === workload)!;

export const isScheduled = (stage: Stage, workload: string, node = workload) =>
  soon(async () => expect((await podOf(stage, workload)).spec?.nodeName).toBe(node));

/** To the node or workload of that name. */
export const botWrites = async ({ cluster }: Stage, name: string) =>
  (await cluster.writesTo(name)).filter(({ userAgent }) => userAgent === 'unpend').length;

/**
 * Today's bot on what a release left behind. A file's tests share it, and hold in any order: each acts on threads of its
 * own, and what the bot did unasked is read from `unasked`.
 */
export class Upgrade<Old extends Remains> {
  /** The receiver's first. */
  stages: Stage[] = [];
  /** As the release left it, whatever today's bot has edited since. */
  old!: Old;
  /** Slack's messages once today's bot had taken over, before any test acted. */
  unasked!: Message[];
  private stop?: () => Promise<void>;

  constructor(takeOver: () => Promise<void>) {
    beforeAll(async () => {
      await takeOver();
      this.unasked = this.slack.save().messages;
    }, 240_000);
    const seenLogs = new Map<object, number>();
    let seenRejections = 0;
    afterEach(() => {
      const logs = this.stages
        .flatMap(({ bots }) => bots)
        .map((bot) => {
          const [log, seen] = [bot.output(), seenLogs.get(bot)];
          seenLogs.set(bot, log.length);
          return log.slice(seen);
        });
      const troubles = logs.join('').match(/.*("level":[56]0|sweep failed|TypeError|needs a value).*/g) ?? [];
      const rejections = this.slack.rejections.slice(seenRejections);
      seenRejections = this.slack.rejections.length;
      expect([...troubles, ...rejections]).toEqual([]);
    });
    afterAll(() => this.stop?.());
  }

  playOn(stages: Stage[], stop: () => Promise<void>) {
    [this.stages, this.stop] = [stages, stop];
  }

  get stage() {
    return this.stages[0];
  }

  get slack() {
    return this.stage.slack;
  }

  jobs() {
    return unfinishedJobsNow(this.stage.redis);
  }

  thread(name: string) {
    const { ts } = this.old.index.threads[name];
    return new SlackThread(
      this.slack,
      this.old.slack.messages.find((message) => message.ts === ts)!,
    );
  }

  /** What today's bot has added, of the present messages or of those given. */
  added(messages = this.slack.save().messages) {
    return messages.filter(({ ts }) => !this.old.slack.messages.some((message) => message.ts === ts));
  }

  newReplies(name: string, messages?: Message[]) {
    const { ts } = this.old.index.threads[name];
    return this.added(messages).filter(({ threadTs, visibleTo }) => threadTs === ts && !visibleTo);
  }

  newHeads(channel: string, messages?: Message[]) {
    return this.added(messages).filter((one) => one.channel === channel && !one.threadTs && !one.visibleTo);
  }

  getsUndo(name: string) {
    return soon(() => expect(this.newReplies(name).filter((reply) => hasControl(reply, 'undo'))).toHaveLength(1));
  }

  async whisperAfter(user: string, action: () => Promise<unknown>) {
    const reply = await this.slack.privateReplyTo(action);
    expect(reply.visibleTo).toBe(user);
    return reply;
  }

  oldReply(name: string, action: string) {
    const { ts } = this.old.index.threads[name];
    return this.old.slack.messages.find((message) => message.threadTs === ts && hasControl(message, action))!;
  }

  /** Clicks the recorded copy, as someone whose client has seen no edit would. */
  click(name: string, action: string, options: { user?: string; option?: string } = {}) {
    return this.slack.click(this.oldReply(name, action), action, { user: USERS.approver, ...options });
  }

  /** The stored decisions and writes of every cluster. */
  oldAudit(): any[] {
    return Object.entries<any>(this.old.records)
      .filter(([key]) => key.endsWith(':audit'))
      .flatMap(([, { zset }]) => zset.map(({ member }: any) => member))
      .filter(({ event }) => !event.endsWith('ing'));
  }

  /** The text of all of its pages. */
  async history(command: string) {
    const user = USERS.member;
    const pages = [await this.whisperAfter(user, () => this.slack.command(command, { user }))];
    while (hasControl(pages.at(-1)!, 'history'))
      pages.push(await this.whisperAfter(user, () => this.slack.click(pages.at(-1)!, 'history')));
    return pages.map(textOf).join();
  }

  /** Fails unless the history shows each entry with its target and its time. */
  async expectInHistory(command: string, entries: any[]) {
    const text = await this.history(command);
    const times: string[] = text.match(/(?<=<!date\^)\d+/g) ?? [];
    for (const { at, node, subject } of entries) {
      const time = String(Math.floor(at / 1000));
      expect(text).toContain(node ?? subject.name);
      expect(times).toContain(time);
      times.splice(times.indexOf(time), 1);
    }
  }
}
