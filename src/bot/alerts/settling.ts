import type { Timings } from '../../common/timings.js';

/** Remembers since when each untold cause has been seen without a break. Each replica watches for itself. */
export class Settling {
  private earlier = new Map<string, number>();
  private current = new Map<string, number>();

  constructor(private readonly timings: Timings) {}

  /** A cause that the last sweep did not ask about starts afresh. */
  beginSweep(): void {
    [this.earlier, this.current] = [this.current, new Map()];
  }

  isSettled(key: string, { mayPass }: { mayPass: boolean }, now: number): boolean {
    const since = this.earlier.get(key) ?? now;
    this.current.set(key, since);
    return now - since >= (mayPass ? this.timings.settleIfMayPassMs : this.timings.settleMs);
  }
}
