import { groupBy, sortBy, unique, type NonEmpty } from '../../common/collections.js';
import { phrase, type Phrase, type Value } from '../../i18n/phrase.js';
import { joinText, type Text } from '../../i18n/text.js';
import { Translator } from '../../i18n/translator.js';
import { actionSentences } from '../../report/fixes.js';
import type { AuditEntry } from '../../store/audit-entry.js';
import type { ButtonOf } from '../buttons.js';
import {
  actions,
  BlockBudget,
  button,
  context,
  heading,
  message,
  section,
  type Message,
  type SlackBlock,
} from './blocks.js';
import { clusterNames } from './cluster-names.js';
import { mentions } from './offer.js';

const FIXES_PER_PAGE = 10;
const MOST_REASONS = 5;

/** The reasons that refused clicks and abandoned approvals are audited with. */
const REASONS = [
  'outsider',
  'not-approver',
  'lookup-failed',
  'expired',
  'needs-someone-else',
  'stale',
  'undo-expired',
  'changed-since',
  'would-evict',
  'would-stop',
  'api-server',
  'pod-gone',
  'node-changed',
  'needs-cluster-approver',
  'more-than-shown',
  'now-high-risk',
  'too-late',
  'replayed',
  'refused',
] as const;

const reasonOf = ({ reason }: AuditEntry): Phrase =>
  phrase(`why-not.${REASONS.find((known) => reason?.startsWith(known)) ?? 'other'}`);

const isRefusal = ({ event }: AuditEntry): boolean => event === 'refused';

const usersIn = (entries: readonly AuditEntry[]): Value => mentions(unique(entries.flatMap(({ users }) => users)));

interface Line {
  at: number;
  says: Phrase;
}

/** However many there are, a line for each reason, at the time of the last. */
const refusalLines = (refusals: readonly AuditEntry[]): Line[] =>
  Array.from(groupBy(refusals, (entry) => reasonOf(entry).phrase).values(), (alike) => ({
    at: alike.at(-1)!.at,
    says: phrase('audit.refused', { count: alike.length, users: usersIn(alike), reason: reasonOf(alike[0]) }),
  })).slice(0, MOST_REASONS);

const inOrder = (lines: readonly Line[], translator: Translator): Text[] =>
  sortBy(lines, ({ at }) => [at]).map(({ at, says }) => joinText([[{ time: at }], translator.show(says)], ' · '));

/** All that happened to one offer. */
export function fixRow(entries: NonEmpty<AuditEntry>, translator: Translator, namesCluster: boolean): SlackBlock {
  const [{ subject, cluster }] = entries;
  const decisions = entries.flatMap((entry): Line[] => {
    const { event, at, users } = entry;
    if (event === 'refused' || event === 'applying' || event === 'undoing') return [];
    return [{ at, says: phrase(`audit.${event}`, { users: mentions(users), reason: reasonOf(entry) }) }];
  });
  const fix = translator.paragraph(actionSentences(entries[0], 'step'));
  const lines = inOrder([...decisions, ...refusalLines(entries.filter(isRefusal))], translator);
  return section(
    joinText(
      [joinText([...(namesCluster ? [translator.show(cluster)] : []), translator.show(subject), fix], ' · '), ...lines],
      '\n',
    ),
  );
}

export type HistoryPage = Partial<Pick<ButtonOf<'history'>, 'page' | 'namespace' | 'cluster'>>;

/** One row for each fix that someone decided, the latest first. `entries` are oldest first, and pages count from 1. */
export function historyView(
  entries: readonly AuditEntry[],
  translator: Translator,
  clusters: readonly string[],
  { page = 1, namespace, cluster }: HistoryPage = {},
): Message {
  if (entries.length === 0)
    return message(translator.say('history.empty', { cluster: clusterNames(clusters, translator) }));
  const byOffer = [...groupBy(entries, ({ offer }) => offer).values()];
  const decided = sortBy(
    byOffer.filter((own) => !own.every(isRefusal)),
    (own) => [-own.findLast((entry) => !isRefusal(entry))!.at],
  );
  const pages = Math.max(1, Math.ceil(decided.length / FIXES_PER_PAGE));
  const shown = Math.min(page, pages);
  const undecided = shown === 1 ? refusalLines(byOffer.filter((own) => own.every(isRefusal)).flat()) : [];
  const title = translator.say('history.title');
  const { language } = translator.audience;
  const budget = new BlockBudget();
  const footer = budget.whole([
    ...(undecided.length > 0
      ? [section(joinText([translator.say('history.undecided'), ...inOrder(undecided, translator)], '\n'))]
      : []),
    context(
      joinText(
        [
          translator.say(clusters.length > 1 ? 'fact.clusters' : 'fact.cluster', { cluster: clusters }),
          translator.say('history.page', { page: shown, pages }),
        ],
        ' · ',
      ),
    ),
    ...actions(
      shown < pages
        ? [button({ kind: 'history', page: shown + 1, language, namespace, cluster }, translator.plain('button.older'))]
        : [],
    ),
  ]);
  const rows = decided
    .slice((shown - 1) * FIXES_PER_PAGE, shown * FIXES_PER_PAGE)
    .map((own) => fixRow(own, translator, clusters.length > 1));
  return message(title, [...budget.leading([heading(title), ...rows]), ...footer]);
}
