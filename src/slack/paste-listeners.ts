import type { App, MessageShortcut } from '@slack/bolt';
import { hashOf } from '../common/ids.js';
import { offLoop } from '../common/off-loop.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import { LARGEST_PASTE } from '../paste/read-paste.js';
import {
  cutShortIf,
  readPasted,
  readTyped,
  type PasteOptions,
  type ReadMessage,
} from '../queries/parse/read-message.js';
import type { Person } from '../queue/request.js';
import type { Intake } from './intake.js';
import { PASTE_FORM } from './views/paste.js';

const SHORTCUT = 'explain_message';
/** Reading takes up to two milliseconds for each thousand characters, and a longer text would hold the event loop. */
export const LONGEST_READ_HERE = 24_000;

const inWorker = offLoop<typeof import('../queries/parse/read-message.js')>('queries/parse/read-message.js');

/** Where a paste came from, and where its answer goes. */
export interface PasteOrigin extends PasteOptions {
  from: Person;
}

export interface SharedMessage {
  text?: string;
  thread_ts?: string;
  attachments?: { text?: string }[];
  files?: { id?: string; plain_text?: string; preview?: string; preview_is_truncated?: boolean; lines_more?: number }[];
}

/** A forwarded message is an attachment, and a snippet is a file of which Slack sends the beginning. */
const attachedTo = ({ attachments = [], files = [] }: SharedMessage): string =>
  [...attachments.map((one) => one.text), ...files.map((file) => file.plain_text ?? file.preview)].join('\n');

/** What to tell someone whose file Slack did not send whole. */
export function unreadFileNotice({ files = [] }: SharedMessage): Phrase | undefined {
  const unread = files.filter((file) => file.plain_text === undefined);
  if (unread.some(({ preview }) => !preview)) return phrase('paste.file-unread');
  return unread.some((file) => file.preview_is_truncated || file.lines_more)
    ? phrase('paste.file-partly-read')
    : undefined;
}

/** Reads a mention or a direct message. */
export async function readMessage(shared: SharedMessage): Promise<ReadMessage> {
  const { text = '', files = [] } = shared;
  const parts = [text, attachedTo(shared), files.some((file) => file.plain_text ?? file.preview)] as const;
  const isLong = text.length + parts[1].length > LONGEST_READ_HERE;
  return cutShortIf(
    Boolean(unreadFileNotice(shared)),
    isLong ? await inWorker('readTyped', ...parts) : readTyped(...parts),
  );
}

export function listenForPastes(app: App, intake: Intake): void {
  const take = async (id: string, origin: PasteOrigin, text: string, isCutShort = false): Promise<void> => {
    if (Buffer.byteLength(text) > LARGEST_PASTE) return intake.tell(origin.from, phrase('paste.too-large'));
    const read = async (): Promise<ReadMessage> =>
      cutShortIf(
        isCutShort,
        text.length > LONGEST_READ_HERE ? await inWorker('readPasted', text, origin) : readPasted(text, origin),
      );
    await intake.reply(origin.from, await intake.accept({ id, ...origin }, read));
  };

  app.shortcut<MessageShortcut>({ type: 'message_action', callback_id: SHORTCUT }, async ({ shortcut, ack }) => {
    await ack();
    const { user, channel, response_url: responseUrl } = shortcut;
    const shared: SharedMessage = shortcut.message;
    const from = { user: user.id, team: user.team_id, channel: channel.id, responseUrl, threadTs: shared.thread_ts };
    const notice = unreadFileNotice(shared);
    const origin = { from, parentTs: shared.thread_ts ?? shortcut.message.ts };
    await take(hashOf(shortcut.trigger_id), origin, `${shared.text ?? ''}\n${attachedTo(shared)}`, Boolean(notice));
    await intake.tell(from, notice);
  });

  app.view(PASTE_FORM, async ({ view, ack }) => {
    await ack();
    const text = view.state.values[PASTE_FORM]?.[PASTE_FORM]?.value ?? '';
    await take(hashOf(view.id), JSON.parse(view.private_metadata) as PasteOrigin, text);
  });
}
