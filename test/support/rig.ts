import { afterAll, afterEach, beforeAll, beforeEach, expect, jest } from '@jest/globals';
import { Redis } from 'ioredis';
import { pino } from 'pino';
import { startRedis } from '../../sandbox/redis.js';
import type { Servers } from '../../sandbox/servers.js';
import {
  CHANNELS,
  controlsOf,
  startSlack,
  TEAM,
  USERS,
  type LocalSlack,
  type Message,
} from '../../sandbox/slack/index.js';
import { jobRunner } from '../../src/app/run-job.js';
import { Sweeper } from '../../src/bot/alerts/sweep.js';
import { Fleet } from '../../src/bot/fleet/fleet.js';
import { FleetClient } from '../../src/bot/fleet/fleet-client.js';
import { Quarantine, type Marker } from '../../src/bot/quarantine.js';
import { newId } from '../../src/common/ids.js';
import { TIMINGS } from '../../src/common/timings.js';
import { rulesOf } from '../../src/config/load-rules.js';
import { parseSettingsFile } from '../../src/config/settings-file.js';
import { readSettings } from '../../src/config/settings.js';
import { EventLoopGate } from '../../src/queue/event-loop-gate.js';
import type { Job } from '../../src/queue/job.js';
import { SlackApi } from '../../src/slack/api.js';
import { webClient } from '../../src/slack/client.js';
import { boltLogger } from '../../src/slack/logger.js';
import { FleetStore } from '../../src/store/fleet-store.js';
import { prefixFor, Store } from '../../src/store/store.js';
import { SlackThread } from './lab.js';
import { DAY, SECOND } from './records.js';
import { StillCluster } from './still-cluster.js';

const ignored = { inc() {}, set() {}, reset() {}, observe() {} };

/** The bot's sweeps and jobs in this process, on Redis and the Slack stand-in, with a clock that a test moves. */
export class Rig {
  cluster!: StillCluster;
  slack!: LocalSlack;
  bot: any;
  /** The cache of the replica that takes the jobs, if that is not the one that sweeps. */
  workersCache?: StillCluster;
  sweepAgeSeconds!: () => number;
  private redis!: Redis;
  private sweeper!: Sweeper;
  private jobs: { job: Job; dueAt: number }[] = [];
  private now = 0;
  readonly clock = { now: () => this.now, clusterNow: () => this.now };

  constructor(servers: Servers) {
    let server: Awaited<ReturnType<typeof startRedis>>;
    beforeAll(async () => {
      [server, this.slack] = await Promise.all([startRedis(servers), startSlack()]);
      this.redis = new Redis(server.url);
    });
    beforeEach(async () => {
      await this.redis.flushall();
      this.slack.reset();
      // The Slack stand-in keeps real time, and no message may seem older than the moment that it was sent.
      this.now = Math.floor(Date.now() / SECOND) * SECOND - 30 * DAY;
      this.jobs = [];
      this.workersCache = undefined;
      this.cluster = new StillCluster(this.clock);
      this.start();
    });
    afterEach(() => {
      jest.restoreAllMocks();
      expect(this.slack.rejections.filter(({ error }) => !error.endsWith('_not_found'))).toEqual([]);
    });
    afterAll(async () => {
      this.redis?.disconnect();
      await Promise.all([server?.stop(), this.slack?.stop()]);
    });
  }

  /** Starts the bot afresh, on what Redis holds. Pods are alerted after a minute. */
  start(settings = '', marker?: Marker) {
    const { env } = this.slack;
    const given = { UNPEND_ALERT_CHANNEL: CHANNELS.alerts, UNPEND_ALERT_AFTER: '1m', UNPEND_APPROVERS: USERS.approver };
    const log = pino({ level: 'silent' });
    const unpaced: any = { waitFor: async () => 0, pause: async () => {} };
    const web = webClient(env.SLACK_BOT_TOKEN, env.SLACK_API_URL, boltLogger(log));
    const rules = rulesOf(readSettings({ ...env, ...given }), parseSettingsFile(settings), 'lab');
    this.bot = {
      rules,
      fleet: new Fleet(new FleetStore(this.redis, 'app'), () => this.bot, rules),
      fleetClient: new FleetClient(undefined as any, () => this.bot),
      clock: this.clock,
      timings: TIMINGS,
      live: this.cluster,
      kube: this.cluster,
      store: new Store(this.redis, prefixFor('lab')),
      slack: new SlackApi(web, { team_id: TEAM.id }, unpaced, this.clock, () => {}),
      queues: { add: async (job: Job) => this.add(job), stateOf: async () => 'unknown' },
      eventLoop: new EventLoopGate(),
      quarantine: new Quarantine(() => this.bot, this.clock, marker),
      metrics: {
        setAside: ignored,
        stuckPods: ignored,
        fixes: ignored,
        answerSeconds: ignored,
        watchSweep: (age: () => number) => (this.sweepAgeSeconds = age),
      },
      log,
    };
    this.sweeper = new Sweeper(this.bot);
  }

  /** Moves the clock in even steps, with a sweep and the jobs that are due after each. */
  async pass(ms: number, steps = 8) {
    for (let step = 0; step < steps; step++) {
      this.now += Math.round(ms / steps);
      await this.sweeper['sweep']();
      await this.work();
    }
  }

  /** Long enough for a new pod's alert, and for any edit that was held back. */
  settle() {
    return this.pass(120 * SECOND);
  }

  threads(channel: string = CHANNELS.alerts) {
    return this.slack.messages(channel).map((head) => new SlackThread(this.slack, head));
  }

  async ask(text: string, channel: string = CHANNELS.ops) {
    await this.request({ type: 'command', text }, USERS.approver, channel);
    return this.threads(channel).at(-1)!;
  }

  /** On a thread as it is, or on an earlier copy of a message. */
  click(on: SlackThread | Message, prefix: string, { user = USERS.approver as string, option = '' } = {}) {
    const messages = on instanceof SlackThread ? on.replies : [on];
    const control: any = messages.flatMap(controlsOf).find(({ action_id }) => action_id.startsWith(prefix));
    const value = control.value ?? control.options.find(({ label }: any) => label === option).value;
    return this.request({ type: 'click', action: control.action_id, value }, user, messages[0].channel);
  }

  /** How many changes Redis has made to its data. */
  async redisWrites() {
    return Number(/rdb_changes_since_last_save:(\d+)/.exec(await this.redis.info('persistence'))![1]);
  }

  private request(what: object, user: string, channel: string) {
    this.add({ ...what, id: newId(), at: ++this.now, from: { user, channel, team: TEAM.id } } as Job);
    return this.work();
  }

  private add(job: Job, dueAt = this.now) {
    if (!this.jobs.some((other) => JSON.stringify(other.job) === JSON.stringify(job))) this.jobs.push({ job, dueAt });
  }

  /** As the queues do, but a job that fails is tried only once. A mistake in the bot fails the test. */
  private async work() {
    const { run, onGiveUp } = jobRunner({ ...this.bot, live: this.workersCache ?? this.cluster });
    for (let at; (at = this.jobs.findIndex(({ dueAt }) => dueAt <= this.now)) >= 0;) {
      const [{ job }] = this.jobs.splice(at, 1);
      const outcome = await run(job).catch((error: Error) => {
        if (!('code' in error && String(error.code).startsWith('slack_'))) throw error;
        return onGiveUp(job);
      });
      if (outcome) this.add(job, this.now + outcome.laterMs);
    }
  }
}
