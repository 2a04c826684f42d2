import { isOfNode } from '../cluster/change.js';
import { sameTaint } from '../cluster/model/node.js';
import { stepsOf } from '../cluster/node-change.js';
import type { Work } from '../common/work.js';
import type { WorkloadContext } from './context.js';
import { riskOf } from './hazards.js';
import { withInstructions } from './instructions.js';
import type { Proposal, Remedy } from './remedy.js';
import { isPatchable, taintsToleratedBy, workloadHazards } from './workload-hazards.js';
import { workloadOutcome } from './workload-outcome.js';

/** A family that had to simulate in order to find its proposal, such as a number of nodes, has rated it too. */
const isRated = (proposal: Proposal): proposal is Remedy => 'hazards' in proposal;

/** Simulates and rates a proposal, and says how to make its change. Nothing if it changes nothing, or fails a proof that it needs. */
export function* proveRemedy(proposal: Proposal, context: WorkloadContext): Work<Remedy | undefined> {
  if (isRated(proposal)) return proposal;
  const { change, parts, proof, otherwise, isFallback } = proposal;
  if (!change) return { ...proposal, hazards: [] };
  if (change.edits.length === 0) return undefined;
  const outcome = yield* workloadOutcome(proposal, context);
  if (outcome?.schedules === 0) {
    const instead = otherwise && (yield* proveRemedy({ ...otherwise, proof: 'required' }, context));
    if (instead || proof === 'required') return instead;
  }
  if (isFallback && !outcome?.schedules) return undefined;
  const hazards = workloadHazards(change, outcome, context);
  const patchable = isPatchable(proposal, outcome, context);
  // A restart counts when a click causes it. In the owner's own hands it is an ordinary deploy.
  const risk =
    patchable || proposal.kind === 'toleration' ? riskOf(hazards, patchable ? outcome?.restarts : 0) : undefined;
  const worded = parts.with(-1, withInstructions(parts.at(-1)!, change, context));
  const { manager } = context.origin;
  return { ...proposal, parts: worded, outcome, hazards, risk, isPatchable: patchable, manager };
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
