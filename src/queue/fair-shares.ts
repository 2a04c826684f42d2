import type { Job, JobResult } from './job.js';

const MOST_AT_ONCE = 2;
const WAIT_MS = 250;

/** Keeps one person's requests from taking all the workers, or most of the turns of the event loop. */
export class FairShares {
  private readonly running = new Map<string, number>();

  async run(job: Job, work: () => Promise<JobResult>): Promise<JobResult> {
    if (!('from' in job)) return work();
    // Clicks have a share of their own, so that an approval does not wait for its approver's forecasts.
    const share = `${job.from.user} ${job.type === 'click'}`;
    if ((this.running.get(share) ?? 0) >= MOST_AT_ONCE) return { laterMs: WAIT_MS };
    this.count(share, 1);
    try {
      return await work();
    } finally {
      this.count(share, -1);
    }
  }

  private count(share: string, step: 1 | -1): void {
    const running = (this.running.get(share) ?? 0) + step;
    if (running > 0) this.running.set(share, running);
    else this.running.delete(share);
  }
}
