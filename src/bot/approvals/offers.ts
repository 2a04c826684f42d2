import { changeKey, type Change } from '../../cluster/change.js';
import type { Pod } from '../../cluster/model/pod.js';
import type { Subject } from '../../cluster/model/workload.js';
import { formatSteps, stepsOf } from '../../cluster/node-change.js';
import { uniqueBy } from '../../common/collections.js';
import { hashOf, newId } from '../../common/ids.js';
import { maskSecrets } from '../../common/mask.js';
import { approversFor } from '../../config/rules.js';
import { inEveryLanguage, inLanguage, type Language, type Translated } from '../../i18n/language.js';
import type { Person } from '../../queue/request.js';
import { hazardKeys } from '../../remedies/hazards.js';
import type { Fix } from '../../remedies/remedy.js';
import { partOf, type PartText } from '../../report/answer.js';
import { partIdOf } from '../../report/remedies.js';
import type { Offer } from '../../store/offer.js';
import type { OfferGroup, Thread } from '../../store/thread.js';
import { denialOf } from '../authorise.js';
import type { Bot } from '../bot.js';
import { cachedUidOf, fetchTarget } from '../delivery/target.js';
import { isRejectedWrite } from '../delivery/write.js';
import { isStillAsShown, namespacesOf } from './coverage.js';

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

/** A fix with the words that are to stand above its buttons. */
interface WordedFix {
  fix: Fix;
  text: Translated<PartText>;
}

/** The offers that these groups name, other than any that were made for another thread. */
export async function offersIn({ store }: Bot, thread: Thread, offerGroups: readonly OfferGroup[]): Promise<Offer[]> {
  const offers = await store.offers.getAll(offerGroups.flatMap((group) => group.offers.map(({ id }) => id)));
  return offers.filter(({ threadId, channel }) => threadId === thread.id && channel === thread.channel);
}

const keyOfFix = ({ change, choices }: Fix): string => (choices ? formatSteps(stepsOf(change)) : changeKey(change));

/** The fix on each target that an approver may pick. */
const choicesOf = (fix: Fix): Fix[] => fix.choices ?? [fix];

/** Lets RBAC and admission webhooks have their say before anyone is asked to approve. */
async function dryRun(bot: Bot, change: Change): Promise<Error | undefined> {
  try {
    const target = await fetchTarget(bot, change);
    if (!target) return new Error(`"${change.target.name}" not found`);
    await target.dryRun(change);
    return undefined;
  } catch (error) {
    return error as Error;
  }
}

async function dryRunEach(bot: Bot, offers: readonly Offer[]): Promise<(Error | undefined)[]> {
  const failures: (Error | undefined)[] = [];
  for (let at = 0; at < offers.length; at += DRY_RUNS_AT_ONCE)
    failures.push(
      ...(await Promise.all(offers.slice(at, at + DRY_RUNS_AT_ONCE).map((offer) => dryRun(bot, offer.change)))),
    );
  return failures;
}

async function openGroup(
  bot: Bot,
  { thread, subject, pod }: Offering,
  { fix, text }: WordedFix,
  key: string,
  expiresAt = bot.clock.now() + bot.rules.offerLifetimeMs,
): Promise<Omit<OfferGroup, 'partId'>> {
  const { rules, store } = bot;
  const now = bot.clock.now();
  const drafts = choicesOf(fix)
    .map((choice): Offer => ({
      id: newId(),
      threadId: thread.id,
      channel: thread.channel,
      subject,
      pod: { name: pod.name, uid: pod.uid },
      change: choice.change,
      restarts: fix.outcome.restarts,
      toDelete: fix.outcome.toDelete,
      targetUid: cachedUidOf(bot, choice.change),
      text,
      fixKey: keyOfFix(fix),
      risk: fix.risk,
      hazards: hazardKeys(choice.hazards),
      namespaces: namespacesOf(subject, choice),
      offeredAt: now,
      expiresAt,
      state: 'open',
      approvers: [],
      clusterApproved: false,
    }))
    .filter(({ risk, namespaces }) => approversFor(rules, risk, namespaces).length > 0);
  const failures = await dryRunEach(bot, drafts);
  const offers = drafts.filter((_offer, at) => !failures[at]);
  await Promise.all(offers.map((offer) => store.offers.set(offer.id, offer, expiresAt - now + KEPT_AFTER_EXPIRY_MS)));
  return {
    // Without the key, a failure that may pass is tried again on the next refresh.
    key: failures.every((failure) => !failure || isRejectedWrite(failure)) ? key : '',
    offers: offers.map(({ id }) => ({ id })),
    refusal: failures.map((failure) => failure && maskSecrets(failure.message).slice(0, 900)).find(Boolean),
  };
}

