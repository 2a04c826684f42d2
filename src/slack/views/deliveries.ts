import { phrase, type Key, type Phrase } from '../../i18n/phrase.js';
import { duration } from '../../i18n/translator.js';
import { restartSentence } from '../../report/fixes.js';
import type { AbandonReason, FixDeliveryKind, FixOffer, FixResult, Write } from '../../store/offer.js';

/** How a fix is getting on. */
interface ProgressWords {
  icon: string;
  sentences: Phrase[];
  /** The fix has done all that it will, so the reply goes on to say what holds the pods now. */
  addsDiagnosis?: boolean;
}

/** `isOver`: the wait has ended in a way that the result does not tell of, so its counts no longer hold. */
type ShownResult = FixResult & { isOver?: boolean };

/** What is said of one way of delivering a fix. */
interface DeliveryWords {
  button: Key;
  /** Its button has this id in place of `approve`. */
  actionId?: 'runbook';
  /** These follow the change in the dialog that asks for confirmation. */
  warnings(offer: FixOffer): Phrase[];
  /** Says why the fix was not made, where the usual sentence does not fit. */
  whyAbandoned?(offer: FixOffer, reason: AbandonReason): Phrase | undefined;
  progress(result: ShownResult, write: Write): ProgressWords;
  /** What an undo does to running pods. Without it, there is no Undo. */
  undoVerb?: 'evict' | 'stop';
}

const isComplete = ({ scheduled, total, isOver = false }: ShownResult): boolean => isOver || scheduled === total;

function placementSentences({ total, scheduled, running, kept, nodes, afterMs, isOver }: ShownResult): Phrase[] {
  if (isOver) return [phrase('outcome.over')];
  if (total === 0) return [phrase(kept ? 'outcome.none-needed' : 'outcome.pods-gone')];
  if (scheduled === 0) return [phrase('outcome.still-pending')];
  const values = { nodes, after: duration(afterMs), scheduled, count: total };
  if (scheduled < total) return [phrase('outcome.partly', values)];
  return [
    phrase('outcome.scheduled', values),
    phrase(running < scheduled ? 'outcome.not-running-yet' : 'outcome.running', { count: scheduled }),
  ];
}

/** A row for each row of `bot/deliveries/table.ts`. A pull request has a view of its own. */
export const DELIVERY_WORDS: Record<FixDeliveryKind, DeliveryWords> = {
  node: {
    button: 'button.approve',
    warnings: () => [],
    progress: (result) => ({
      icon: isComplete(result) ? '✅' : '⚠️',
      sentences: placementSentences(result),
      addsDiagnosis: !isComplete(result),
    }),
    undoVerb: 'evict',
  },
  workload: {
    button: 'button.approve',
    warnings: ({ restarts = 0 }) => [restartSentence(restarts)],
    progress(result) {
      if (isComplete(result)) return { icon: '✅', sentences: placementSentences(result) };
      const { nodes, scheduled, total: count } = result;
      const rollout = phrase(scheduled > 0 ? 'outcome.rolling' : 'outcome.no-new-pod', { nodes, scheduled, count });
      return { icon: '🟡', sentences: [rollout] };
    },
    undoVerb: 'stop',
  },
  runbook: {
    button: 'button.runbook',
    actionId: 'runbook',
    warnings: () => [phrase('runbook.no-undo')],
    whyAbandoned({ change }, reason) {
      const runbook = change.target.name;
      if (reason.kind === 'refused') return phrase('runbook.refused', { runbook, why: reason.message });
      return reason.kind === 'node-changed' ? phrase('runbook.node-changed', { runbook }) : undefined;
    },
    progress(result, { isAcknowledged }) {
      const { added, asked: count, isOverdue } = result.arrival!;
      const { takenBy } = result;
      const state = added === count ? 'all-came' : !isOverdue ? 'waiting' : added > 0 ? 'some-came' : 'nothing-came';
      return {
        icon: isComplete(result) ? '✅' : isOverdue ? '⚠️' : '🟡',
        sentences: [
          ...(isAcknowledged || added > 0 ? [] : [phrase('runbook.cannot-tell')]),
          phrase(`runbook.${state}`, { added, count }),
          ...(takenBy ? [phrase('runbook.taken', { workloads: takenBy })] : []),
          ...(result.scheduled > 0 || isComplete(result) || takenBy ? placementSentences(result) : []),
          phrase('runbook.declared-size'),
        ],
      };
    },
  },
};
