import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { newId } from '../common/ids.js';
import { patientCopyOf, type RedisClient } from '../store/redis-client.js';

interface Envelope {
  id: string;
  /** Set on a question. */
  replyTo?: string;
  body: unknown;
}

/**
 * Questions to a cluster that are worth an answer only now, and change nothing. They go by publish and subscribe,
 * since a queue would keep them for a cluster that is away.
 */
export class Calls {
  private readonly inbox: string;
  private readonly awaited = new Map<string, (answer: unknown) => void>();

  constructor(
    private readonly redis: RedisClient,
    private readonly prefix: string,
    private readonly log: Logger,
  ) {
    this.inbox = `${prefix}:answers:${newId()}`;
  }

  /** Rejects if Redis refuses what a fleet needs. It uses channels on which nobody listens. */
  static async probe(redis: RedisClient, prefix: string): Promise<void> {
    const channels = ['questions', 'answers'].map((kind) => `${prefix}:${kind}:${newId()}`);
    await Promise.all(channels.map((channel) => redis.publish(channel, '')));
    const subscriber = patientCopyOf(redis);
    await subscriber.subscribe(...channels).finally(() => subscriber.disconnect());
  }

  /** Answers for this cluster from now on. Where `answer` gives nothing, nothing is sent. */
  async listen(cluster: string, answer: (question: unknown) => Promise<unknown>): Promise<void> {
    const warn = (error: Error): void => this.log.warn({ reason: error.message }, 'Cannot answer the fleet');
    const take = async (json: string): Promise<void> => {
      const { id, replyTo, body } = JSON.parse(json) as Envelope;
      if (!replyTo) return this.awaited.get(id)?.(body);
      const reply = await answer(body);
      if (reply !== undefined)
        await this.redis.publish(replyTo, JSON.stringify({ id, body: reply } satisfies Envelope));
    };
    const subscriber = patientCopyOf(this.redis);
    subscriber.on('message', (_channel: string, json: string) => void take(json).catch(warn));
    // A cluster on its own works without this.
    await subscriber.subscribe(this.inbox, this.channelOf(cluster)).catch(warn);
  }

  /** The first answer from any replica, or nothing if none comes in time. */
  async ask(cluster: string, question: unknown, timeoutMs: number): Promise<unknown> {
    const id = newId();
    const answer = new Promise((resolve) => this.awaited.set(id, resolve));
    try {
      await this.redis.publish(
        this.channelOf(cluster),
        JSON.stringify({ id, replyTo: this.inbox, body: question } satisfies Envelope),
      );
      return await Promise.race([answer, sleep(timeoutMs, undefined, { ref: false })]);
    } finally {
      this.awaited.delete(id);
    }
  }

  private channelOf(cluster: string): string {
    return `${this.prefix}:questions:${encodeURIComponent(cluster)}`;
  }
}
