import type { Text } from '../i18n/text.js';

/** Stored with a thread in Redis, so these shapes only ever gain fields. */
export type Block =
  | { type: 'text'; text: Text }
  /** Side matter, set smaller or dimmer. */
  | { type: 'aside'; text: Text }
  | { type: 'rows'; rows: { label: Text; text: Text }[] }
  /** Someone else's words, with a line that says whose. */
  | { type: 'quote'; lead: Text; quote: string }
  | { type: 'code'; code: string };

export interface FixReport {
  title: Text;
  blocks: Block[];
  commands: string;
}

/** A diagnosis in one language, for one audience. */
export interface Report {
  headline: Text;
  why: Block[];
  fixes: FixReport[];
  withheld: Block[];
  advice: Block[];
}
