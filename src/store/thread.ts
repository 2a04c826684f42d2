import type { Subject } from '../cluster/model/workload.js';
import { inLanguage, type Translated } from '../i18n/language.js';
import type { Text } from '../i18n/text.js';
import type { Answer } from '../report/answer.js';
import type { Ending } from '../report/past-alert.js';
import type { Incident, Member } from './incident.js';
import type { Posted } from './posted-answer.js';

export type Phase = 'stuck' | 'starting' | 'resolved' | 'merged' | 'expired';

/** A reply that tells of a change, since an edit notifies nobody. */
export interface Notice {
  id: string;
  kind: 'cause-changed' | 'reopened' | 'reminder' | 'joined' | 'nothing-serving';
  /** Those whom a route mentions only once nothing is serving. */
  mention?: string[];
  at?: number;
  /** The workloads that joined, and whom to tell of them. */
  joined?: { subjects: Subject[]; mention: string[] };
  headline: Translated<Text>;
}

/** The buttons under one remedy: one offer, or one for each node that might hold a volume's data. */
export interface OfferGroup {
  /** The part of the answer that they stand under. */
  partId: string;
  /** What its offers were made from. It is empty if they are to be tried again. */
  key: string;
  offers: { id: string }[];
  /** Why the API server would not take the patch. */
  refusal?: string;
  /** The thread still shows the remedy, but it is not known to hold now. */
  withdrawn?: boolean;
}

/** `resolvedAt` is set once it stops waiting, and `ending` once that is confirmed. `credited` is a fix's or a pull request's id. */
export type ListedMember = Member & { since: number; resolvedAt?: number; ending?: Ending; credited?: string };

/** An answer that follows an incident. */
export interface Thread extends Posted, Pick<Incident, 'kind' | 'mention' | 'members' | 'onlyPod' | 'since'> {
  phase: Phase;
  /** `serving` is absent if none of the workloads serves anyone. `down` are those with nothing serving. */
  counts: { workloads: number; waiting: number; wanted: number; serving?: number; down?: Subject[] };
  resolvedAt?: number;
  ending?: Ending;
  /** It is over, and a fix or a pull request that may have ended it has yet to be confirmed. */
  isEndingDue?: boolean;
  /** When it last reopened or came to show another lasting cause. Nothing that was done before then has ended it. */
  heldAt?: number;
  staleSince?: number;
  causeKey?: string;
  /** Under that cause the pods fit a node, and wait only for the scheduler. */
  mayPass?: boolean;
  /** In every language, so that the thread can still be switched when the pods are gone. */
  answers?: Translated<Answer>;
  /** Other waiting pods of the workload may have another cause than this one. */
  examinedPod?: string;
  offerGroups: OfferGroup[];
  notices: Notice[];
  /** `covers` holds the `lineageKey`s of what was there. Without it, whatever the thread showed. */
  snooze?: { by: string; until?: number; covers?: string[] };
  /** What the thread has been about so far, so that it ends under those names. `members` is capped. */
  announced?: { members: Member[]; workloads: number; namespaces: string[] };
  /** The workloads of a digest or a shared alert that have no ending yet, and those of this spell that have one. */
  listed?: ListedMember[];
  past?: ListedMember[];
}

export const answerIn = ({ answers, language }: Thread): Answer | undefined => answers && inLanguage(answers, language);
