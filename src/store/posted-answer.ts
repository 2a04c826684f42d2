import type { Language, Translated } from '../i18n/language.js';
import type { PastedPod } from '../paste/pasted-pod.js';
import type { Repeatable } from '../queries/parse/follow-up.js';
import type { Answer } from '../report/answer.js';
import type { Thread } from './thread.js';

export interface Post {
  ts: string;
  hash: string;
  postedAt: number;
  editedAt?: number;
}

export const threadLock = (id: string): string => `thread:${id}`;

/** Where an answer is in Slack, and how it is shown. Written only under its `threadLock`. */
export interface Posted {
  id: string;
  channel: string;
  /** Set when the question was asked inside someone else's thread. */
  parentTs?: string;
  /** Its first message is gone, so there is nowhere to reply. */
  isDeleted?: boolean;
  language: Language;
  /** Someone has opened Details. */
  showsDetails?: boolean;
  /** A post whose answer has not been recorded, and which may have reached Slack all the same. */
  posting?: { name: string; at: number };
  /** By the name of the message. `head` is the one in the channel. */
  posts: Record<string, Post>;
}

/** A forecast or the like, as it was when it was made. It holds the words, never a manifest. */
export interface PostedPages extends Posted {
  kind: 'pages';
  /** Who asked. A weekly summary has nobody. */
  user?: string;
  /** The question, if it can be put again with another number or other nodes. */
  asked?: Repeatable;
  answers: Translated<Answer[]>;
}

/** It holds what was extracted, never the text, so that the next paste in its thread can add to it. */
export interface PostedPaste extends Posted {
  kind: 'paste';
  user: string;
  pods: PastedPod[];
  /** The commands that the thread's earlier answers gave, as JSON. */
  commandsGiven?: string[];
}

/** Only a `Thread` follows the cluster. The others change nothing but how they are shown. */
export type PostedAnswer = Thread | PostedPages | PostedPaste;

export const isThread = (posted: PostedAnswer): posted is Thread => posted.kind !== 'pages' && posted.kind !== 'paste';

export const replyName = (at: number): string => `reply ${at}`;
