import type { Pod } from '../cluster/model/pod.js';
import type { Subject } from '../cluster/model/workload.js';
import type { Clock } from '../common/clock.js';
import { groupBy } from '../common/collections.js';
import { hashOf, newId } from '../common/ids.js';
import { situationKey, type Stuck } from '../diagnosis/stuck.js';
import type { PodGuard } from '../queries/inquiry.js';
import { Table } from '../store/tables.js';
import type { Bot } from './bot.js';
import { lineageKey } from './members.js';

/** After the second death. Each further one multiplies it. */
const FIRST_PAUSE_MS = 10 * 60_000;
const PAUSE_FACTOR = 6;
const LONGEST_PAUSE_MS = 24 * 60 * 60_000;
const REMEMBERED_MS = 7 * LONGEST_PAUSE_MS;

/** A pod that is being diagnosed or planned for. */
export interface InHand {
  /** Equal for pods that would be examined in the same way. */
  key: string;
  subject: Subject;
}

/** A process died with this pod in hand. `at` is when its successor found that out. */
type Death = InHand & { at: number };

/** Notes the pod in hand where the next process will find it. */
export interface Marker {
  /** What dead processes had in hand. */
  leftovers: readonly InHand[];
  /** It has lasted by the time it returns. Without a pod, it clears the mark. */
  mark(inHand?: InHand): void;
}

export class SetAside extends Error {
  constructor(readonly subject: Subject) {
    super('The pod is set aside');
  }
}

/** Nothing after one death, which may have had any cause. */
function pausedUntil(deaths: readonly Death[]): number {
  if (deaths.length < 2) return 0;
  const pauseMs = Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * PAUSE_FACTOR ** (deaths.length - 2));
  return Math.max(...deaths.map(({ at }) => at)) + pauseMs;
}

/** Keeps every replica from a pod that has twice been in hand when a process died, until it changes or has waited. */
export class Quarantine implements PodGuard {
  private readonly unreported: Map<string, Death>;
  private until = new Map<string, number>();
  private isHandling = false;

  constructor(
    private readonly self: () => Pick<Bot, 'live' | 'store' | 'metrics' | 'log'>,
    private readonly clock: Clock,
    private readonly marker?: Marker,
  ) {
    this.unreported = new Map(marker?.leftovers.map((inHand) => [newId(), { ...inHand, at: clock.now() }]));
  }

  /** Tells the other replicas what this one died with, and learns the same of them. Otherwise it only reads. */
  async sync(): Promise<void> {
    const { store, metrics, log } = this.self();
    const table = new Table<Death>(store.redis, `${store.prefix}:deaths`, REMEMBERED_MS);
    for (const [id, death] of this.unreported) {
      await table.set(id, death);
      this.unreported.delete(id);
    }
    const all = await table.all();
    for (const [id, { at }] of all) if (this.clock.now() - at > REMEMBERED_MS && all.delete(id)) await table.delete(id);

    const until = new Map<string, number>();
    for (const [key, deaths] of groupBy([...all.values()], (death) => death.key)) {
      const end = pausedUntil(deaths);
      until.set(key, end);
      if (end <= this.clock.now() || end === this.until.get(key)) continue;
      metrics.setAside.inc({ kind: 'pod' });
      log.error({ subject: deaths[0].subject, deaths: deaths.length, until: new Date(end) }, 'A pod is set aside');
    }
    this.until = until;
  }

  holds(stuck: Stuck, pod: Pod | undefined): boolean {
    return this.until.size > 0 && (this.until.get(this.keyOf(stuck, pod)) ?? 0) > this.clock.now();
  }

  /** Runs synchronous work on a pod, so that no other can be blamed for a death meanwhile. Throws `SetAside`. */
  handle<T>(stuck: Stuck, pod: Pod | undefined, work: () => T): T {
    if (this.isHandling) return work();
    if (this.holds(stuck, pod)) throw new SetAside(stuck.subject);
    this.marker?.mark({ key: this.keyOf(stuck, pod), subject: stuck.subject });
    this.isHandling = true;
    try {
      return work();
    } finally {
      this.isHandling = false;
      this.marker?.mark();
    }
  }

  /** Replicas and the runs of one job count as one, or each would cost two deaths of its own. */
  private keyOf({ subject }: Stuck, pod: Pod | undefined): string {
    return hashOf([lineageKey({ subject }), pod && situationKey(pod, this.self().live.cluster)]);
  }
}
