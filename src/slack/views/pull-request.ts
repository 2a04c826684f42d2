import type { types } from '@slack/bolt';
import { DAY_MS } from '../../common/duration.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { joinText, type Text } from '../../i18n/text.js';
import type { Translator } from '../../i18n/translator.js';
import { refusalSentence } from '../../report/remedies.js';
import {
  isOpened,
  pullRequestName,
  type OpenedPullRequest,
  type PodCounts,
  type PullRequest,
} from '../../store/pull-request.js';
import { button, clusterLine, message, section, withIcon, type Message } from './blocks.js';

/** The address is the forge's own word, and Slack refuses a whole message for a bad one. */
export const linkTo = (url: string, translator: Translator, position?: number): types.Button | undefined =>
  /^https?:\/\/\S{1,2900}$/.test(url)
    ? button({ kind: 'link' }, translator.plain('button.view-pull-request'), { url, position })
    : undefined;

type Progress = [icon: string, ...sentences: Phrase[]];

function podProgress(pods: PodCounts | undefined): Progress {
  if (!pods) return ['🟡', phrase('pull.pods-starting')];
  const { total, running, stuck } = pods;
  if (stuck > 0) return ['⚠️', phrase('pull.pods-stuck', { count: stuck })];
  if (total === 0) return ['✅', phrase('pull.pods-none')];
  return [running < total ? '🟡' : '✅', phrase('pull.pods-running', { running, count: total })];
}

function progressOf(pull: OpenedPullRequest): Progress {
  const { state, offer, since, polledAt, syncedAt, pods, isNeedless, isGivenUp } = pull;
  if (state === 'closed') return ['✖️', phrase('pull.closed')];
  if (isGivenUp) return ['⚪', phrase('pull.unfollowed')];
  // The reply outlives the record if Redis is emptied, so it is dated. The date moves once a day.
  const at = { time: polledAt - ((polledAt - since) % DAY_MS) };
  if (state === 'open') return ['🟡', isNeedless ? phrase('pull.needless') : phrase('pull.awaited-review', { at })];
  const { kind, name, isManual } = offer.edit.deployer;
  if (!syncedAt)
    return ['🟡', phrase(isManual ? 'pull.awaits-manual-sync' : 'pull.awaits-sync', { kind: { plain: kind }, name })];
  const [icon, ...ofPods] = podProgress(pods);
  return [icon, phrase('pull.synced'), ...ofPods];
}

const openingOf = (pull: OpenedPullRequest): Phrase =>
  phrase(pull.wasFound ? 'pull.found' : 'pull.opened', {
    pull: pullRequestName(pull),
    user: { slackId: pull.asked.by },
  });

function storyOf(pull: PullRequest): Progress {
  const { offer, lastError } = pull;
  const user = { slackId: pull.asked.by };
  if (pull.state === 'asked')
    return lastError
      ? ['⚠️', phrase('pull.asked', { user }), refusalSentence(lastError), phrase('pull.retrying')]
      : ['🟡', phrase('pull.opening', { user, branch: offer.edit.base })];
  if (pull.state === 'not-opened') {
    const { failure } = pull;
    const why = 'detail' in failure ? refusalSentence(failure) : phrase(`pull.not-opened.${failure.reason}`);
    return ['⚠️', phrase('pull.asked', { user }), why];
  }
  const [icon, ...progress] = progressOf(pull);
  return [
    icon,
    openingOf(pull),
    ...progress,
    ...(lastError ? [phrase('pull.unread', { host: { quoted: lastError.detail } })] : []),
  ];
}

/** The one reply that follows a pull request, from the click to Running pods. */
export function pullRequestView(pull: PullRequest, translator: Translator, isResolved = false): Message {
  // Its pods are counted for an hour, and the wait may end later than that.
  const isOutdated = isResolved && isOpened(pull) && pull.pods && pull.pods.stuck > 0;
  const [icon, ...sentences] = storyOf(isOutdated ? { ...pull, pods: { total: 0, running: 0, stuck: 0 } } : pull);
  const summary = withIcon(icon, translator.paragraph(sentences));
  const link = isOpened(pull) ? linkTo(pull.url, translator) : undefined;
  return message(summary, [section(summary, link), ...clusterLine(translator)]);
}

export type ListedPullRequest = OpenedPullRequest & { cluster: string };

/** The row that the Home tab shows for a pull request. */
export function pullRequestRow(pull: ListedPullRequest, translator: Translator): Text {
  const facts = translator.facts(pull.cluster, pull.offer.subject, phrase(`remedy.${pull.offer.remedy}`));
  return joinText([facts, translator.facts({ time: pull.since }, openingOf(pull))], '\n');
}
