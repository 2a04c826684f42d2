import { LRUCache } from 'lru-cache';
import type { Clock } from '../common/clock.js';
import type { Language } from '../i18n/language.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import { Translator } from '../i18n/translator.js';
import { parseCommand } from '../queries/parse/command.js';
import type { Reading } from '../queries/parse/read-message.js';
import type { Person, Request } from '../queue/request.js';
import { note, type Message } from './views/blocks.js';

const REQUESTS_PER_MINUTE = 60;
const TOO_MANY = phrase('reply.too-many', { limit: REQUESTS_PER_MINUTE });

/** What the listeners need of the rest of the bot. */
export interface Intake {
  command: string;
  clock: Clock;
  /** Rejects promptly if the request cannot be queued. */
  enqueue(request: Request): Promise<void>;
  replyPrivately(to: Person, message: Message): Promise<void>;
  /** Without waiting for Redis or Slack. */
  likelyLanguage(user: string): Language;
  /** The channel's or the person's, if that can be had in a moment. */
  languageOf(person: Person): Promise<Language>;
  isSynced(): boolean;
}

/** Takes requests in: limits each person's rate, queues the request, and says so if it cannot. */
export class RequestAcceptor {
  private readonly recent = new LRUCache<string, number>({ max: 10_000, ttl: 60_000, noUpdateTTL: true });

  constructor(private readonly intake: Intake) {}

  /** Returns what to tell the person, if anything. */
  async accept(request: Request): Promise<Message | undefined> {
    const { user } = request.from;
    const asked = request.type === 'command' ? parseCommand(request.text).language : undefined;
    if (!this.isWithinRate(user)) return this.noteFor(user, TOO_MANY, asked);
    return this.enqueue(request, asked);
  }

  /** Reading a large paste is work too, so the rate is checked first. */
  async readAndAccept(origin: Pick<Request, 'id' | 'at' | 'from'>, read: () => Promise<Reading>): Promise<void> {
    const { from } = origin;
    if (!this.isWithinRate(from.user)) return this.tell(from, TOO_MANY);
    // The error is not logged, since it may quote the text.
    const reading = await read().catch(() => undefined);
    if (!reading) return this.tell(from, phrase('paste.not-understood'));
    const asked = reading.type === 'command' ? parseCommand(reading.text).language : reading.language;
    const message = await this.enqueue({ ...origin, ...reading }, asked);
    if (message) await this.intake.replyPrivately(from, message);
  }

  private isWithinRate(user: string): boolean {
    const count = (this.recent.get(user) ?? 0) + 1;
    this.recent.set(user, count);
    return count <= REQUESTS_PER_MINUTE;
  }

  private async enqueue(request: Request, asked: Language | undefined): Promise<Message | undefined> {
    const { user } = request.from;
    try {
      await this.intake.enqueue(request);
    } catch {
      return this.noteFor(user, phrase('reply.try-again'), asked);
    }
    return this.intake.isSynced() ? undefined : this.noteFor(user, phrase('reply.loading'), asked);
  }

  tell(person: Person, says: Phrase): Promise<void> {
    return this.intake.replyPrivately(person, this.noteFor(person.user, says));
  }

  private noteFor(user: string, says: Phrase, language = this.intake.likelyLanguage(user)): Message {
    return note(new Translator({ language }), says);
  }
}
