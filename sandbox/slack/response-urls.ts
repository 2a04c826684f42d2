import { randomUUID } from 'node:crypto';
import { contentOf, isTrue, optionalString, type Arguments } from './content.js';
import { APP } from './directory.js';
import type { History, Message } from './history.js';
import { Refusal } from './refusal.js';

export const RESPONSE_PATH = '/responses/';
const MAX_USES = 5;
const LIFETIME_MS = 30 * 60_000;

export interface Origin {
  user: string;
  channel: string;
  /** The message whose control was used. */
  clickedTs?: string;
  /** The message on which a shortcut was used. */
  aboutTs?: string;
}

export type Grant = Origin & { issuedAt: number; uses: number };

/** The URLs through which an app answers a command or a click, even in a channel that it has not joined. */
export class ResponseUrls {
  private readonly grants = new Map<string, Grant>();
  /** The grant through which each message was posted, by the message's `ts`. */
  private readonly postedThrough = new Map<string, Origin>();

  constructor(
    private readonly baseUrl: string,
    private readonly history: History,
  ) {}

  issue(origin: Origin): string {
    const id = randomUUID();
    this.grants.set(id, { ...origin, issuedAt: Date.now(), uses: 0 });
    return `${this.baseUrl}${RESPONSE_PATH}${id}`;
  }

  post(id: string, args: Arguments): void {
    const grant = this.grants.get(id);
    if (!grant) throw new Refusal('invalid_token');
    if (Date.now() - grant.issuedAt > LIFETIME_MS) throw new Refusal('expired_url');
    if (++grant.uses > MAX_USES) throw new Refusal('used_url');
    this.respond(grant, args);
  }

  respond(origin: Origin, args: Arguments): void {
    const { user, channel, clickedTs } = origin;
    const original = clickedTs === undefined ? undefined : this.history.find(channel, clickedTs);
    if (isTrue(args.delete_original)) {
      if (original) this.history.remove(original);
      if (args.text === undefined && args.blocks === undefined) return;
    } else if (original && isTrue(args.replace_original ?? true)) {
      // As in Slack, an answer to a click overwrites the clicked message unless it says otherwise.
      return this.history.edit(original, contentOf(args));
    }
    const { ts } = this.history.add({
      ...contentOf(args),
      channel,
      user: APP.userId,
      threadTs: optionalString(args, 'thread_ts'),
      visibleTo: args.response_type === 'in_channel' ? undefined : user,
    });
    this.postedThrough.set(ts, origin);
  }

  /** One for each command, click and shortcut so far, oldest first. */
  get issued(): Origin[] {
    return [...this.grants.values()];
  }

  /**
   * Whether a private message answers the request. A response URL tells that exactly. The app answers a click in a
   * thread through the Web API, and then only the person and the thread can tell.
   */
  isAnswerTo(request: Origin, { ts, visibleTo, channel, threadTs }: Message): boolean {
    const grant = this.postedThrough.get(ts);
    if (grant) return grant === request;
    if (visibleTo !== request.user || channel !== request.channel) return false;
    const sourceTs = request.clickedTs ?? request.aboutTs;
    if (sourceTs === undefined) return !threadTs;
    const source = this.history.find(channel, sourceTs);
    return !source || threadTs === source.threadTs || threadTs === source.ts;
  }

  save(): Record<string, Grant> {
    return structuredClone(Object.fromEntries(this.grants));
  }

  restore(grants: Record<string, Grant>): void {
    for (const [id, grant] of Object.entries(grants)) this.grants.set(id, { ...grant });
  }

  clear(): void {
    this.grants.clear();
    this.postedThrough.clear();
  }
}
