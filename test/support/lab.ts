import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import { Redis } from 'ioredis';
import type { ControlPlane } from '../../sandbox/cluster/control-plane.js';
import { startKubelet } from '../../sandbox/cluster/kubelet.js';
import { createTempFolder } from '../../sandbox/processes.js';
import { startRedis } from '../../sandbox/redis.js';
import { scenario } from '../../sandbox/scenarios.js';
import type { Servers } from '../../sandbox/servers.js';
import {
  CHANNELS,
  controlsOf,
  type LocalSlack,
  type Message,
  startSlack,
  textOf,
  USERS,
} from '../../sandbox/slack/index.js';
import { settled } from '../../sandbox/test-bot/settled.js';
import { startTestBot, type TestBot, type TestBotOptions } from '../../sandbox/test-bot/start.js';
import { eventually, until } from '../../sandbox/wait.js';
import { startApiProxy } from '../../sandbox/cluster/api-proxy.js';
import { sharedControlPlane } from './shared-plane.js';

type Who = { user?: string; channel?: string };

const ALERT_AFTER_MS = 1000;
export const ALERTING = { UNPEND_ALERT_CHANNEL: CHANNELS.alerts, UNPEND_ALERT_AFTER: `${ALERT_AFTER_MS / 1000}s` };

/** A script, so that no write of the bot's comes between reading a record and storing it. */
const AGE_THREADS = `
  local function earlier(name, time) return name .. string.format('%.0f', time - 3600000) end
  for _, key in ipairs(redis.call('keys', 'unpend:*:thread:*')) do
    local prefix, id = key:match('^(.-):thread:(.*)$')
    local json = redis.call('get', key)
    if json:find('"channel":"' .. ARGV[1] .. '"', 1, true) then
      redis.call('set', key, (json:gsub('(tedAt":)(%d+)', earlier)), 'KEEPTTL')
      redis.call('hdel', prefix .. ':next-looks', id)
    end
  end`;

/** A control plane that the worker's files share; a fresh Redis, Slack stand-in and bot, with short timings, for each test. */
export class Lab {
  cluster!: ControlPlane;
  slack!: LocalSlack;
  redis!: Awaited<ReturnType<typeof startRedis>>;
  bots: TestBot[] = [];
  /** A test's own, in place of the short ones. */
  private timings: TestBotOptions['timings'];
  private readonly exited = new WeakSet<TestBot>();
  env: Record<string, string> = {};
  private mayBeRejected = false;
  private mayLogErrors = false;
  private transport = 'socket';
  private cleanUps: (() => Promise<unknown>)[] = [];

  constructor(private readonly servers: Servers) {
    let kubelet: ReturnType<typeof startKubelet>;
    beforeAll(async () => {
      this.cluster = await sharedControlPlane(servers);
      kubelet = startKubelet(this.cluster);
    });
    afterEach(async () => {
      const output = this.mayLogErrors ? '' : this.bots.map((bot) => bot.output()).join('');
      const rejections = this.mayBeRejected ? [] : (this.slack?.rejections ?? []);
      this.mayBeRejected = this.mayLogErrors = false;
      await Promise.all(this.bots.splice(0).map((bot) => bot.kill()));
      for (const cleanUp of this.cleanUps.splice(0).reverse()) await cleanUp();
      await this.cluster.reset();
      expect(rejections).toEqual([]);
      expect(
        output.match(/.*(xoxb-|xapp-|Unhandled rejection|diagnosis failed|TypeError|needs a value).*/g),
      ).toBeNull();
    });
    afterAll(async () => {
      await kubelet?.stop();
      await this.cluster?.stop();
    });
  }

  /** Any call that Slack rejects fails a test, unless the test provokes it. */
  expectRejections() {
    this.mayBeRejected = true;
  }

  expectErrorsInLog() {
    this.mayLogErrors = true;
  }

  onCleanUp(cleanUp: () => Promise<unknown>) {
    this.cleanUps.push(cleanUp);
  }

  /** Creates a scenario or objects, and waits until the scheduler has answered for `pods` of them. */
  async given(what: string | object[], pods = 1) {
    await this.cluster.create(typeof what === 'string' ? scenario(what) : (what as any));
    await until(
      async () => {
        const all = await this.cluster.pods();
        return all.length >= pods && all.every((pod) => pod.spec?.nodeName || pod.status?.conditions?.length);
      },
      { intervalMs: 50 + pods, timeoutMs: 30_000 + 100 * pods },
    );
  }

  async start(
    env: Record<string, string> = {},
    { transport = 'socket', settings = '', replicas = 1, timings = {} } = {},
  ) {
    this.timings = timings;
    this.transport = transport;
    this.slack = await startSlack({ transport: transport as 'socket' | 'http' });
    this.redis = await startRedis(this.servers);
    const folder = createTempFolder('settings');
    const { slack, redis } = this;
    this.onCleanUp(() => Promise.all([slack.stop(), redis.stop(), folder.remove()]));
    writeFileSync(join(folder.path, 'unpend.yaml'), settings);
    this.env = {
      ...slack.env,
      KUBECONFIG: this.cluster.kubeconfig,
      REDIS_URL: redis.url,
      UNPEND_APPROVERS: USERS.approver,
      UNPEND_CONFIG: join(folder.path, 'unpend.yaml'),
      ...env,
    };
    return (await Promise.all(Array.from({ length: replicas }, () => this.addBot())))[0];
  }

