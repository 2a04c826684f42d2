import type { Subject } from '../cluster/model/workload.js';
import type { Language } from '../i18n/language.js';
import type { Cause } from '../kube-messages/wordings.js';

export interface Member {
  subject: Subject;
  /** The pod that shows the cause. */
  pod?: string;
  cause?: Cause;
}

/** Something that the bot follows. Once it exists, only the sweep writes it. */
export interface Incident {
  id: string;
  kind: 'question' | 'alert' | 'digest';
  channel: string;
  language: Language;
  mention: string[];
  /** Capped; `workloads` and `pods` count them all. */
  members: Member[];
  workloads: number;
  pods: number;
  /** A question about one pod follows that pod alone. */
  onlyPod?: boolean;
  /** Of all its workloads, beyond the cap too. */
  namespaces?: string[];
  /** Its causes: zero for one that holds now, else when it was last seen. As a rule only a digest has several. */
  causes: Record<string, number>;
  /** The keys of the workloads that it has had and that still wait, so that its thread learns when each stops. */
  waiting?: string[];
  openedAt: number;
  since: number;
  clearSince?: number;
  resolvedAt?: number;
  /** Its workloads are still stuck, and belong to another incident now. */
  merged?: boolean;
  /** A question that has been followed for long enough, and may still be stuck. */
  expired?: boolean;
  /** Changes whenever the thread should be looked at again. */
  revision: string;
}

/** When to look at a thread again though its incident has not changed. */
export interface NextLook {
  at: number;
  /** Set while its refreshes fail. Nothing is tried before `at`. */
  failingSince?: number;
  /** It is looked at even if its incident is over, since a pull request tells only the threads that show it. */
  isEndingDue?: boolean;
}

export const MOST_MEMBERS = 200;
