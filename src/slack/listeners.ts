import type { App, BlockAction } from '@slack/bolt';
import { hashOf } from '../common/ids.js';
import { phrase } from '../i18n/phrase.js';
import { Translator } from '../i18n/translator.js';
import type { Person } from '../queue/request.js';
import { parseCommand } from './command.js';
import { commandOrPaste, listenForPastes, type PasteOrigin, unreadFileNotice } from './paste-listeners.js';
import { RequestAcceptor, type Intake } from './request-acceptor.js';
import { pasteForm } from './views/paste.js';

/** Listeners only acknowledge and enqueue. A request's id comes from its payload, so a redelivery is the same job. */
export function listen(app: App, intake: Intake): void {
  const acceptor = new RequestAcceptor(intake);
  listenForPastes(app, acceptor);

  app.command(intake.command, async ({ command, ack, client }) => {
    const from = {
      user: command.user_id,
      channel: command.channel_id,
      team: command.team_id,
      responseUrl: command.response_url,
    };
    const text = command.text ?? '';
    const request = commandOrPaste({ type: 'command', id: hashOf(command), at: Date.now(), from, text });
    const { verb, language } = parseCommand(text);
    if (verb === 'paste' && request.type === 'command') {
      // A form can be opened for three seconds only, which is too short to go through the queue.
      await ack();
      const translator = new Translator({ language: language ?? (await intake.languageOf(from)) });
      const view = pasteForm(translator, JSON.stringify({ from, language } satisfies PasteOrigin));
      await client.views
        .open({ trigger_id: command.trigger_id, view })
        .catch(() => acceptor.tell(from, phrase('paste.no-form')));
      return;
    }
    await ack(await acceptor.accept(request));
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
    await acceptor.acceptAndTell(
      commandOrPaste(
        {
          type: 'command',
          id,
          at: Date.now(),
          from,
          text: event.text,
          parentTs: event.thread_ts ?? event.ts,
        },
        event,
      ),
    );
    const notice = unreadFileNotice(event);
    if (notice) await acceptor.tell(from, notice);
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
    const message = await acceptor.accept({
      type: 'click',
      id,
      at: Date.now(),
      from,
      action: action.action_id,
      value: value ?? '',
    });
    await ack();
    if (message) await intake.replyPrivately(from, message);
  });
}
