import type { Text } from '../i18n/text.js';
import type { Block } from './report-shape.js';

/** An answer that is not about one stuck workload and has no fixes to approve. Stored in Redis, so it only gains fields. */
export interface Page {
  mark: 'good' | 'bad' | 'unsure' | 'plain';
  title: Text;
  headline: Text;
  parts: { title: Text; blocks: Block[] }[];
}
