import { uniqueBy } from '../../common/collections.js';
import { causesOf, type Diagnosis } from '../../diagnosis/diagnosis.js';
import { phrase } from '../../i18n/phrase.js';
import { Translator } from '../../i18n/translator.js';
import { explainPaste, nothingWaits } from '../../paste/explain-paste.js';
import { joinPastes, type PastedPod } from '../../paste/read-paste.js';
import type { Person, Request } from '../../queue/request.js';
import { adviceBlocks } from '../../report/remedies.js';
import { lastingError } from '../../slack/errors.js';
import { message, note, renderBlocks, type Message } from '../../slack/views/blocks.js';
import { pasteHeadView, pasteView, type LivePod } from '../../slack/views/paste.js';
import type { PasteThread } from '../../store/paste-thread.js';
import { refusalToAnswer } from '../authorise.js';
import { translatorFor, type Bot } from '../bot.js';
import { askableClusters } from '../fleet/clusters.js';
import { postAnswer } from './pages.js';

const MOST_REPLIES = 3;

async function livePodsLike(bot: Bot, asker: Person, { subject }: Diagnosis): Promise<LivePod[]> {
  if (!subject) return [];
  const { askable } = await askableClusters(bot, asker);
  const { answers } = await bot.fleetClient.ask(askable, 'pod', () => ({ channel: asker.channel, pod: subject }));
  return answers.flatMap(({ cluster, result }) => (result ? { subject: result, cluster: cluster.name } : []));
}

async function publish(bot: Bot, paste: PasteThread, edits: boolean): Promise<void> {
  const { id, channel, language, user, posts } = paste;
  const translator = new Translator({
    language,
    cluster: bot.rules.clusterName,
    ...bot.fleet.accessIn(channel).limits,
  });
  const all = explainPaste(paste.pods);
  // Replicas say the same thing.
  const shown = uniqueBy(all, (diagnosis) => causesOf(diagnosis).join()).slice(0, MOST_REPLIES);
  const live = await Promise.all(shown.map((diagnosis) => livePodsLike(bot, { user, channel }, diagnosis)));
  const replies = shown.map((diagnosis, at) => {
    const unexplained = at === shown.length - 1 ? all.length - shown.length : 0;
    const followsHead = at === 0 && !paste.parentTs;
    return pasteView(
      diagnosis,
      { unexplained, live: live[at]!, id, followsHead, showsDetails: paste.showsDetails },
      translator,
    );
  });
  const views = paste.parentTs ? replies : [pasteHeadView(shown[0]!, user, translator), ...replies];
  await postAnswer(bot, paste, views, edits, () => bot.store.pastes.set(id, paste));
  await bot.store.pastesByPost.set(`${channel}:${paste.parentTs ?? posts[0]}`, id);
}

/** Adds a paste to what was pasted before in the same thread. */
async function withEarlier(
  { store }: Bot,
  { id, from, pods, surroundings, parentTs }: Request & { type: 'paste' },
): Promise<PastedPod[]> {
  const earlierId = parentTs && (await store.pastesByPost.get(`${from.channel}:${parentTs}`));
  const earlier = earlierId && earlierId !== id ? ((await store.pastes.get(earlierId))?.pods ?? []) : [];
  return joinPastes(earlier, pods, surroundings);
}

/** Answers in the channel or thread. Returns a private message only if that cannot be done, or nothing waits. */
export async function runPaste(bot: Bot, request: Request & { type: 'paste' }): Promise<Message | undefined> {
  const { id, from, parentTs } = request;
  const translator = await translatorFor(bot, from, request.language);
  const refusal = await refusalToAnswer(bot, from);
  if (refusal) return note(translator, refusal);
  const pods = await withEarlier(bot, request);
  const [first, ...others] = explainPaste(pods);
  if (!first) {
    if (request.surroundings && pods.length === 0) return note(translator, phrase('paste.needs-pod'));
    const advice = nothingWaits(pods);
    return message(translator.paragraph(advice.says), renderBlocks(adviceBlocks(advice, translator)));
  }
  const fresh = {
    id,
    channel: from.channel,
    user: from.user,
    language: translator.audience.language,
    parentTs,
    pods,
    posts: [],
  };
  try {
    await publish(bot, (await bot.store.pastes.get(id)) ?? fresh, false);
    return undefined;
  } catch (error) {
    if (!lastingError(error)) throw error;
    return pasteView(first, { unexplained: others.length, live: await livePodsLike(bot, from, first) }, translator);
  }
}

export const showPasteAgain = (bot: Bot, paste: PasteThread): Promise<void> => publish(bot, paste, true);
