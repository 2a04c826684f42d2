import { editOf, isOfNode } from '../cluster/change.js';
import { sameTaint } from '../cluster/model/node.js';
import { stepsOf } from '../cluster/node-change.js';
import { servingCount } from '../cluster/rollouts.js';
import { changesTemplate } from '../cluster/template-change.js';
import type { Work } from '../common/work.js';
import type { WorkloadContext } from './context.js';
import { riskOf } from './hazards.js';
import { keptStuckPods, whereWritten } from './instructions.js';
import { play } from './play.js';
import { positionOf } from './ranking.js';
import type { Outcome, Proposal, Remedy } from './remedy.js';
import { unblocked, type Played } from './unblock.js';
import { isPatchable, taintsToleratedBy, workloadHazards } from './workload-hazards.js';

/** A family that had to simulate in order to find its proposal, such as a number of nodes, has rated it too. */
const isRated = (proposal: Proposal): proposal is Remedy => 'hazards' in proposal;

/** A mistake is worth correcting even if something else waits behind it. */
const mendsMistake = ({ kind, isNeededFirst }: Proposal): boolean =>
  isNeededFirst === true || positionOf(kind) <= positionOf('correct');

/** Where more than the scheduler and quotas decide, a run would prove nothing. */
const isPlayable = ({ proof }: Proposal, { isModelled, diagnosis, workload }: WorkloadContext): boolean =>
  proof !== 'impossible' && (isModelled || (diagnosis.findings[0].cause === 'quota' && Boolean(workload?.rollout)));

/** The remedy for this rollout alone, if the next one would need none. */
function* provePassing(proposal: Proposal, context: WorkloadContext): Work<Remedy | undefined> {
  const { passing } = proposal;
  if (!passing || !isPlayable(proposal, context)) return undefined;
  const next = yield* play([...passing.steps!, { restart: true }], context);
  return next.blocked ? undefined : yield* proveRemedy({ ...passing, proof: 'required' }, context);
}

function* playProposal(proposal: Proposal, context: WorkloadContext): Work<Played | undefined> {
  const { change, given, steps = change && [{ change }] } = proposal;
  if (!steps || !isPlayable(proposal, context)) return undefined;
  const stuck = change && !changesTemplate(change) ? [] : keptStuckPods(context);
  const all = [...steps, ...(stuck.length > 0 ? [{ deletePods: stuck }] : []), ...(given ? [{ change: given }] : [])];
  const outcome = { ...(yield* play(all, context)), toDelete: stuck.map(({ name }) => name).sort() };
  // What else would work is never worth stopping the running pods for.
  const mayUnblock = outcome.blocked && !proposal.isFallback && proposal.kind !== 'unblock-rollout';
  return (mayUnblock ? yield* unblocked(all, outcome, context) : undefined) ?? { outcome };
}

function isWorthOffering(proposal: Proposal, outcome: Outcome | undefined, context: WorkloadContext): boolean {
  const { kind, change, proof, isFallback } = proposal;
  if (!outcome) return !isFallback;
  // Stopping old pods is no remedy if their room goes to others, so that fewer run for good.
  const running = servingCount(context.cluster, context.origin.subject);
  if (outcome.placed < Math.min(running, outcome.wanted) && !mendsMistake(proposal)) return false;
  // An application that is starved for the sake of some of its pods is the worse for it.
  if (kind !== 'correct-unit' && editOf(change, 'requests'))
    return outcome.placed >= outcome.wanted && !outcome.blocked;
  if (outcome.schedules > 0 && !outcome.blocked) return true;
  return proof !== 'required' && !isFallback && (!outcome.blocked || mendsMistake(proposal));
}

/** Plays and rates a proposal, and says how to make its change. Nothing if it changes nothing, or fails a proof that it needs. */
export function* proveRemedy(proposal: Proposal, context: WorkloadContext): Work<Remedy | undefined> {
  if (isRated(proposal)) return proposal;
  const { change, steps, parts, otherwise } = proposal;
  if (!change && !steps) return { ...proposal, hazards: [] };
  if (change?.edits.length === 0) return undefined;
  const passing = yield* provePassing(proposal, context);
  if (passing) return passing;
  const { outcome: played, unblocking } = (yield* playProposal(proposal, context)) ?? {};
  // A rollout that stops halfway is no remedy, however many pods it has placed by then.
  const outcome = played?.blocked ? { ...played, schedules: 0 } : played;
  const instead = outcome?.schedules === 0 && otherwise;
  const other = instead && (yield* proveRemedy({ ...instead, proof: 'required' }, context));
  if (other || !isWorthOffering(proposal, outcome, context)) return other || undefined;
  const after = unblocking ? [unblocking] : [];
  if (!change) return { ...proposal, parts: [...parts, ...after], outcome, hazards: [] };
  const hazards = yield* workloadHazards(change, outcome, context);
  const patchable = !proposal.isByHandOnly && !unblocking && isPatchable(proposal, outcome, context);
  // A restart counts when a click causes it. In the owner's own hands it is an ordinary deploy.
  const risk =
    patchable || proposal.kind === 'toleration' ? riskOf(hazards, patchable ? outcome?.restarts : 0) : undefined;
  const { advice, written, manager, forReviewers = [] } = whereWritten(parts.at(-1)!, change, context);
  return {
    ...proposal,
    parts: [...parts.with(-1, advice), ...after],
    written,
    forReviewers: [...(proposal.forReviewers ?? []), ...forReviewers],
    needsOldPodStopped: unblocking !== undefined,
    outcome,
    hazards,
    risk,
    isPatchable: patchable,
    manager,
  };
}

/** Removing a taint lets everyone in, so it is never rated safer than letting only this workload in. */
export function noSaferThanNarrower(remedy: Remedy, others: readonly Remedy[]): Remedy {
  const { change, risk } = remedy;
  if (!change || !isOfNode(change) || risk !== 'low') return remedy;
  const risky = others.filter((other) => other.risk === 'high').flatMap((other) => taintsToleratedBy(other.change));
  const isWider = stepsOf(change).some(
    (step) => step.action === 'remove-taint' && risky.some((taint) => sameTaint(taint, step)),
  );
  return isWider ? { ...remedy, hazards: [{ kind: 'wider-than-toleration' }], risk: 'high' } : remedy;
}
