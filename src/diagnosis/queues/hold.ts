import type { Cause } from '../../kube-messages/wordings.js';
import type { Explanation, Finding } from '../diagnosis.js';

/** Why a batch system keeps work from the scheduler. */
export type Hold = {
  system: 'Kueue' | 'Volcano' | 'coscheduling';
  /** The queue, or for a gang its PodGroup. */
  name?: string;
  /** What to ask kubectl about. */
  inspect?: readonly string[];
  message?: string;
} & (
  | { state: 'short'; resource: string; amount: string }
  | { state: 'too-large'; resource: string; amount: string; most: string }
  | { state: 'check' | 'check-rejected'; check: string }
  | { state: 'gang-short'; members: number; needed: number }
  | { state: 'full' | 'waiting' | 'deactivated' | 'gang-waiting' | 'unsuited' | 'no-queue' | 'stopped' | 'no-group' }
);

/** Whether no amount of waiting gets the work admitted. */
const LASTS: Record<Hold['state'], boolean> = {
  short: false,
  full: false,
  waiting: false,
  check: false,
  'gang-waiting': false,
  // Whoever deactivated it knows.
  deactivated: false,
  'too-large': true,
  unsuited: true,
  'no-queue': true,
  stopped: true,
  'check-rejected': true,
  'gang-short': true,
  'no-group': true,
};

export const willLast = ({ state }: Hold): boolean => LASTS[state];

function causeOf({ state }: Hold): Cause {
  if (state === 'short' || state === 'full' || state === 'too-large') return 'quota';
  return state === 'gang-short' || state === 'gang-waiting' || state === 'no-group' ? 'gang' : 'queue';
}

export const holdFinding = (hold: Hold): Finding => ({ kind: 'held', cause: causeOf(hold), hold });

/** For work that has no pod yet. */
export const explainHold = (hold: Hold): Explanation => ({
  findings: [holdFinding(hold)],
  highlights: [],
  notes: [],
  quotes: hold.message ? [{ speaker: 'controller', text: hold.message }] : [],
  expectedWait: willLast(hold) ? undefined : 'queue',
});
