import { sortBy } from '../../common/collections.js';
import { ForecastError } from '../../forecast/errors.js';
import { readManifest, type Manifest } from '../../forecast/manifest.js';
import type { Language } from '../../i18n/language.js';
import type { Phrase } from '../../i18n/phrase.js';
import { pastedManifest } from '../../paste/pasted-manifest.js';
import { isWaiting, MOST_PODS_KEPT, type PastedPod } from '../../paste/pasted-pod.js';
import { LARGEST_PASTE, readAnyPaste, readPaste, readSurroundings } from '../../paste/read-paste.js';
import type { Surroundings } from '../../paste/surroundings.js';
import { parseCommand } from './command.js';
import { ownWords } from './own-words.js';

// A message's text is read here and goes no further. Only what these functions pick from it reaches the queue.

/** What was said with a paste, and where its answer goes. */
export interface PasteOptions {
  language?: Language;
  parentTs?: string;
  namespace?: string;
  /** As it was typed after `--cluster`. */
  clusterAsked?: string;
}

/** All that is kept of something that a person typed or pasted. It is queued, so it is stored data. */
export type ReadMessage =
  | {
      type: 'command';
      text: string;
      /** The message also held something that was not understood, and that was dropped. */
      hasUnread?: boolean;
      /** Set for a mention: the thread to answer in. */
      parentTs?: string;
    }
  | {
      type: 'paste';
      pods: PastedPod[];
      /** Of a paste in which no pod waits. */ surroundings?: Surroundings;
      language?: Language;
      parentTs?: string;
    }
  | ({ type: 'manifest'; /** Or why it cannot be read. */ manifest: Manifest | Phrase } & PasteOptions);

const podsIn = (text: string): PastedPod[] =>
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

/** No forecast may promise anything about a part of a manifest. */
export const cutShortIf = (isCutShort: boolean, reading: ReadMessage): ReadMessage =>
  isCutShort && reading.type === 'manifest' && 'drafts' in reading.manifest
    ? { ...reading, manifest: { ...reading.manifest, isCutShort } }
    : reading;

/** YAML that shows no trouble yet is a question about what would happen. */
function asManifest(text: string, given: PasteOptions): ReadMessage | undefined {
  const pasted = pastedManifest(text);
  if (!pasted) return undefined;
  const {
    language = given.language,
    namespace = given.namespace,
    cluster = given.clusterAsked,
  } = parseCommand(ownWords(pasted.words).text);
  const manifest = manifestOrError(pasted.yaml);
  return cutShortIf(pasted.isCutShort, { type: 'manifest', manifest, language, namespace, clusterAsked: cluster });
}

/** What was given to the form or the shortcut. */
export function readPasted(text: string, given: PasteOptions): ReadMessage {
  const pods = podsIn(text);
  const manifest = pods.some(showsTrouble) ? undefined : asManifest(text, given);
  const language = given.language ?? languageOf(text);
  return (
    manifest ?? {
      type: 'paste',
      pods: pods.length > 0 ? pods : readAnyPaste(text),
      surroundings: readSurroundings(text),
      language,
    }
  );
}

/** A command, a mention or a direct message. People also paste straight into these, or attach a snippet. */
export function readTyped(text: string, attached: string, hasSnippet: boolean): ReadMessage {
  const { verb, language = languageOf(text) } = parseCommand(text);
  const whole = `${text}\n${attached}`;
  if (whole.length <= LARGEST_PASTE) {
    const mayHoldPaste = verb === 'mistake' || verb === 'paste' || verb === 'sentence' || text.includes('\n');
    const pasted = mayHoldPaste ? whole : attached;
    const [pods, surroundings] = [podsIn(pasted), readSurroundings(pasted)];
    if (pods.some(showsTrouble) || surroundings) return { type: 'paste', pods, surroundings, language };
    const manifest = asManifest(whole, {});
    if (manifest) return manifest;
  }
  const own = ownWords(text);
  return { type: 'command', text: own.text, ...((own.hasUnread || hasSnippet) && { hasUnread: true }) };
}
