import type { Job as QueuedJob } from 'bullmq';
import queue from 'p-queue';
import type { Job, JobResult } from './job.js';

const FIRST_PAUSE_MS = 30_000;
const PAUSE_FACTOR = 10;
const LONGEST_PAUSE_MS = 24 * 60 * 60_000;

/** Kept as the job's progress, so it outlives the process and ends with the job. */
interface History {
  /** How often the job was in hand when the process died. */
  deaths?: number;
  isInHand?: boolean;
}

/**
 * Runs the jobs that a process has died with. Many are in hand at once, so the first death proves nothing about any.
 * They then run one at a time, each marked first, and the one that is still marked after a death is set aside.
 */
export class Suspects {
  private readonly turns = new queue.default({ concurrency: 1 });

  /** `onSetAside` may throw, to end the job. */
  async run(
    queued: QueuedJob<Job>,
    work: () => Promise<JobResult>,
    onSetAside: (deaths: number) => void,
  ): Promise<JobResult> {
    const { deaths = 1, isInHand } = queued.progress as History;
    if (isInHand) {
      await queued.updateProgress({ deaths: deaths + 1 } satisfies History);
      onSetAside(deaths + 1);
      return { laterMs: Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * PAUSE_FACTOR ** (deaths - 1)) };
    }
    return this.turns.add(async () => {
      await queued.updateProgress({ deaths, isInHand: true } satisfies History);
      return work().finally(() => queued.updateProgress({} satisfies History));
    });
  }
}
