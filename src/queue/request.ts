import type { Manifest } from '../forecast/manifest.js';
import type { Language } from '../i18n/language.js';
import type { Phrase } from '../i18n/phrase.js';
import type { PastedPod } from '../paste/read-paste.js';
import type { Surroundings } from '../paste/surroundings.js';

/** Who did something in Slack, and how to answer them privately. */
export interface Person {
  user: string;
  channel: string;
  /** The user's own workspace, where Slack gives it. */
  team?: string;
  responseUrl?: string;
  threadTs?: string;
}

/** What was said with a paste, and where its answer goes. */
export interface PasteOptions {
  language?: Language;
  parentTs?: string;
  namespace?: string;
  /** As it was typed after `--cluster`. */
  clusterAsked?: string;
}

/** All that is kept of something that a person typed or pasted. */
export type Reading =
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

/** What a listener hands to the queue. Queued jobs outlive a release, so these shapes only ever gain fields. */
export type Request = {
  id: string;
  at: number;
  from: Person;
  /** Set once a receiver has passed it on to this cluster. */
  cluster?: string;
} & (
  | Reading
  | { type: 'click'; action: string; value: string; signature?: string }
  /** `from.channel` is the person's direct channel with the app. */
  | { type: 'home' }
);

export type Click = Extract<Request, { type: 'click' }>;
