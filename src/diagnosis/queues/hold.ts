import type { Cause } from '../../kube-messages/wordings.js';
import type { StageFindings, Finding } from '../diagnosis.js';

/** Why a batch system keeps work from the scheduler. */
export type HoldReason =
  | { state: 'short'; resource: string; amount: string }
  | { state: 'too-large'; resource: string; amount: string; most: string }
  | { state: 'full'; usage?: { resource: string; needed: bigint; used: bigint; most: bigint } }
  | { state: 'topology'; topology: string }
  | { state: 'check' | 'check-rejected'; check: string }
  | { state: 'gang-short'; members: number; needed: number }
  /** `queues` are those that it could use. */
  | { state: 'no-queue' | 'unqueued'; queues?: readonly string[] }
  | { state: 'waiting' | 'preempting' | 'preempted' | 'cluster-full' | 'namespace-quota' | 'unsuited' | 'stopped' }
  | { state: 'deactivated' | 'given-up' | 'gang-waiting' | 'gang-untried' | 'no-group' | 'unknown' };

export type Hold = HoldReason & {
  system: 'Kueue' | 'Volcano' | 'coscheduling' | 'Kubernetes';
  /** The queue, or for a gang its PodGroup. */
  name?: string;
  /** What to ask kubectl about. */
  inspect?: readonly string[];
  message?: string;
};

/** An ordinary wait is what a queue is for, and alerts late. Anything else needs a person, or may. */
const STATES: Record<Hold['state'], { cause: Cause; isOrdinary: boolean }> = {
  short: { cause: 'quota', isOrdinary: true },
  full: { cause: 'quota', isOrdinary: true },
  'namespace-quota': { cause: 'quota', isOrdinary: false },
  'too-large': { cause: 'quota', isOrdinary: false },
  waiting: { cause: 'queue', isOrdinary: true },
  preempting: { cause: 'queue', isOrdinary: true },
  preempted: { cause: 'queue', isOrdinary: true },
  topology: { cause: 'queue', isOrdinary: true },
  'cluster-full': { cause: 'queue', isOrdinary: true },
  check: { cause: 'queue', isOrdinary: true },
  // Whoever deactivated it knows.
  deactivated: { cause: 'queue', isOrdinary: true },
  'given-up': { cause: 'queue', isOrdinary: false },
  'check-rejected': { cause: 'queue', isOrdinary: false },
  unsuited: { cause: 'queue', isOrdinary: false },
  'no-queue': { cause: 'queue', isOrdinary: false },
  unqueued: { cause: 'queue', isOrdinary: false },
  stopped: { cause: 'queue', isOrdinary: false },
  unknown: { cause: 'queue', isOrdinary: false },
  'gang-waiting': { cause: 'gang', isOrdinary: true },
  'gang-untried': { cause: 'gang', isOrdinary: false },
  'gang-short': { cause: 'gang', isOrdinary: false },
  'no-group': { cause: 'gang', isOrdinary: false },
};

export const isOrdinaryWait = ({ state }: HoldReason): boolean => STATES[state].isOrdinary;

export const holdFinding = (hold: Hold): Finding => ({ kind: 'held', cause: STATES[hold.state].cause, hold });

/** Explains work that a queue holds and that has no pod yet. */
export const explainHold = (hold: Hold): StageFindings => ({
  findings: [holdFinding(hold)],
  highlights: [],
  notes: [],
  quotes: hold.message ? [{ speaker: 'controller', text: hold.message }] : [],
  expectedWait: isOrdinaryWait(hold) ? 'queue' : undefined,
});
