import { randomUUID } from 'node:crypto';
import { contentOf, isTrue, optionalString, type Arguments } from './content.js';
import { APP } from './directory.js';
import type { History } from './history.js';
import { Refusal } from './refusal.js';

export const RESPONSE_PATH = '/responses/';
const MAX_USES = 5;
const LIFETIME_MS = 30 * 60_000;

export interface Origin {
  user: string;
  channel: string;
  /** The message whose control was used. */
  clickedTs?: string;
}

export type Grant = Origin & { issuedAt: number; uses: number };

/** The URLs through which an app answers a command or a click, even in a channel that it has not joined. */
export class ResponseUrls {
  private readonly grants = new Map<string, Grant>();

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

  respond({ user, channel, clickedTs }: Origin, args: Arguments): void {
    const original = clickedTs === undefined ? undefined : this.history.find(channel, clickedTs);
    if (isTrue(args.delete_original)) {
      if (original) this.history.remove(original);
      if (args.text === undefined && args.blocks === undefined) return;
    } else if (original && isTrue(args.replace_original ?? true)) {
      // As in Slack, an answer to a click overwrites the clicked message unless it says otherwise.
      return this.history.edit(original, contentOf(args));
    }
    this.history.add({
      ...contentOf(args),
      channel,
      user: APP.userId,
      threadTs: optionalString(args, 'thread_ts'),
      visibleTo: args.response_type === 'in_channel' ? undefined : user,
    });
  }

  save(): Record<string, Grant> {
    return structuredClone(Object.fromEntries(this.grants));
  }

  restore(grants: Record<string, Grant>): void {
    for (const [id, grant] of Object.entries(grants)) this.grants.set(id, { ...grant });
  }

  clear(): void {
    this.grants.clear();
  }
}
