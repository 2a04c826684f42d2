import { LRUCache } from 'lru-cache';
import { readUsage } from '../../cluster/api/usage.js';
import { keyOf } from '../../cluster/model/pod.js';
import type { Resources } from '../../cluster/quantity.js';
import { inEveryLanguage, inLanguage } from '../../i18n/language.js';
import { Translator } from '../../i18n/translator.js';
import { idleNote, type UsageReader } from '../../queries/idle.js';
import type { Explanation } from '../../remedies/remedy.js';
import type { Part } from '../../report/answer.js';
import type { Thread } from '../../store/thread.js';
import type { Bot } from '../bot.js';

/** A new sample at every refresh would edit the thread every time. */
const samples = new LRUCache<string, Promise<Resources | undefined>>({ max: 2000, ttl: 15 * 60_000 });

/** For a thread whose answers were just made from `explanation`. */
export async function withIdleNote(bot: Bot, thread: Thread, explanation: Explanation | undefined): Promise<Thread> {
  const usageOf: UsageReader = (pod) => {
    if (!samples.has(keyOf(pod))) samples.set(keyOf(pod), readUsage(bot.kube, pod));
    return samples.get(keyOf(pod))!;
  };
  const { answers } = thread;
  const note =
    explanation && (await idleNote(explanation, bot.live.cluster, bot.fleet.accessIn(thread.channel).limits, usageOf));
  if (!note || !answers) return thread;
  return {
    ...thread,
    answers: inEveryLanguage((language) => {
      const [answer, translator] = [inLanguage(answers, language), new Translator({ language })];
      const blocks = [{ type: 'text' as const, text: translator.show(note) }];
      const advice: Part = { id: 'advice', role: 'advice', title: translator.say('report.advice'), blocks };
      return { ...answer, parts: [...answer.parts, advice] };
    }),
  };
}
