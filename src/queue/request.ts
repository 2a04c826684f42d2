import type { Reading } from '../queries/parse/read-message.js';

/** Who did something in Slack, and how to answer them privately. */
export interface Person {
  user: string;
  channel: string;
  /** The user's own workspace, where Slack gives it. */
  team?: string;
  responseUrl?: string;
  threadTs?: string;
}

/** What a listener hands to the queue. */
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
