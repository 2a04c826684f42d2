import { hashOf } from '../../common/ids.js';
import type { Bot } from '../bot.js';

interface Report {
  /** Whatever differs when the threads have something new to show. */
  news: unknown;
  /** The hash that `markReported` was last given. */
  reported: string | undefined;
  threadIds: readonly string[];
  /** The threads should diagnose the pods again. */
  recheck: boolean;
  audit?: () => Promise<void>;
  markReported: (reported: string) => Promise<unknown>;
}

/** Call it after saving the record. The news is marked last, so a crash at any point still leads to a report. */
export async function reportOnce({ queues }: Bot, report: Report): Promise<void> {
  const { news, reported, threadIds, recheck, audit, markReported } = report;
  const hash = hashOf(news);
  if (hash === reported) return;
  await audit?.();
  for (const threadId of threadIds) await queues.add({ type: 'refresh', threadId, urgent: true, recheck });
  await markReported(hash);
}
