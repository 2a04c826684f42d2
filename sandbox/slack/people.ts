import { randomUUID } from 'node:crypto';
import type { Arguments } from './content.js';
import { CHANNELS, directChannelOf, TEAM, USERS } from './directory.js';
import type { Message, SharedFile } from './history.js';
import * as payloads from './payloads.js';
import { controlsOf } from './reading.js';
import { Refusal } from './refusal.js';
import type { Origin } from './response-urls.js';
import { acknowledgement, type Delivery, type Envelope, type Transport } from './transport.js';
import { asStored, BOT_MENTION } from './typed-text.js';
import type { Workspace } from './workspace.js';

interface Who {
  user?: string;
}

interface Where extends Who {
  channel?: string;
}

interface InThread extends Where {
  threadTs?: string;
  files?: SharedFile[];
}

interface Choice extends Who {
  /** Which of the controls that match. */
  index?: number;
  /** The value or label to pick in a menu. */
  option?: string;
}

/** What people do in Slack. Unless told otherwise, the approver does it in #ops. */
export class People {
  constructor(
    protected readonly workspace: Workspace,
    private readonly transport: Transport,
  ) {}

  async command(text: string, options: Where & { command?: string } = {}): Promise<Delivery> {
    const { user = USERS.approver, channel = CHANNELS.ops, command = '/pending' } = options;
    const occasion = this.occasion({ user, channel });
    const request = this.workspace.responseUrls.issued.at(-1)!;
    if (occasion.user.teamId !== TEAM.id)
      throw new Error("People from another workspace cannot run the app's commands.");
    return this.deliver('slash_commands', payloads.commandPayload(occasion, command, text), (ack) => {
      const { text, blocks } = (ack ?? {}) as Arguments;
      if (text || blocks) this.workspace.responseUrls.respond(request, ack as Arguments);
    });
  }

  /** Works from the given copy, as a client that has not yet seen an edit would. Confirm dialogs count as confirmed. */
  async click(message: Message, actionIdPrefix: string, options: Choice = {}): Promise<Delivery> {
    const { user = message.visibleTo ?? USERS.approver, index = 0, option } = options;
    const controls = controlsOf(message);
    const control = controls.filter(({ action_id }) => action_id.startsWith(actionIdPrefix))[index];
    if (!control) {
      const present = controls.map(({ action_id }) => action_id).join(', ') || 'none';
      throw new Error(`The message has no control "${actionIdPrefix}" at index ${index}. Its controls: ${present}.`);
    }
    const occasion = this.occasion({ user, channel: message.channel, clickedTs: message.ts });
    return this.deliver('interactive', payloads.clickPayload(occasion, message, control, option));
  }

  /** A plain message, of which the app hears nothing. */
  async say(
    text: string,
    { user = USERS.approver, channel = CHANNELS.ops, threadTs, files }: InThread = {},
  ): Promise<Message> {
    const { directory, history } = this.workspace;
    const author = { user: directory.user(user).id, channel: directory.channel(channel).id };
    return structuredClone(history.add({ ...author, threadTs, files, text: asStored(text), blocks: [] }));
  }

  /** Puts the mention first, unless the text already holds `@unpend`. */
  async mention(text: string, options: InThread = {}): Promise<Delivery & { message: Message }> {
    const { directory, scopes } = this.workspace;
    const message = await this.say(asStored(text).includes(BOT_MENTION) ? text : `${BOT_MENTION} ${text}`, options);
    if (!scopes.includes('app_mentions:read')) throw new Refusal('missing_scope');
    if (!directory.channel(message.channel).botIsMember) throw new Refusal('not_in_channel');
    const delivery = await this.deliver('events_api', payloads.mentionPayload(directory.user(message.user), message));
    return { ...delivery, message };
  }

  /** Typed in the app's Messages tab. Without the scope, Slack takes the text and tells the app nothing. */
  async directMessage(
    text: string,
    { user = USERS.approver, ...options }: Omit<InThread, 'channel'> = {},
  ): Promise<Message> {
    const { directory, scopes } = this.workspace;
    const message = await this.say(text, { ...options, user, channel: directChannelOf(user) });
    if (scopes.includes('im:history'))
      await this.deliver('events_api', payloads.directMessagePayload(directory.user(user), message));
    return message;
  }

  openHome({ user = USERS.approver }: Who = {}, tab: 'home' | 'messages' = 'home'): Promise<Delivery> {
    return this.deliver('events_api', payloads.homeOpenedPayload(this.workspace.directory.user(user), tab));
  }

  async clickOnHome(actionIdPrefix: string, { user = USERS.approver, index = 0 }: Choice = {}): Promise<Delivery> {
    const { directory, homes, modals } = this.workspace;
    const home = homes.get(user);
    const control = home && controlsOf(home).filter(({ action_id }) => action_id.startsWith(actionIdPrefix))[index];
    if (!control) throw new Error(`The Home tab of ${user} has no control "${actionIdPrefix}" at index ${index}.`);
    return this.deliver(
      'interactive',
      payloads.homeClickPayload(directory.user(user), modals.issueTrigger(user), home, control),
    );
  }

  async shortcut(callbackId: string, message: Message, { user = USERS.approver }: Who = {}): Promise<Delivery> {
    const occasion = this.occasion({ user, channel: message.channel, aboutTs: message.ts });
    return this.deliver('interactive', payloads.shortcutPayload(occasion, callbackId, message));
  }

  /** Submits the user's open modal, with values by action id. */
  async submit(values: Record<string, string>, { user = USERS.approver }: Who = {}): Promise<Delivery> {
    const { directory, modals } = this.workspace;
    const view = modals.of(user);
    if (!view) throw new Error(`${user} has no open modal.`);
    const payload = payloads.submissionPayload(directory.user(user), modals.issueTrigger(user), view, values);
    return this.deliver('interactive', payload, (ack) => modals.settle(user, ack));
  }

  /** As an administrator would. The app hears nothing of it. */
  deleteMessage({ channel, ts }: Pick<Message, 'channel' | 'ts'>): void {
    const { history } = this.workspace;
    history.remove(history.findPublic(channel, ts, 'message_not_found'));
  }

  closeView(user: string = USERS.approver): void {
    this.workspace.modals.close(user);
  }

  private occasion(origin: Origin): payloads.Occasion {
    const { directory, modals, responseUrls } = this.workspace;
    const grants = { trigger_id: modals.issueTrigger(origin.user), response_url: responseUrls.issue(origin) };
    return { user: directory.user(origin.user), channel: directory.channel(origin.channel), grants };
  }

  private deliver(type: Envelope['type'], payload: Arguments, onAck?: (ack: unknown) => void): Promise<Delivery> {
    const id = randomUUID();
    let attempts = 0;
    const send = async (): Promise<Delivery> => {
      const start = performance.now();
      try {
        const ack = await acknowledgement(this.transport, { id, type, payload, attempt: attempts++ });
        const ackMs = performance.now() - start;
        onAck?.(ack);
        return { ack, ackMs, redeliver: send };
      } catch (error) {
        if (error instanceof Refusal) this.workspace.noteRefusal('ack', error);
        throw error;
      }
    };
    return send();
  }
}
