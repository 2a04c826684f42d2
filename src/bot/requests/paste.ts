import { phrase } from '../../i18n/phrase.js';
import { explainPaste, nothingWaits } from '../../paste/explain-paste.js';
import { joinPastes, type PastedPod } from '../../paste/read-paste.js';
import type { Request } from '../../queue/request.js';
import { adviceBlocks } from '../../report/remedies.js';
import { message, note, renderBlocks } from '../../slack/views/blocks.js';
import type { PostedPaste } from '../../store/posted-answer.js';
import { pasteViews } from '../answers/paste.js';
import { publish } from '../answers/publish.js';
import { refusalToAnswer } from '../authorise.js';
import { translatorFor, type Bot, type PrivateReply } from '../bot.js';

/** Adds a paste to what was pasted before in the same thread. */
async function withEarlier(
  { store }: Bot,
  { id, from, pods, surroundings, parentTs }: Request & { type: 'paste' },
): Promise<PastedPod[]> {
  const earlierId = parentTs && (await store.pastesByPost.get(`${from.channel}:${parentTs}`));
  const earlier = earlierId && earlierId !== id ? await store.answers.get(earlierId) : undefined;
  return joinPastes(earlier?.kind === 'paste' ? earlier.pods : [], pods, surroundings);
}

/** Answers in the channel or thread. Returns a private message only if that cannot be done, or nothing waits. */
export async function runPaste(bot: Bot, request: Request & { type: 'paste' }): Promise<PrivateReply> {
  const { id, from, parentTs } = request;
  const translator = await translatorFor(bot, from, request.language);
  const refusal = await refusalToAnswer(bot, from);
  if (refusal) return note(translator, refusal);
  const pods = await withEarlier(bot, request);
  if (explainPaste(pods).length === 0) {
    if (request.surroundings && pods.length === 0) return note(translator, phrase('paste.needs-pod'));
    const advice = nothingWaits(pods);
    return message(translator.paragraph(advice.says), renderBlocks(adviceBlocks(advice, translator)));
  }
  const [{ user, channel }, { language }] = [from, translator.audience];
  const paste: PostedPaste = { kind: 'paste', id, channel, user, language, parentTs, pods, posts: {} };
  const { posted, refusal: refusedPost } = await publish(bot, id, () => paste, 'urgent');
  if (refusedPost) return (await pasteViews(bot, posted, true)).replies[0];
  await bot.store.pastesByPost.set(`${channel}:${parentTs ?? posted.posts['head']?.ts}`, id);
  return undefined;
}
