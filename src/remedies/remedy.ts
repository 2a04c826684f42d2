import { sortBy } from '../common/collections.js';
import type { Diagnosis } from '../diagnosis/diagnosis.js';
import type { Phrase } from '../i18n/phrase.js';
import type { AnyFix, Fix, Hazard, Objection, Risk, WorkloadFix } from './fixes/fix.js';
import type { Step } from './fixes/step.js';

/** Something for a person to do. */
export interface Advice {
  says: Phrase[];
  /** Worth knowing, but not on a phone's first screen. */
  caveats?: Phrase[];
  yaml?: string;
  command?: string;
  revealsTaints?: boolean;
}

/** Every kind of remedy, node fixes among them, narrowest first. */
const NARROWEST_FIRST = [
  // The cause is no node's.
  'next-step',
  // Correct a mistake in the workload.
  'correct-unit',
  'correct-selector',
  'correct',
  // Restore a candidate.
  'wait',
  'uncordon',
  'repair-node',
  'check-agent',
  'unblock-rollout',
  'scale-up',
  'ordinary-node',
  // Let this workload in, then everyone.
  'toleration',
  'remove-taint',
  // Make room, or another candidate.
  'priority',
  'make-room',
  'free-port',
  'label-node',
  'matching-node',
  // Ask for less.
  'lower-requests',
  'loosen',
  'recreate-volume',
] as const;

type Kind = (typeof NARROWEST_FIRST)[number];

export type SuggestionKind = Exclude<Kind, 'remove-taint' | 'label-node'>;

/** A remedy other than a node fix: its parts are to be done in order. */
export interface Suggestion {
  kind: SuggestionKind;
  parts: Advice[];
  /** How many of the waiting pods fit afterwards, if it was simulated. */
  schedules?: number;
  risk?: Risk;
  /** The same change, where a button may make it. */
  fix?: WorkloadFix;
}

export type Remedy = Suggestion | { kind: 'fix'; fix: Fix };

export const suggest = (kind: SuggestionKind, says: Phrase, command?: string): Suggestion => ({
  kind,
  parts: [{ says: [says], command }],
});

const rankOf = (kind: Kind): number => NARROWEST_FIRST.indexOf(kind);

/** A fix is as wide as its widest step. */
export const widthOf = (steps: readonly Step[]): number => Math.max(...steps.map(({ action }) => rankOf(action)));

/** A hazard that says the fix undoes what someone meant ranks it just after the remedy that respects that. */
const YIELDS_TO: Partial<Record<Hazard['kind'], Kind>> = {
  'recent-cordon': 'unblock-rollout',
  'pool-cordoned': 'make-room',
  'cordoned-control-plane': 'make-room',
  'own-pool-empty': 'matching-node',
  'no-gpu': 'matching-node',
  attestation: 'matching-node',
  relabel: 'matching-node',
};

function rankOfFix({ steps, hazards }: Fix, isLab: boolean): number {
  const width = widthOf(steps);
  const yielded = hazards.flatMap(({ kind }) => YIELDS_TO[kind] ?? []).map((kind) => rankOf(kind) + 1 / 2);
  return Math.max(isLab && width === rankOf('remove-taint') ? rankOf('uncordon') : width, ...yielded);
}

/** With `isLab`, there are only control-plane nodes, whose taint would stop every later workload too. */
export function rankRemedies(remedies: readonly Remedy[], isLab: boolean): Remedy[] {
  return sortBy(remedies, (remedy) => {
    if (remedy.kind === 'fix') return [false, rankOfFix(remedy.fix, isLab)];
    // A mistake is worth correcting even if something else waits behind it.
    const isNotEnough = remedy.schedules === 0 && rankOf(remedy.kind) > rankOf('correct');
    return [isNotEnough, rankOf(remedy.kind)];
  });
}

/** A diagnosis and what to do about it. */
export interface Answer extends Diagnosis {
  /** Best first. */
  remedies: readonly Remedy[];
  /** Why fixes that come to mind are not offered. */
  withheld: readonly { node: string; objection: Objection }[];
  /** For a paste, where nothing can be simulated or ranked. */
  advice: readonly Advice[];
}

export const fixesAmong = (remedies: readonly Remedy[]): Fix[] =>
  remedies.flatMap((remedy) => (remedy.kind === 'fix' ? remedy.fix : []));

/** All that can have a button: node fixes and changes to the workload. */
export const anyFixesAmong = (remedies: readonly Remedy[]): AnyFix[] =>
  remedies.flatMap(({ fix }): AnyFix[] => (fix ? [fix] : []));
