import type { Pod } from '../../cluster/model/pod.js';
import type { Subject } from '../../cluster/model/workload.js';
import { hashOf, newId } from '../../common/ids.js';
import { approversFor } from '../../config/rules.js';
import type { Person } from '../../queue/request.js';
import { actionKey, actionOf, targetNameOf, type Action } from '../../remedies/fixes/action.js';
import { hazardKeys, isWorkloadFix, type AnyFix } from '../../remedies/fixes/fix.js';
import type { Offer } from '../../store/offer.js';
import type { OfferSlot, Thread } from '../../store/thread.js';
import { denialOf } from '../authorise.js';
import type { Bot } from '../bot.js';
import { isStillAsShown, namespacesOf, type Effects } from './coverage.js';
import { editToApply, fetchTarget } from './target.js';
import { isRejectedWrite } from './write.js';

/** An undecided offer is kept a little past its expiry, so that a late click learns what happened. */
const KEPT_AFTER_EXPIRY_MS = 60 * 60_000;

const DRY_RUNS_AT_ONCE = 10;

/** What the offers of one refresh are made from. */
export interface Offering {
  thread: Thread;
  subject: Subject;
  pod: Pod;
  /** Renew offers that have expired or were given up. */
  recheck: boolean;
  /** Who asked for that, if a person did. Only an approver may reopen a rejected offer. */
  askedBy?: Person;
}

/** The fix on each target that an approver may pick. */
function choicesOf(fix: AnyFix): (Effects & Action)[] {
  if (isWorkloadFix(fix)) return [fix];
  return (fix.choices ?? [fix]).map((choice) => ({
    ...choice,
    steps: fix.steps.map((step) => ({ ...step, node: choice.node })),
  }));
}

/** Lets RBAC and admission webhooks have their say before anyone is asked to approve. */
async function dryRun(bot: Bot, action: Action): Promise<Error | undefined> {
  try {
    const target = await fetchTarget(bot, action);
    if (!target) return new Error(`"${targetNameOf(action)}" not found`);
    await target.patch(editToApply(action), { dryRun: true });
    return undefined;
  } catch (error) {
    return error as Error;
  }
}

async function dryRunEach(bot: Bot, offers: readonly Offer[]): Promise<(Error | undefined)[]> {
  const failures: (Error | undefined)[] = [];
  for (let at = 0; at < offers.length; at += DRY_RUNS_AT_ONCE)
    failures.push(...(await Promise.all(offers.slice(at, at + DRY_RUNS_AT_ONCE).map((offer) => dryRun(bot, offer)))));
  return failures;
}

async function openSlot(bot: Bot, { thread, subject, pod }: Offering, fix: AnyFix, key: string): Promise<OfferSlot> {
  const { rules, store } = bot;
  const now = Date.now();
  const drafts = choicesOf(fix)
    .map((choice): Offer => ({
      id: newId(),
      threadId: thread.id,
      channel: thread.channel,
      subject,
      pod: { name: pod.name, uid: pod.uid },
      ...actionOf(choice),
      ...(isWorkloadFix(fix) && { restarts: fix.restarts, toDelete: fix.toDelete }),
      risk: fix.risk,
      hazards: hazardKeys(choice.hazards),
      namespaces: namespacesOf(subject, choice),
      offeredAt: now,
      expiresAt: now + rules.offerLifetimeMs,
      state: 'open',
      approvers: [],
      clusterApproved: false,
    }))
    .filter(({ risk, namespaces }) => approversFor(rules, risk, namespaces).length > 0);
  const failures = await dryRunEach(bot, drafts);
  const offers = drafts.filter((_offer, at) => !failures[at]);
  await Promise.all(
    offers.map((offer) => store.offers.set(offer.id, offer, rules.offerLifetimeMs + KEPT_AFTER_EXPIRY_MS)),
  );
  return {
    // Without the key, a failure that may pass is tried again on the next refresh.
    key: failures.every((failure) => !failure || isRejectedWrite(failure)) ? key : '',
    offers: offers.map(({ id, node }) => ({ id, node })),
    refusal: failures.find(Boolean)?.message.slice(0, 900),
  };
}

const choiceFor = (offer: Offer, fix: AnyFix): Effects | undefined =>
  choicesOf(fix).find((choice) => actionKey(choice) === actionKey(offer));

function isStillGood(offers: readonly Offer[], fix: AnyFix, recheck: boolean): boolean {
  const asShown = (offer: Offer): boolean => isStillAsShown(offer, choiceFor(offer, fix) ?? fix);
  if (offers.some(({ state }) => state === 'undone') || !offers.every(asShown)) return false;
  const isUnderWay = ({ state, expiresAt }: Offer): boolean =>
    state === 'approved' || (state === 'open' && expiresAt > Date.now());
  return !recheck || (offers.length > 0 && offers.every(isUnderWay));
}

/** A fix keeps its offer for as long as it stays the same, so an expiry holds until someone checks again. */
export async function slotsFor(bot: Bot, offering: Offering, fixes: readonly AnyFix[]): Promise<OfferSlot[]> {
  const { thread, subject, pod, recheck, askedBy } = offering;
  const existing = await Promise.all(
    thread.slots.map(async (slot) => ({
      slot,
      offers: await bot.store.offers.getAll(slot.offers.map(({ id }) => id)),
    })),
  );
  const mayReopen = async ({ risk, namespaces }: Offer): Promise<boolean> =>
    askedBy !== undefined && !(await denialOf(bot, askedBy, approversFor(bot.rules, risk, namespaces)));

  const slotFor = async (fix: AnyFix): Promise<OfferSlot> => {
    const key = hashOf([
      pod.uid,
      `${actionKey(fix)} (${fix.risk})`,
      isWorkloadFix(fix) ? undefined : fix.choices?.map(({ node }) => node),
      namespacesOf(subject, fix).length > 1,
    ]);
    for (const { slot, offers } of existing) {
      // Applying plans afresh, and renews the offer if it no longer holds.
      if (offers.some((offer) => offer.state === 'approved' && choiceFor(offer, fix))) return slot;
      // A rejection is of the steps, and outlasts a new pod or a change of risk.
      const rejected = offers.find((offer) => offer.state === 'rejected' && choiceFor(offer, fix));
      if (rejected) return (await mayReopen(rejected)) ? openSlot(bot, offering, fix, key) : slot;
    }
    const same = existing.find(({ slot }) => slot.key === key);
    return same && isStillGood(same.offers, fix, recheck) ? same.slot : openSlot(bot, offering, fix, key);
  };
  return Promise.all(fixes.map(slotFor));
}
