import type { ReadMessage } from '../queries/parse/read-message.js';

/** Who did something in Slack, and how to answer them privately. */
export interface Person {
  user: string;
  channel: string;
  /** The user's own workspace, where Slack gives it. */
  team?: string;
  responseUrl?: string;
  threadTs?: string;
}

/** For the Home tab, `from.channel` is the person's direct channel with the app. */
export type RequestBody =
  ReadMessage | { type: 'click'; action: string; value: string; signature?: string } | { type: 'home' };

/** What a listener hands to the queue. */
export type Request = RequestBody & {
  id: string;
  at: number;
  from: Person;
  /** Set once a receiver has passed it on to this cluster. */
  cluster?: string;
};

export type Click = Extract<Request, { type: 'click' }>;
