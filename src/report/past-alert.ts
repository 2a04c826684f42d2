import type { Subject } from '../cluster/model/workload.js';
import { groupBy, sortBy, sumBy } from '../common/collections.js';
import type { Cause } from '../kube-messages/wordings.js';

export const MOST_PAST_ALERTS = 10_000;
export const MOST_KEPT_WORKLOADS = 20;

/** What ended an incident. `room` and `new-pods` are changes outside Unpend of which the cluster shows more. */
export type Ending =
  | { by: 'fix'; users: string[] }
  | { by: 'pull-request' | 'deletion' | 'scale-down' | 'new-pods' }
  /** With `isMixed`, a fix or a merge ended the wait of only some of its workloads. */
  | { by: 'outside'; isMixed?: true }
  | { by: 'room'; node: string };

export const isMixed = (ending: Ending | undefined): boolean => ending?.by === 'outside' && Boolean(ending.isMixed);

export interface Spell {
  since: number;
  resolvedAt: number;
}

/** An alert that is over. `unpend incidents -o json` prints it, so it only gains fields. */
export interface PastAlert extends Spell {
  id: string;
  cluster: string;
  workloads: (Subject & { cause?: Cause })[];
  endedBy?: Ending['by'];
  ending?: Ending;
  /** The address of its thread. */
  url?: string;
  /** Set by `wholeAlerts`. One that was reopened has several. */
  spells?: Spell[];
  /** Its thread has reopened and is open now. This is not stored. */
  isBack?: boolean;
}

/** Spells that overlap are one, as is a spell that was stored again with its ending. */
function distinct(all: readonly Spell[]): Spell[] {
  const spells: Spell[] = [];
  for (const { since, resolvedAt } of sortBy(all, (spell) => [spell.since])) {
    const last = spells.at(-1);
    if (last && since <= last.resolvedAt) last.resolvedAt = Math.max(last.resolvedAt, resolvedAt);
    else spells.push({ since, resolvedAt });
  }
  return spells;
}

/** Each spell is stored by itself. This makes one alert of them, with its last ending, and puts the latest first. */
export function wholeAlerts(stored: readonly PastAlert[]): PastAlert[] {
  const latestFirst = sortBy(stored, ({ resolvedAt, endedBy }) => [-resolvedAt, endedBy === undefined]);
  return Array.from(groupBy(latestFirst, ({ id }) => id).values(), (own) => {
    const spells = distinct(own);
    return { ...own[0], since: spells[0]!.since, url: own.find(({ url }) => url)?.url, spells };
  });
}

/** The time between its spells does not count. */
export const lengthOf = (alert: PastAlert): number =>
  sumBy(alert.spells ?? [alert], ({ since, resolvedAt }) => resolvedAt - since);
