import type { Content } from './content.js';
import { APP, TEAM } from './directory.js';
import { Refusal } from './refusal.js';

/** Of a snippet Slack sends the beginning, and of other files no text. */
export interface SharedFile {
  id: string;
  preview?: string;
  preview_is_truncated?: boolean;
}

export interface Message extends Content {
  channel: string;
  ts: string;
  threadTs?: string;
  user: string;
  /** When each edit was made, in epoch milliseconds. */
  edits: number[];
  /** The one user who sees a private (ephemeral) message. */
  visibleTo?: string;
  metadata?: unknown;
  files?: SharedFile[];
}

/** Every message in the workspace, oldest first. */
export class History {
  private messages: Message[] = [];
  private lastMicroseconds = 0;

  constructor(private readonly changed: () => void) {}

  add(draft: Omit<Message, 'ts' | 'edits'>): Message {
    const message = { ...draft, threadTs: this.threadRoot(draft), ts: this.nextTs(), edits: [] };
    this.messages.push(message);
    this.changed();
    return message;
  }

  edit(message: Message, content: Content): void {
    Object.assign(message, content).edits.push(Date.now());
    this.changed();
  }

  remove(message: Message): void {
    this.messages = this.messages.filter((other) => other !== message);
    this.changed();
  }

  find(channel: string, ts: string): Message | undefined {
    return this.messages.find((message) => message.channel === channel && message.ts === ts);
  }

  /** The Web API cannot address private messages. */
  findPublic(channel: string, ts: string, errorCode: string): Message {
    const message = this.find(channel, ts);
    if (!message || message.visibleTo) throw new Refusal(errorCode);
    return message;
  }

  copiesOf(matches: (message: Message) => boolean): Message[] {
    return structuredClone(this.messages.filter(matches));
  }

  restore(messages: Message[]): void {
    this.messages = structuredClone(messages);
    this.changed();
  }

  clear(): void {
    this.messages = [];
    this.changed();
  }

  /** A reply to a reply joins the same thread. Slack puts a reply to a deleted message in the channel itself. */
  private threadRoot({ channel, threadTs }: Pick<Message, 'channel' | 'threadTs'>): string | undefined {
    if (threadTs === undefined) return undefined;
    const parent = this.find(channel, threadTs);
    return parent && !parent.visibleTo ? (parent.threadTs ?? threadTs) : undefined;
  }

  private nextTs(): string {
    this.lastMicroseconds = Math.max(Date.now() * 1000, this.lastMicroseconds + 1);
    return String(this.lastMicroseconds).replace(/\d{6}$/, '.$&');
  }
}

/** A message as it appears in Slack's answers and payloads. */
export function wireMessage(message: Message): Record<string, unknown> {
  return {
    type: 'message',
    team: message.files ? undefined : TEAM.id,
    files: message.files,
    user: message.user,
    ts: message.ts,
    thread_ts: message.threadTs,
    text: message.text,
    metadata: message.metadata,
    ...(message.blocks.length > 0 && { blocks: message.blocks }),
    ...(message.user === APP.userId && { bot_id: APP.botId, app_id: APP.id }),
  };
}
