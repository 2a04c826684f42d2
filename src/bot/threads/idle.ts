import { LRUCache } from 'lru-cache';
import { readUsage } from '../../cluster/api/usage.js';
import { keyOf } from '../../cluster/model/pod.js';
import type { Resources } from '../../cluster/quantity.js';
import { inEveryLanguage, inLanguage } from '../../i18n/language.js';
import { Translator } from '../../i18n/translator.js';
import { idleNote, type UsageReader } from '../../queries/idle.js';
import type { Answer } from '../../remedies/remedy.js';
import type { Thread } from '../../store/thread.js';
import type { Bot } from '../bot.js';

/** A new sample at every refresh would edit the thread every time. */
const samples = new LRUCache<string, Promise<Resources | undefined>>({ max: 2000, ttl: 15 * 60_000 });

/** For a thread whose reports were just made from `answer`. */
export async function withIdleNote(bot: Bot, thread: Thread, answer: Answer | undefined): Promise<Thread> {
  const usageOf: UsageReader = (pod) => {
    if (!samples.has(keyOf(pod))) samples.set(keyOf(pod), readUsage(bot.kube, pod));
    return samples.get(keyOf(pod))!;
  };
  const { reports } = thread;
  const note = answer && (await idleNote(answer, bot.live.cluster, bot.fleet.accessIn(thread.channel).limits, usageOf));
  if (!note || !reports) return thread;
  return {
    ...thread,
    reports: inEveryLanguage((language) => {
      const report = inLanguage(reports, language);
      return { ...report, advice: [{ type: 'text' as const, text: new Translator({ language }).show(note) }] };
    }),
  };
}
