import { CHANNELS, controlsOf, type Message, textOf } from '../slack/index.js';
import { eventually, until } from '../wait.js';
import { settledPods } from './cluster-state.js';
import type { Manifest } from './objects.js';
import type { Recording } from './recording.js';
import { dumpRedis, recordsOf, unfinishedJobsNow } from './redis-dump.js';
import type { Stage } from './stage.js';

/** The little that the recorder needs to know of a stored thread. */
export interface StoredThread {
  id: string;
  phase: string;
  counts: { wanted: number };
  notices: { kind: string }[];
  snooze?: { until?: number };
  posts: { head?: { ts: string } };
}

/** Acts as people and their cluster would, and remembers what it created and which thread is which. */
export class Recorder {
  given: Manifest[] = [];

  /** The recorders of a fleet share their `threads`. */
  constructor(
    readonly stage: Stage,
    readonly threads: Recording['index']['threads'] = {},
  ) {}

  async create(objects: Manifest[]): Promise<void> {
    this.given.push(...objects);
    await this.stage.cluster.create(objects);
    await settledPods(this.stage.cluster, objects);
  }

  async deleteWorkload(name: string): Promise<void> {
    const workload = this.given.find(({ kind, metadata }) => kind === 'Deployment' && metadata?.name === name)!;
    this.given = this.given.filter((object) => object !== workload);
    const path = `/apis/apps/v1/namespaces/${workload.metadata?.namespace}/deployments/${name}`;
    await this.stage.cluster.request('DELETE', path);
  }

  async editNode(name: string, spec: object): Promise<void> {
    await this.stage.cluster.request('PATCH', `/api/v1/nodes/${name}`, { spec });
  }

  /** Waits for a channel message that has no name yet, and for its first reply. */
  async nameThread(name: string, channel: string = CHANNELS.ops, holding = ''): Promise<void> {
    const { slack } = this.stage;
    const isNew = (head: Message): boolean =>
      textOf(head).includes(holding) && !Object.values(this.threads).some(({ ts }) => ts === head.ts);
    const head = await until(() => slack.messages(channel).find(isNew), { what: `the thread ${name}` });
    await until(() => slack.replies(head)[0], { what: `the reply in ${name}` });
    this.threads[name] = { channel, ts: head.ts };
  }

  async ask(name: string, target: string = name): Promise<void> {
    await this.stage.slack.command(target);
    await this.nameThread(name);
  }

  replyWith(name: string, action: string): Promise<Message> {
    const hasIt = (reply: Message): boolean => controlsOf(reply).some(({ action_id }) => action_id.startsWith(action));
    return until(() => this.stage.slack.replies(this.threads[name]!).find(hasIt), { what: `${action} in ${name}` });
  }

  async click(name: string, action: string, choice: { user?: string; option?: string } = {}): Promise<void> {
    await this.stage.slack.click(await this.replyWith(name, action), action, choice);
  }

  /** Waits until the stored thread is as described. */
  thread(name: string, isReady: (thread: StoredThread) => unknown): Promise<StoredThread> {
    const find = async (): Promise<StoredThread | undefined> =>
      recordsOf<StoredThread>(await dumpRedis(this.stage.redis), 'thread').find(
        (thread) => thread.posts.head?.ts === this.threads[name]!.ts && isReady(thread),
      );
    return until(find, { what: `${name} to be ${isReady.toString()}`, intervalMs: 200 });
  }

  async jobs(areReady: (unfinished: string[]) => boolean): Promise<void> {
    await eventually(async () => {
      const unfinished = await unfinishedJobsNow(this.stage.redis);
      if (!areReady(unfinished)) throw new Error(`The jobs are not as planned: ${unfinished.join(', ')}`);
    });
  }
}
