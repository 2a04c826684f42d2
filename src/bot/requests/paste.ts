import { phrase } from '../../i18n/phrase.js';
import { isWaiting, joinPastes, type PastedPod } from '../../paste/read-paste.js';
import type { Request } from '../../queue/request.js';
import { note } from '../../slack/views/blocks.js';
import { wordsView } from '../../slack/views/replies.js';
import type { PostedPaste } from '../../store/posted-answer.js';
import { pasteViews, resultFor } from '../answers/paste.js';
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
  if (pods.length === 0)
    return note(translator, phrase(request.surroundings ? 'paste.needs-pod' : 'paste.unrecognised'));
  if (!pods.some(isWaiting)) return wordsView(resultFor(bot, pods).insteadFor(translator));
  const [{ user, channel }, { language }] = [from, translator.audience];
  const paste: PostedPaste = { kind: 'paste', id, channel, user, language, parentTs, pods, posts: {} };
  const { posted, refusal: refusedPost } = await publish(bot, id, () => paste, 'urgent');
  if (refusedPost) return (await pasteViews(bot, posted, true)).replies[0];
  await bot.store.pastesByPost.set(`${channel}:${parentTs ?? posted.posts['head']?.ts}`, id);
  return undefined;
}
