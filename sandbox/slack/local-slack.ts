import { once } from 'node:events';
import type { Server } from 'node:http';
import { until } from '../wait.js';
import { USERS, type Directory } from './directory.js';
import type { Fault } from './faults.js';
import type { Message } from './history.js';
import type { SavedModals, View } from './modals.js';
import { People } from './people.js';
import type { Grant } from './response-urls.js';
import { SignedHttp } from './signed-http.js';
import { SocketMode } from './socket-mode.js';
import { API_PATH } from './web-api.js';
import type { Call, Home, Options, Rejection, Workspace } from './workspace.js';

/** What Slack keeps while an app is replaced. */
export interface SavedSlack {
  messages: Message[];
  modals: SavedModals;
  responseUrls: Record<string, Grant>;
}

/** A Slack workspace on loopback: what people can do in it, what they see, and what can go wrong. */
export class LocalSlack extends People {
  /** The settings that point a bot here. */
  readonly env: Record<string, string>;
  readonly directory: Directory;
  readonly calls: readonly Call[];
  /** Calls and acknowledgements that were the app's own mistake. */
  readonly rejections: readonly Rejection[];
  private readonly sockets: SocketMode;
  private readonly http: SignedHttp;

  constructor(
    private readonly server: Server,
    workspace: Workspace,
    transport: Options['transport'],
  ) {
    const sockets = new SocketMode(server, workspace);
    const http = new SignedHttp(workspace.signingSecret);
    super(workspace, transport === 'http' ? http : sockets);
    this.sockets = sockets;
    this.http = http;
    this.directory = workspace.directory;
    this.calls = workspace.calls;
    this.rejections = workspace.rejections;
    this.env = {
      SLACK_API_URL: workspace.url + API_PATH,
      SLACK_BOT_TOKEN: workspace.botToken,
      ...(transport === 'http'
        ? { SLACK_SIGNING_SECRET: workspace.signingSecret }
        : { SLACK_APP_TOKEN: workspace.appToken }),
    };
  }

  /** Adds a replica of the bot in HTTP mode, and returns the way to remove it. */
  addEndpoint(botBaseUrl: string): () => void {
    return this.http.add(botBaseUrl);
  }

  /** Top-level messages that everyone sees, in one channel or all. */
  messages(channel?: string): Message[] {
    return this.workspace.history.copiesOf(
      (message) => !message.threadTs && !message.visibleTo && (!channel || message.channel === channel),
    );
  }

  replies({ channel, ts }: Pick<Message, 'channel' | 'ts'>): Message[] {
    return this.workspace.history.copiesOf(
      (message) => message.channel === channel && message.threadTs === ts && !message.visibleTo,
    );
  }

  /** Ephemeral messages, to one user or to anyone. */
  privateMessages(user?: string): Message[] {
    return this.workspace.history.copiesOf(({ visibleTo }) => (user ? visibleTo === user : visibleTo !== undefined));
  }

  /**
   * Does something, and waits for the private reply to the last command or click in it. A late reply to an earlier one
   * is passed over. What has no response URL, such as a mention, takes the next private message.
   */
  async privateReplyTo(action: () => Promise<unknown>): Promise<Message> {
    const { responseUrls } = this.workspace;
    const earlier = new Set(this.privateMessages().map(({ ts }) => ts));
    const requestsBefore = responseUrls.issued.length;
    await action();
    const request = responseUrls.issued.slice(requestsBefore).at(-1);
    const isReply = (message: Message): boolean =>
      !earlier.has(message.ts) && (!request || responseUrls.isAnswerTo(request, message));
    return until(() => this.privateMessages().find(isReply), { what: 'a private reply' });
  }

  /** All that one user sees in a channel, replies and private messages included. */
  seenBy(user: string, channel: string): Message[] {
    return this.workspace.history.copiesOf(
      (message) => message.channel === channel && (message.visibleTo ?? user) === user,
    );
  }

  openView(user: string = USERS.approver): View | undefined {
    return this.workspace.modals.of(user);
  }

  home(user: string = USERS.approver): Home | undefined {
    return structuredClone(this.workspace.homes.get(user));
  }

  /** Calls the listener whenever a message or modal changes, until the returned function is called. */
  onChange(listener: () => void): () => void {
    this.workspace.events.on('change', listener);
    return () => this.workspace.events.off('change', listener);
  }

  setScopes(scopes: string[]): void {
    this.workspace.scopes = scopes;
  }

  setMessageLimit(characters: number): void {
    this.workspace.messageLimit = characters;
  }

  setRateLimit(enforced: boolean): void {
    this.workspace.faults.limitPosts = enforced;
  }

  /** Spoils the next calls of a Web API method, or of `response_url`. */
  fail(method: string, fault: Fault, times: number = 1): void {
    this.workspace.faults.plan(method, fault, times);
  }

  dropSockets(): void {
    this.sockets.drop();
  }

  /** As Slack does every few hours: it asks for a new socket, and closes the old one a little later. */
  refreshSockets(closeAfterMs: number): void {
    this.sockets.refresh(closeAfterMs);
  }

  connections(): number {
    return this.sockets.connections;
  }

  save(): SavedSlack {
    const { history, modals, responseUrls } = this.workspace;
    return { messages: history.copiesOf(() => true), modals: modals.save(), responseUrls: responseUrls.save() };
  }

  restore(saved: SavedSlack): void {
    this.workspace.history.restore(saved.messages);
    this.workspace.modals.restore(saved.modals);
    this.workspace.responseUrls.restore(saved.responseUrls);
  }

  /** Returns the workspace to how it started. Tokens, sockets and endpoints stay, so a running bot carries on. */
  reset(): void {
    this.workspace.reset();
  }

  async stop(): Promise<void> {
    if (!this.server.listening) return;
    this.sockets.stop();
    this.server.close().closeAllConnections();
    await once(this.server, 'close');
  }
}
