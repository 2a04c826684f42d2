import { randomBytes } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { Block } from './blocks.js';
import type { Arguments } from './content.js';
import { APP, Directory } from './directory.js';
import { Faults } from './faults.js';
import { History } from './history.js';
import { Modals } from './modals.js';
import type { Refusal } from './refusal.js';
import { ResponseUrls } from './response-urls.js';

export const DEFAULT_SCOPES = [
  'commands',
  'chat:write',
  'users:read',
  'usergroups:read',
  'app_mentions:read',
  'channels:history',
  'groups:history',
  'im:history',
];

export interface Options {
  transport?: 'socket' | 'http';
  scopes?: string[];
  /** Holds chat.postMessage to about one a second in each channel, after a burst of three. */
  rateLimit?: boolean;
  /** Tells this app from the default one. */
  botId?: string;
}

export interface Call {
  /** Epoch milliseconds. */
  time: number;
  /** A Web API method, or `response_url`. */
  method: string;
  arguments: Arguments;
  result: { ok: boolean; error?: string; [field: string]: unknown };
}

export interface Home {
  type: 'home';
  blocks: Block[];
  private_metadata?: string;
}

export interface Rejection {
  /** As in `Call`, or `ack`. */
  method: string;
  error: string;
  details: string[];
}

const secret = (): string => randomBytes(16).toString('hex');

/** All that the stand-in remembers. */
export class Workspace {
  readonly botToken = `xoxb-${secret()}`;
  readonly appToken = `xapp-${secret()}`;
  readonly signingSecret = secret();
  readonly socketTicket = secret();
  readonly events = new EventEmitter<{ change: [] }>();
  readonly directory = new Directory();
  readonly history = new History(() => this.events.emit('change'));
  readonly modals = new Modals(() => this.events.emit('change'));
  readonly faults = new Faults(false);
  readonly responseUrls: ResponseUrls;
  readonly calls: Call[] = [];
  readonly rejections: Rejection[] = [];
  /** What the app has published on each person's Home tab. */
  readonly homes = new Map<string, Home>();
  readonly botId: string;
  scopes: string[] = [];
  /** Slack's undocumented limit on the text in a message's blocks, if it is to be lower than usual. */
  messageLimit = Infinity;

  constructor(
    readonly url: string,
    private readonly options: Options,
  ) {
    this.botId = options.botId ?? APP.botId;
    this.responseUrls = new ResponseUrls(url, this.history);
    this.reset();
  }

  noteRefusal(method: string, refusal: Refusal): void {
    if (refusal.malformed) this.rejections.push({ method, error: refusal.code, details: refusal.details });
  }

  reset(): void {
    this.directory.reset();
    for (const part of [this.modals, this.faults, this.responseUrls, this.homes, this.history]) part.clear();
    this.messageLimit = Infinity;
    this.calls.length = 0;
    this.rejections.length = 0;
    this.scopes = this.options.scopes ?? DEFAULT_SCOPES;
    this.faults.limitPosts = this.options.rateLimit ?? false;
  }
}
