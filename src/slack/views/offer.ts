import type { types } from '@slack/bolt';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { plainText } from '../../i18n/text.js';
import type { Translator } from '../../i18n/translator.js';
import { changeSentences, dipSentences } from '../../report/fixes.js';
import type { FixOffer } from '../../store/offer.js';
import type { OfferGroup } from '../../store/thread.js';
import type { Button } from '../buttons.js';
import { actions, button, context, menu, plain, quote, type SlackBlock } from './blocks.js';
import { DELIVERY_WORDS } from './deliveries.js';

const MOST_NODE_BUTTONS = 5;

export const mentions = (users: readonly string[]): { slackId: string }[] => users.map((slackId) => ({ slackId }));

export function confirmation(
  translator: Translator,
  kind: 'approve' | 'undo' | 'pull-request',
  sentences: Phrase[],
  isDangerous: boolean,
): types.ConfirmationDialog {
  const { namedCluster: cluster } = translator.audience;
  const where = cluster ? [phrase('confirm.in-cluster', { cluster })] : [];
  return {
    title: plain(translator.plain(`confirm.${kind}`), 100),
    text: plain(plainText(translator.paragraph([...where, ...sentences])), 300),
    confirm: plain(translator.plain(`button.${kind}`), 30),
    deny: plain(translator.plain('button.cancel'), 30),
    style: isDangerous ? 'danger' : 'primary',
  };
}

/** With several nodes to choose from, none gets the primary style or is preselected. */
function approveControls(
  offers: readonly FixOffer[],
  translator: Translator,
  hadOthers: boolean,
): types.ActionsBlockElement[] {
  const first = offers[0]!;
  const words = DELIVERY_WORDS[first.delivery];
  const confirm = (offer: FixOffer, node?: Phrase): types.ConfirmationDialog => {
    const says = [
      ...changeSentences(offer.change, 'step', node),
      ...dipSentences(offer.dips),
      ...words.warnings(offer),
    ];
    return confirmation(translator, 'approve', says, offer.risk === 'high');
  };
  const approve = ({ id }: FixOffer): Button => ({ kind: 'approve', offerId: id, actionId: words.actionId });
  if (offers.length === 1 && !hadOthers)
    return [button(approve(first), translator.plain(words.button), { style: 'primary', confirm: confirm(first) })];
  if (offers.length <= MOST_NODE_BUTTONS) {
    return offers.map((offer, position) =>
      button(approve(offer), translator.plain('button.approve-on', { node: offer.change.target.name }), {
        position,
        confirm: confirm(offer),
      }),
    );
  }
  const options = offers.map((offer) => ({ meaning: approve(offer), label: offer.change.target.name }));
  return [
    {
      ...menu('node', translator.plain('button.pick-node'), options),
      confirm: confirm(first, phrase('item.node-with-data')),
    },
  ];
}

export function statusOf(offer: FixOffer): Phrase {
  if (offer.state === 'rejected') return phrase('status.rejected', { user: { slackId: offer.rejectedBy } });
  const { state, approvers } = offer;
  return phrase(state === 'abandoned' || state === 'undone' ? `status.${state}` : 'status.approved', {
    users: mentions(approvers),
  });
}

/** By an offer's id, the other offer through which the same fix was applied. */
export type AppliedElsewhere = ReadonlyMap<string, FixOffer>;

export const elsewhereSentence = (offer: FixOffer): Phrase =>
  phrase('status.applied-elsewhere', {
    users: mentions(offer.approvers),
    channel: { slackId: offer.channel },
    target: offer.change.target.name,
  });

/** What stands under a fix: its buttons, or who decided, or why there is no button. */
export function offerBlocks(
  group: OfferGroup,
  offers: readonly FixOffer[],
  translator: Translator,
  { isLive, now, elsewhere }: { isLive: boolean; now: number; elsewhere?: AppliedElsewhere },
): SlackBlock[] {
  const decided = offers.find(({ state }) => state !== 'open');
  const other = offers.map(({ id }) => elsewhere?.get(id)).find(Boolean);
  const status = [
    ...(decided ? [statusOf(decided)] : []),
    ...(other && (decided || !isLive) ? [elsewhereSentence(other)] : []),
  ];
  if (decided?.state === 'rejected' && isLive && other?.state !== 'applied') status.push(phrase('status.reopen'));
  if (status.length > 0) return [context(translator.paragraph(status))];
  if (!isLive) return [];

  const lead = translator.say(group.offers.length > 0 ? 'status.some-dry-runs-refused' : 'status.dry-run-refused');
  const refused = group.refusal ? [quote(lead, translator.quote(group.refusal))] : [];
  if (group.offers.length === 0) return group.refusal ? refused : [context(translator.say('status.run-it-yourself'))];
  const [first] = offers;
  if (!first || first.expiresAt <= now) return [context(translator.say('status.expired'))];
  // A second approver must agree on the node too.
  const begun = offers.find(({ approvers }) => approvers.length > 0);
  const firstApproval = begun && { users: mentions(begun.approvers), target: begun.change.target.name };
  return [
    ...refused,
    ...(firstApproval ? [context(translator.say('status.needs-second', firstApproval))] : []),
    ...actions([
      ...approveControls(begun ? [begun] : offers, translator, Boolean(group.refusal)),
      button({ kind: 'reject', offerId: (begun ?? first).id }, translator.plain('button.reject')),
    ]),
  ];
}