  /** Starts a bot for this cluster on another lab's Slack and Redis. It has no settings file unless `env` names one. */
  join(other: Lab, env: Record<string, string>) {
    this.timings = other.timings;
    this.env = { ...other.env, KUBECONFIG: this.cluster.kubeconfig, UNPEND_CONFIG: '', ...env };
    return this.addBot();
  }

  /** Give its `kubeconfig` to the bot. */
  async proxy() {
    const proxy = await startApiProxy(this.cluster);
    this.onCleanUp(proxy.stop);
    return proxy;
  }

  /** Another replica, or the same bot again after a stop. */
  async addBot(env = this.env, options: TestBotOptions = {}) {
    const bot = await startTestBot(env, { timings: this.timings, ...options });
    this.bots.push(bot);
    void bot.exited.then(() => this.exited.add(bot));
    if (this.transport === 'http') void bot.exited.then(this.slack.addEndpoint(bot.url));
    return bot;
  }

  /** Asks, and waits for the new channel message and its explanation. */
  async ask(text: string, who: Who = {}) {
    const channel = who.channel ?? CHANNELS.ops;
    const before = this.slack.messages(channel).length;
    await this.slack.command(text, who);
    return this.threadAt(channel, before);
  }

  async threadAt(channel: string, index: number, timeoutMs = 30_000) {
    const head = await until(() => this.slack.messages(channel)[index], {
      timeoutMs,
      what: `message ${index} in ${channel}`,
    });
    // A message that has buttons of its own gets no reply.
    await until(() => this.slack.replies(head)[0] ?? controlsOf(head)[0], { what: 'the explanation' });
    return new SlackThread(this.slack, head);
  }

  whisperAfter(action: () => Promise<unknown>) {
    return this.slack.privateReplyTo(action);
  }

  async whispered(text: string, who: Who = {}) {
    return textOf(await this.whisperAfter(() => this.slack.command(text, who)));
  }

  /** Waits until every running bot has said all that it will say about the cluster as it is now. */
  async settled({ isCutOff = false } = {}) {
    const thresholdMs = this.env.UNPEND_ALERT_AFTER ? ALERT_AFTER_MS : 0;
    const running = this.bots.filter((bot) => !this.exited.has(bot));
    expect(running).not.toEqual([]);
    await Promise.all(
      running.map((bot) => settled(bot, { cluster: isCutOff ? undefined : this.cluster, thresholdMs })),
    );
  }

  /** Opens a person's Home tab, and returns it once it is published afresh. */
  async homeOf(user: string) {
    const published = () => this.slack.calls.filter(({ method }) => method === 'views.publish').length;
    const before = published();
    await this.slack.openHome({ user });
    await until(() => published() > before, { what: 'the Home tab' });
    return this.slack.home(user)!;
  }

  async nodesOf(prefix: string) {
    return (await this.cluster.pods())
      .filter((pod) => pod.metadata!.name!.startsWith(prefix))
      .map((pod) => pod.spec!.nodeName);
  }

  patchNode(name: string, patch: object) {
    return this.cluster.request('PATCH', `/api/v1/nodes/${name}`, patch);
  }

  /** As if an hour had passed since the bot last touched a channel's threads, or tried to. */
  async ageThreads(channel: string) {
    const redis = new Redis(this.redis.url);
    await redis.eval(AGE_THREADS, 0, channel).finally(() => redis.disconnect());
  }

  async botWrites(node: string) {
    return (await this.cluster.writesTo(node)).filter(({ userAgent }) => userAgent === 'unpend').length;
  }
}

/** A live view of one thread in the stand-in. */
export class SlackThread {
  private readonly firstReplies: Message[];

  constructor(
    private readonly slack: LocalSlack,
    private readonly first: Message,
  ) {
    this.firstReplies = this.replies;
  }

  get head() {
    return this.slack.messages(this.first.channel).find(({ ts }) => ts === this.first.ts)!;
  }

  get replies() {
    return this.slack.replies(this.first);
  }

  get detail() {
    return this.replies[0];
  }

  get text() {
    return this.replies.map(textOf).join('\n');
  }

  buttons(prefix: string) {
    return this.replies.flatMap(controlsOf).filter(({ action_id }) => action_id.startsWith(prefix));
  }

  /**
   * Waits for the button and clicks it. Once the cluster is out of reach, a refresh may take the button away at any
   * moment, so then the reply is clicked as it was first seen.
   */
  async click(prefix: string, options: { user?: string; index?: number; option?: string } = {}) {
    const hasIt = (message: Message) =>
      controlsOf(message).filter(({ action_id }) => action_id.startsWith(prefix)).length > (options.index ?? 0);
    const isCutOff = () => this.head && textOf(this.head).includes('lost contact with the cluster');
    const shown = () =>
      [...this.replies, this.head ?? this.first].find(hasIt) ?? (isCutOff() && this.firstReplies.find(hasIt));
    return this.slack.click(await until(shown, { what: `a ${prefix} button` }), prefix, options);
  }

  /** Opens Details, and waits for it. */
  async expand() {
    await this.click('details_open');
    await until(() => this.buttons('details_close').length > 0);
  }

  says(expected: string | RegExp, timeoutMs = 30_000) {
    return eventually(() => expect(this.text).toMatch(expected), { timeoutMs });
  }

  headSays(expected: string | RegExp, timeoutMs = 30_000) {
    return eventually(() => expect(textOf(this.head)).toMatch(expected), { timeoutMs });
  }
}
