import { editOf, isOfNode } from '../../cluster/change.js';
import { stepsOf } from '../../cluster/node-change.js';
import { workloadActionOf } from '../../cluster/template-change.js';
import { groupBy, sortBy, unique, type NonEmpty } from '../../common/collections.js';
import { inLanguage } from '../../i18n/language.js';
import { phrase, type Phrase, type Value } from '../../i18n/phrase.js';
import { clip, joinText, plainText, type Text } from '../../i18n/text.js';
import { Translator } from '../../i18n/translator.js';
import { changeSentences, diffOf } from '../../report/fixes.js';
import type { AuditEntry } from '../../store/audit-entry.js';
import type { ButtonOf } from '../buttons.js';
import { actions, button, code, context, heading, message, section, type Message, type SlackBlock } from './blocks.js';
import { mentions } from './offer.js';
import { linkTo } from './pull-request.js';
import { clusterNames } from './replies.js';

const FIXES_PER_PAGE = 10;
const MOST_REASONS = 5;
/** So that a full page fits one message. The thread has all of it. */
const LONGEST_WORDS = 500;
const LONGEST_DIFF = 300;

/** Whether a person was told whom to ask makes no difference to why they were refused. */
const reasonOf = ({ reason }: AuditEntry): Phrase =>
  phrase(`why-not.${reason === 'not-approver-ask' ? 'not-approver' : (reason ?? 'other')}`);

const isRefusal = ({ event }: AuditEntry): boolean => event === 'refused';

const usersIn = (entries: readonly AuditEntry[]): Value => mentions(unique(entries.flatMap(({ users }) => users)));

interface Line {
  at: number;
  cluster?: string;
  says: Value;
}

/** However many there are, a line for each reason, at the time of the last. */
const refusalLines = (refusals: readonly AuditEntry[], namesCluster = false): Line[] =>
  Array.from(groupBy(refusals, (entry) => `${entry.cluster} ${reasonOf(entry).phrase}`).values(), (alike) => ({
    cluster: namesCluster ? alike[0].cluster : undefined,
    at: alike.at(-1)!.at,
    says: phrase('audit.refused', { count: alike.length, users: usersIn(alike), reason: reasonOf(alike[0]) }),
  })).slice(0, namesCluster ? 2 * MOST_REASONS : MOST_REASONS);

const inOrder = (lines: readonly Line[], translator: Translator): Text[] =>
  sortBy(lines, ({ at }) => [at]).map(({ at, cluster, says }) =>
    translator.facts({ time: at }, ...(cluster ? [cluster] : []), says),
  );

function beginningOf(text: Text): Text {
  const end = text.findIndex((_span, at) => plainText(text.slice(0, at + 1)).length > LONGEST_WORDS);
  return end < 0 ? text : [...text.slice(0, end), { words: '…' }];
}

/** All that happened to one offer. */
export function fixRow(entries: NonEmpty<AuditEntry>, translator: Translator, namesCluster: boolean): SlackBlock[] {
  const [{ subject, cluster, change }] = entries;
  // The words above a button may leave it to the approver to choose a label's node.
  const isLabel = isOfNode(change) && stepsOf(change).some(({ action }) => action === 'label-node');
  const decisions = entries.flatMap((entry, index): Line[] => {
    const { event, at, users } = entry;
    if (event === 'refused' || event === 'applying' || event === 'undoing') return [];
    if (event === 'applied' && isLabel)
      return [{ at, says: { spans: translator.paragraph(changeSentences(change, 'done')) } }];
    const values = {
      users: mentions(users),
      reason: reasonOf(entry),
      pull: entry.pullRequest?.name ?? phrase('item.pull-request'),
    };
    // Another pull request would have been asked for first.
    const earlier = entries.slice(0, index).findLast((one) => !isRefusal(one));
    const isReopened = event === 'opened' && earlier?.event === 'closed';
    return [{ at, says: phrase(`audit.${isReopened ? 'reopened' : event}`, values) }];
  });
  const shown = entries.find((entry) => entry.shown)?.shown?.text;
  const spans = shown && beginningOf(inLanguage(shown, translator.audience.language));
  const pull = entries.findLast((entry) => entry.pullRequest)?.pullRequest;
  const fix = spans
    ? translator.say('history.offered', { words: { spans } })
    : translator.paragraph(pull ? [phrase(`remedy.${pull.remedy}`)] : changeSentences(change, 'step'));
  const hidesDiff = translator.audience.hidesTaints && editOf(change, 'tolerations');
  const diff = workloadActionOf(change) && !pull && !hidesDiff ? code(clip(diffOf(change), LONGEST_DIFF)) : [];
  const lines = inOrder([...decisions, ...refusalLines(entries.filter(isRefusal))], translator);
  const head = translator.facts(...(namesCluster ? [cluster] : []), subject, { spans: fix });
  return [section(joinText([head, ...lines], '\n'), linkTo(pull?.url ?? '', translator)), ...diff];
}

export type HistoryPage = Partial<Pick<ButtonOf<'history'>, 'page' | 'namespace' | 'cluster'>>;

/** One row for each fix that someone decided, the latest first. `entries` are oldest first, and pages count from 1. */
export function historyView(
  entries: readonly AuditEntry[],
  translator: Translator,
  clusters: readonly string[],
  { page = 1, namespace, cluster }: HistoryPage = {},
  openPullRequests: readonly string[] = [],
): Message {
  if (entries.length === 0)
    return message(translator.say('history.empty', { cluster: clusterNames(clusters, translator) }));
  const namesCluster = clusters.length > 1;
  const byOffer = [...groupBy(entries, ({ offer }) => offer).values()];
  const decided = sortBy(
    byOffer.filter((own) => !own.every(isRefusal)),
    (own) => [-own.findLast((entry) => !isRefusal(entry))!.at],
  );
  const pages = Math.max(1, Math.ceil(decided.length / FIXES_PER_PAGE));
  const shown = Math.min(page, pages);
  const undecided = shown === 1 ? refusalLines(byOffer.filter((own) => own.every(isRefusal)).flat(), namesCluster) : [];
  const title = translator.say('history.title');
  const { language } = translator.audience;
  const where = phrase(namesCluster ? 'fact.clusters' : 'fact.cluster', { cluster: clusters });
  const footer = [
    ...(openPullRequests.length > 0
      ? [section(translator.say('history.open-pull-requests', { pulls: openPullRequests }))]
      : []),
    ...(undecided.length > 0
      ? [section(joinText([translator.say('history.undecided'), ...inOrder(undecided, translator)], '\n'))]
      : []),
    context(translator.facts(where, phrase('history.page', { page: shown, pages }))),
    ...actions(
      shown < pages
        ? [button({ kind: 'history', page: shown + 1, language, namespace, cluster }, translator.plain('button.older'))]
        : [],
    ),
  ];
  const rows = decided
    .slice((shown - 1) * FIXES_PER_PAGE, shown * FIXES_PER_PAGE)
    .flatMap((own) => fixRow(own, translator, namesCluster));
  return message(title, [heading(title), ...rows], footer);
}
