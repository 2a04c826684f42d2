/** The Date header is cut to whole seconds, so a smaller skew than this cannot be told from none. */
const SMALLEST_SKEW_MS = 2000;

/** The API server's time, from the Date header of its responses. */
export class ServerClock {
  private skewMs = 0;

  /**
   * The header was written at some moment between `sentAt` and `receivedAt`, so a response only bounds the skew.
   * Moving no further than the bounds demand keeps a slow response from looking like a wrong clock.
   */
  observe(date: string | undefined, sentAt: number, receivedAt: number): void {
    const second = Date.parse(date ?? '');
    if (Number.isNaN(second)) return;
    this.skewMs = Math.min(Math.max(this.skewMs, second - receivedAt), second + 1000 - sentAt);
  }

  now(): number {
    return Date.now() + (Math.abs(this.skewMs) < SMALLEST_SKEW_MS ? 0 : this.skewMs);
  }
}
