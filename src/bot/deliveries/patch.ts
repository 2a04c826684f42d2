// What the deliveries that patch a Kubernetes object have in common.
import type { KubernetesObject } from '@kubernetes/client-node';
import { patchObject, readObject } from '../../cluster/api/objects.js';
import { inverseOf, type Change } from '../../cluster/change.js';
import type { Kind } from '../../cluster/cluster.js';
import { KINDS } from '../../cluster/kinds.js';
import { keyOf } from '../../cluster/model/pod.js';
import { showsChange } from '../../cluster/patch.js';
import { APPROVAL_LIFETIME_MS, type OfferIn, type WritingOffer } from '../../store/offer.js';
import type { Bot } from '../bot.js';
import type { FixDelivery, WriteTarget } from './delivery.js';

export interface PatchTarget extends Required<WriteTarget> {
  raw: KubernetesObject;
}

export const changeToWrite = ({ change, writing }: WritingOffer): Change =>
  writing === 'apply' ? change : inverseOf(change);

export async function readToPatch(
  { kube }: Bot,
  { target }: Change,
): Promise<Omit<PatchTarget, 'stateAfter'> | undefined> {
  const raw = await readObject(kube, target);
  return (
    raw && {
      raw,
      reference: { ...target, kind: target.kind as Kind, uid: raw.metadata?.uid ?? '' },
      shows: (change) => showsChange(raw, change),
    }
  );
}

/** Returns the object if it was patched in the last minutes and still has the change. The cache shows an older patch. */
export async function readIfJustPatched(
  bot: Bot,
  { change, write }: OfferIn<'applied'>,
): Promise<KubernetesObject | undefined> {
  if (bot.clock.now() - write.at >= APPROVAL_LIFETIME_MS) return undefined;
  const target = await readToPatch(bot, change);
  return target?.shows(change) ? target.raw : undefined;
}

export const PATCHING: Pick<FixDelivery<PatchTarget>, 'cachedUid' | 'prepare' | 'send'> = {
  cachedUid: (cluster, { target }) =>
    (KINDS[target.kind as Kind].storeIn(cluster).get(keyOf(target)) as { uid: string } | undefined)?.uid,
  // A dry run lets RBAC and admission webhooks have their say.
  prepare: ({ kube }, change, { raw }) => patchObject(kube, raw, change, { dryRun: true }),
  send: ({ kube }, offer, { raw }) => patchObject(kube, raw, changeToWrite(offer)),
};
