import type { Remedy } from '../../remedies/remedy.js';
import { DELIVERY_KINDS, type DeliveryKind, type FixDeliveryKind } from '../../store/offer.js';
import type { FixDelivery } from './delivery.js';
import { nodeDelivery } from './node.js';
import { pullRequestDelivery } from './pull-request.js';
import { runbookDelivery } from './runbook.js';
import { workloadDelivery } from './workload.js';

/** Every way in which an approved change is made. `slack/views/deliveries.ts` has their sentences. */
export const DELIVERIES: Record<FixDeliveryKind, FixDelivery> & { 'pull-request': typeof pullRequestDelivery } = {
  node: nodeDelivery,
  workload: workloadDelivery,
  runbook: runbookDelivery,
  'pull-request': pullRequestDelivery,
};

/** A remedy that only a person can carry out has none. */
export const deliveryFor = (remedy: Remedy): DeliveryKind | undefined =>
  DELIVERY_KINDS.find((kind) => DELIVERIES[kind].takes(remedy));
