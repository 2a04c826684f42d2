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
  /** When each cause was last seen. Only a digest has more than one. */
  causes: Record<string, number>;
  openedAt: number;
  since: number;
  clearSince?: number;
  resolvedAt?: number;
  /** Its workloads are still stuck, and belong to another incident now. */
  merged?: boolean;
  /** Changes whenever the thread should be looked at again. */
  revision: string;
}
