import type { Text } from '../i18n/text.js';

/** Stored with a thread in Redis, so these shapes only ever gain fields. */
export type Block = {
  /** Left out of a thread's reply until someone opens Details. */
  isDetail?: boolean;
  /** It speaks of the YAML beside it, and goes when a diff takes that YAML's place. */
  isAboutYaml?: boolean;
} & (
  | { type: 'text'; text: Text }
  /** Side matter, set smaller or dimmer. */
  | { type: 'aside'; text: Text }
  | { type: 'rows'; rows: { label: Text; text: Text }[] }
  /** Someone else's words, with a line that says whose. */
  | { type: 'quote'; lead: Text; quote: string }
  | { type: 'code'; code: string }
);

export interface FixReport {
  title: Text;
  blocks: Block[];
  commands: string;
  /** Left out of a thread's reply until someone opens Details. */
  isDetail?: boolean;
}

export interface SuggestionReport {
  title: Text;
  blocks: Block[];
}

/** A suggestion, or the index of a fix. */
export type RemedyReport = SuggestionReport | { fix: number };

/** A diagnosis in one language, for one audience. */
export interface Report {
  headline: Text;
  why: Block[];
  fixes: FixReport[];
  withheld: Block[];
  /** Best first. A record without it has its fixes in order, and then `advice`. */
  remedies?: RemedyReport[];
  /** What is not ranked, as for a paste. */
  advice: Block[];
}

export const remediesIn = ({ remedies, fixes }: Report): RemedyReport[] =>
  remedies ?? fixes.map((_report, fix) => ({ fix }));

export const asDetail = (block: Block): Block => ({ ...block, isDetail: true });
