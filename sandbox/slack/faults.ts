export type Fault =
  | { status: 429; retryAfter: number }
  | { status: 500 }
  | { error: string }
  /** The call has no effect and is never answered. */
  | { hang: true }
  /** The call takes effect, then the connection breaks. */
  | { loseAnswer: true };

const POST_BURST = 3;
const POST_INTERVAL_MS = 1000;

/** Failures that a test has asked for, and Slack's limit on posts to one channel. */
export class Faults {
  private planned: { method: string; fault: Fault; times: number }[] = [];
  /** When each channel will have its whole burst again. */
  private readonly refilledAt = new Map<string, number>();

  constructor(public limitPosts: boolean) {}

  plan(method: string, fault: Fault, times: number): void {
    this.planned.push({ method, fault, times });
  }

  next(method: string, channel: unknown): Fault | undefined {
    const plan = this.planned.find((plan) => plan.method === method && plan.times > 0);
    if (plan) {
      plan.times--;
      return plan.fault;
    }
    return this.limitPosts && method === 'chat.postMessage' ? this.spendPost(String(channel)) : undefined;
  }

  clear(): void {
    this.planned = [];
    this.refilledAt.clear();
  }

  private spendPost(channel: string): Fault | undefined {
    const now = Date.now();
    const refilledAt = Math.max(now, this.refilledAt.get(channel) ?? 0) + POST_INTERVAL_MS;
    if (refilledAt - now > POST_BURST * POST_INTERVAL_MS) return { status: 429, retryAfter: 1 };
    this.refilledAt.set(channel, refilledAt);
    return undefined;
  }
}