const choiceFor = (offer: Offer, fix: Fix): Fix | undefined =>
  choicesOf(fix).find((choice) => changeKey(choice.change) === changeKey(offer.change));

function isStillGood(bot: Bot, offers: readonly Offer[], fix: Fix, recheck: boolean): boolean {
  const asShown = (offer: Offer): boolean => {
    const choice = choiceFor(offer, fix);
    const isSameTarget = offer.targetUid === cachedUidOf(bot, offer.change);
    return choice !== undefined && isSameTarget && isStillAsShown(offer, choice);
  };
  if (offers.some(({ state }) => state === 'undone') || !offers.every(asShown)) return false;
  const isUnderWay = ({ state, expiresAt }: Offer): boolean =>
    state === 'approved' || (state === 'open' && expiresAt > bot.clock.now());
  return !recheck || (offers.length > 0 && offers.every(isUnderWay));
}

/** Nobody has clicked yet, and the words have changed, as when another replica has come to wait. */
const needsRewording = (offers: readonly Offer[], { text }: WordedFix, now: number): boolean =>
  offers.every(({ state, approvers, expiresAt }) => state === 'open' && approvers.length === 0 && expiresAt > now) &&
  offers.some((offer) => hashOf(offer.text ?? null) !== hashOf(text));

/** A fix keeps its offer for as long as it stays the same, so an expiry holds until someone checks again. */
export async function offerGroupsFor(bot: Bot, offering: Offering, fixes: readonly Fix[]): Promise<OfferGroup[]> {
  const { thread, subject, pod, recheck, askedBy } = offering;
  const existing = await Promise.all(
    thread.offerGroups.map(async (group) => ({ group, offers: await offersIn(bot, thread, [group]) })),
  );
  // A click on a screen that had not refreshed decides an offer that no group holds any more.
  const decisions = (await bot.store.decisionsIn(thread.id)).filter(
    (offer) => offer.state === 'approved' || (offer.state === 'rejected' && offer.stands),
  );
  const offers = uniqueBy([...existing.flatMap((one) => one.offers), ...decisions], ({ id }) => id);
  const mayReopen = async ({ risk, namespaces }: Offer): Promise<boolean> =>
    askedBy !== undefined && !(await denialOf(bot, askedBy, approversFor(bot.rules, risk, namespaces), 'decide'));

  const groupFor = async (fix: Fix): Promise<Omit<OfferGroup, 'partId'>> => {
    const textIn = (language: Language): PartText => {
      const { id: _id, role: _role, ...text } = partOf(inLanguage(thread.answers!, language), partIdOf(fix))!;
      return text;
    };
    const worded = { fix, text: inEveryLanguage(textIn) };
    const key = hashOf([
      pod.uid,
      changeKey(fix.change),
      fix.risk,
      fix.choices?.map(({ change }) => change.target.name),
      namespacesOf(subject, fix).length > 1,
    ]);
    const groupOf = ({ id }: Offer): Omit<OfferGroup, 'partId'> =>
      existing.find((one) => one.offers.some((offer) => offer.id === id))?.group ?? { key, offers: [{ id }] };
    const own = offers.filter((offer) => offer.fixKey === keyOfFix(fix) || choiceFor(offer, fix));
    // Applying plans afresh, and renews the offer if it no longer holds.
    const approved = own.find(({ state }) => state === 'approved');
    if (approved) return groupOf(approved);
    // A rejection is of the steps, and outlasts a new pod or a change of risk.
    const rejections = own.filter((offer) => offer.state === 'rejected');
    if (rejections[0]) {
      if (!(await mayReopen(rejections[0]))) return groupOf(rejections[0]);
      // Nothing else writes a rejected offer, so this needs no lock.
      for (const offer of rejections) await bot.store.offers.set(offer.id, { ...offer, stands: false });
      return openGroup(bot, offering, worded, key);
    }
    const same = existing.find(({ group }) => group.key === key);
    if (!same || !isStillGood(bot, same.offers, fix, recheck)) return openGroup(bot, offering, worded, key);
    return needsRewording(same.offers, worded, bot.clock.now())
      ? openGroup(bot, offering, worded, key, same.offers[0]!.expiresAt)
      : same.group;
  };
  return Promise.all(fixes.map(async (fix) => ({ ...(await groupFor(fix)), partId: partIdOf(fix) })));
}
