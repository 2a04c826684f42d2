import { LRUCache } from 'lru-cache';
import type { Clock } from '../common/clock.js';
import type { Language } from '../i18n/language.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import { Translator } from '../i18n/translator.js';
import type { Person, Request } from '../queue/request.js';
import { parseCommand } from './command.js';
import { note, type Message } from './views/blocks.js';

const REQUESTS_PER_MINUTE = 60;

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
    const count = (this.recent.get(user) ?? 0) + 1;
    this.recent.set(user, count);
    if (count > REQUESTS_PER_MINUTE)
      return this.noteFor(user, phrase('reply.too-many', { limit: REQUESTS_PER_MINUTE }), asked);
    try {
      await this.intake.enqueue(request);
    } catch {
      return this.noteFor(user, phrase('reply.try-again'), asked);
    }
    return this.intake.isSynced() ? undefined : this.noteFor(user, phrase('reply.loading'), asked);
  }

  async acceptAndTell(request: Request): Promise<void> {
    const message = await this.accept(request);
    if (message) await this.intake.replyPrivately(request.from, message);
  }

  tell(person: Person, says: Phrase): Promise<void> {
    return this.intake.replyPrivately(person, this.noteFor(person.user, says));
  }

  private noteFor(user: string, says: Phrase, language = this.intake.likelyLanguage(user)): Message {
    return note(new Translator({ language }), says);
  }
}
