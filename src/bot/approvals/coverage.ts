import { approvalsNeeded, type Rules } from '../../config/rules.js';
import type { Fix, Hazard } from '../../remedies/fixes/fix.js';
import type { OfferIn } from '../../store/offer.js';
import { namespacesOf } from './offers.js';

/** Reasons for high risk that earlier releases did not give. They tell of no change in the cluster since the offer. */
const LATER_HAZARDS: readonly Hazard['kind'][] = ['unexplained-taint', 'label-in-use', 'other-volumes'];

/** Why an approval does not cover the fix as it would be planned now, if it does not. */
export function whatApprovalLacks(
  offer: OfferIn<'approved'>,
  fix: Fix,
  rules: Rules,
): 'node-changed' | 'needs-cluster-approver' | 'now-high-risk' | undefined {
  if (namespacesOf(offer.subject, fix).length > 1 && !offer.clusterApproved) return 'needs-cluster-approver';
  if (fix.risk === 'low' || offer.risk === 'high') return undefined;
  if (offer.hazards || !fix.hazards.every(({ kind }) => LATER_HAZARDS.includes(kind))) return 'node-changed';
  return offer.clusterApproved && offer.approvers.length >= approvalsNeeded(rules, 'high')
    ? undefined
    : 'now-high-risk';
}
