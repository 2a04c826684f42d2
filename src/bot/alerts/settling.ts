/** How long a new cause must last before it is told. The scheduler can take ten seconds to retry a pod that now fits. */
const SETTLE_MS = 2500;
const SETTLE_IF_MAY_PASS_MS = 15_000;

/** Remembers since when each untold cause has been seen without a break. Each replica watches for itself. */
export class Settling {
  private earlier = new Map<string, number>();
  private current = new Map<string, number>();

  /** A cause that the last sweep did not ask about starts afresh. */
  beginSweep(): void {
    [this.earlier, this.current] = [this.current, new Map()];
  }

  isSettled(key: string, { mayPass }: { mayPass: boolean }, now: number): boolean {
    const since = this.earlier.get(key) ?? now;
    this.current.set(key, since);
    return now - since >= (mayPass ? SETTLE_IF_MAY_PASS_MS : SETTLE_MS);
  }
}
