import type { App, MessageShortcut } from '@slack/bolt';
import type { Clock } from '../common/clock.js';
import { sortBy } from '../common/collections.js';
import { hashOf } from '../common/ids.js';
import { ForecastError } from '../forecast/errors.js';
import { readManifest, type Manifest } from '../forecast/manifest.js';
import type { Language } from '../i18n/language.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import { pastedManifest } from '../paste/pasted-manifest.js';
import { isWaiting, LARGEST_PASTE, readPaste, readSurroundings, type PastedPod } from '../paste/read-paste.js';
import type { PasteOptions, Person, Request } from '../queue/request.js';
import { LONGEST_COMMAND, parseCommand } from './command.js';
import type { RequestAcceptor } from './request-acceptor.js';
import { PASTE_FORM } from './views/paste.js';

const SHORTCUT = 'explain_message';
const MOST_PODS_KEPT = 200;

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
const wordsIn = ({ text, attachments = [], files = [] }: SharedMessage): string =>
  [text, ...attachments.map((one) => one.text), ...files.map((file) => file.plain_text ?? file.preview)].join('\n');

/** What to tell someone whose file Slack did not send whole. */
export function unreadFileNotice({ files = [] }: SharedMessage): Phrase | undefined {
  const unread = files.filter((file) => file.plain_text === undefined);
  if (unread.some(({ preview }) => !preview)) return phrase('paste.file-unread');
  return unread.some((file) => file.preview_is_truncated || file.lines_more)
    ? phrase('paste.file-partly-read')
    : undefined;
}

/** The text is read here and goes no further: only what was extracted reaches the queue. */
const extract = (text: string): PastedPod[] =>
  sortBy(readPaste(text), (pod) => [!isWaiting(pod), !pod.isCrashing]).slice(0, MOST_PODS_KEPT);

const showsTrouble = (pod: PastedPod): boolean => Boolean(isWaiting(pod) || pod.phase || pod.row);

/** Whoever asks in Chinese reads it. kubectl's own output holds none. */
const languageOf = (text: string): Language | undefined => (/\p{sc=Han}{2}/u.test(text) ? 'zh-CN' : undefined);

function manifestOrError(yaml: string): Manifest | Phrase {
  try {
    return readManifest(yaml);
  } catch (error) {
    if (error instanceof ForecastError) return error.says;
    throw error;
  }
}

/** YAML that shows no trouble yet is a question about what would happen. Of it too only an extract is queued. */
function asManifest(
  text: string,
  given: PasteOptions,
): ({ type: 'manifest'; manifest: Manifest | Phrase } & PasteOptions) | undefined {
  const pasted = pastedManifest(text);
  if (!pasted) return undefined;
  const {
    language = given.language,
    namespace = given.namespace,
    cluster = given.clusterAsked,
  } = parseCommand(pasted.words);
  return { type: 'manifest', manifest: manifestOrError(pasted.yaml), language, namespace, clusterAsked: cluster };
}

/** People also paste straight after the command or the mention. */
export function commandOrPaste(command: Request & { type: 'command' }, attached: SharedMessage = {}): Request {
  const { text, ...request } = command;
  const { verb, language = languageOf(text) } = parseCommand(text);
  const pasted = wordsIn({
    ...attached,
    text: verb === 'mistake' || verb === 'paste' || verb === 'sentence' || text.includes('\n') ? text : '',
  });
  const whole = wordsIn({ ...attached, text });
  const isReadable = whole.length <= LARGEST_PASTE;
  const pods = isReadable ? extract(pasted) : [];
  const surroundings = isReadable ? readSurroundings(pasted) : undefined;
  if (pods.some(showsTrouble) || surroundings) return { ...request, type: 'paste', pods, surroundings, language };
  const manifest = isReadable && asManifest(whole, {});
  if (manifest) return { ...request, ...manifest };
  // Of a text that is too long, only its length matters.
  return text.length > LONGEST_COMMAND ? { ...command, text: ' '.repeat(LONGEST_COMMAND + 1) } : command;
}

export function listenForPastes(app: App, acceptor: RequestAcceptor, clock: Clock): void {
  const take = (id: string, origin: PasteOrigin, text: string): Promise<void> => {
    if (Buffer.byteLength(text) > LARGEST_PASTE) return acceptor.tell(origin.from, phrase('paste.too-large'));
    const pods = extract(text);
    const manifest = pods.some(showsTrouble) ? undefined : asManifest(text, origin);
    return acceptor.acceptAndTell({
      id,
      at: clock.now(),
      ...origin,
      ...(manifest ?? {
        type: 'paste',
        pods,
        surroundings: readSurroundings(text),
        language: origin.language ?? languageOf(text),
      }),
    });
  };

  app.shortcut<MessageShortcut>({ type: 'message_action', callback_id: SHORTCUT }, async ({ shortcut, ack }) => {
    await ack();
    const { user, channel, response_url: responseUrl } = shortcut;
    const shared: SharedMessage = shortcut.message;
    const from = { user: user.id, team: user.team_id, channel: channel.id, responseUrl, threadTs: shared.thread_ts };
    await take(
      hashOf(shortcut.trigger_id),
      { from, parentTs: shared.thread_ts ?? shortcut.message.ts },
      wordsIn(shared),
    );
    const notice = unreadFileNotice(shared);
    if (notice) await acceptor.tell(from, notice);
  });

  app.view(PASTE_FORM, async ({ view, ack }) => {
    await ack();
    const text = view.state.values[PASTE_FORM]?.[PASTE_FORM]?.value ?? '';
    await take(hashOf(view.id), JSON.parse(view.private_metadata) as PasteOrigin, text);
  });
}
