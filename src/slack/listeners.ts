import type { App, BlockAction } from '@slack/bolt';
import { LRUCache } from 'lru-cache';
import { phrase, type Phrase } from '../diagnosis/phrase.js';
import { hashOf } from '../incidents/store.js';
import type { Language } from '../report/language.js';
import { Voice } from '../report/voice.js';
import { LONGEST_COMMAND, parseCommand } from './command.js';
import type { Person, Request } from './requests.js';
import { note, type Message } from './views/blocks.js';

export const REQUESTS_PER_MINUTE = 60;

export interface Intake {
  command: string;
  /** Rejects promptly if the request cannot be queued. */
  enqueue(request: Request): Promise<void>;
  whisper(to: Person, message: Message): Promise<void>;
  /** Without waiting for Redis or Slack. */
  likelyLanguage(user: string): Language;
  isSynced(): boolean;
}

/** Listeners only acknowledge and enqueue. A request's id comes from its payload, so a redelivery is the same job. */
export function listen(app: App, intake: Intake): void {
  const recent = new LRUCache<string, number>({ max: 10_000, ttl: 60_000, noUpdateTTL: true });

  /** Returns what to tell the person, if anything. */
  const accept = async (request: Request): Promise<Message | undefined> => {
    const { user } = request.from;
    const asked = request.type === 'command' ? parseCommand(request.text).language : undefined;
    const tell = (says: Phrase): Message => note(new Voice({ language: asked ?? intake.likelyLanguage(user) }), says);
    const count = (recent.get(user) ?? 0) + 1;
    recent.set(user, count);
    if (count > REQUESTS_PER_MINUTE) return tell(phrase('reply.too-many', { limit: REQUESTS_PER_MINUTE }));
    try {
      await intake.enqueue(request);
    } catch {
      return tell(phrase('reply.try-again'));
    }
    return intake.isSynced() ? undefined : tell(phrase('reply.loading'));
  };
  const acceptAndTell = async (request: Request): Promise<void> => {
    const message = await accept(request);
    if (message) await intake.whisper(request.from, message);
  };
  const commandText = (text: string): string => text.slice(0, LONGEST_COMMAND + 1);

  app.command(intake.command, async ({ command, ack }) => {
    const from = {
      user: command.user_id,
      channel: command.channel_id,
      team: command.team_id,
      responseUrl: command.response_url,
    };
    await ack(
      await accept({
        type: 'command',
        id: hashOf(command),
        at: Date.now(),
        from,
        text: commandText(command.text ?? ''),
      }),
    );
  });

  app.event('app_mention', async ({ event }) => {
    if (!event.user || event.bot_id || event.edited) return;
    const from = {
      user: event.user,
      channel: event.channel,
      team: event.user_team ?? event.team,
      threadTs: event.thread_ts,
    };
    const id = hashOf([event.channel, event.ts]);
    await acceptAndTell({
      type: 'command',
      id,
      at: Date.now(),
      from,
      text: commandText(event.text),
      parentTs: event.thread_ts ?? event.ts,
    });
  });

  app.action<BlockAction>(/./, async ({ body, action, ack }) => {
    const container = body.container as { channel_id?: string; thread_ts?: string } | undefined;
    const from: Person = {
      user: body.user.id,
      team: body.user.team_id,
      channel: body.channel?.id ?? container?.channel_id ?? '',
      responseUrl: body.response_url,
      threadTs: container?.thread_ts ?? (body.message?.['thread_ts'] as string | undefined),
    };
    const value =
      action.type === 'static_select'
        ? action.selected_option.value
        : action.type === 'button'
          ? action.value
          : undefined;
    const id = hashOf([body.trigger_id, body.user.id, action]);
    // Queued first, so that a click that Slack shows as accepted survives a crash.
    const message = await accept({
      type: 'click',
      id,
      at: Date.now(),
      from,
      action: action.action_id,
      value: value ?? '',
    });
    await ack();
    if (message) await intake.whisper(from, message);
  });
}
