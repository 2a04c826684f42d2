import { isOfNode, type Change } from '../cluster/change.js';
import type { GitSource } from '../cluster/git-source.js';
import type { Manager, Pod } from '../cluster/model/pod.js';
import type { Subject } from '../cluster/model/workload.js';
import { isSameSubject } from '../cluster/subjects.js';
import type { Diagnosis } from '../diagnosis/diagnosis.js';
import type { Note } from '../diagnosis/note.js';
import type { Key, Phrase } from '../i18n/phrase.js';
import type { Command } from './command.js';
import type { Hazard, Risk } from './hazards.js';
import type { Objection } from './objections.js';
import type { RemedyKind } from './ranking.js';
import type { RemedyStep } from './stage.js';

/** A number of new nodes that are like the node `like`, in its pool and zone. */
export interface NewNodes {
  like: string;
  count: number;
  pool?: string;
  zone?: string;
}

/** Something for a person to do. */
export interface Advice {
  says: Note[];
  /** These are worth knowing, but are left off a phone's first screen. */
  caveats?: Phrase[];
  /** Where in Git to do it. */
  source?: GitSource;
  yaml?: string;
  command?: Command;
  addNodes?: NewNodes[];
  revealsTaints?: boolean;
  /** The namespaces that the command names. A command cannot hide a name, so a channel must see all of them. */
  namespaces?: string[];
}

/** What a family of remedies puts forward. */
export interface Proposal {
  kind: RemedyKind;
  /** It takes the place of its kind's title. */
  title?: Key;
  /** The reader does these in order. The last of them makes the change. */
  parts: Advice[];
  change?: Change;
  /** It goes back to the revision that still runs. Only a pull request can make this change. */
  goesBack?: Change;
  /** The change as it is written, where the pods' template comes from another object than their workload. */
  written?: Change;
  /** What manages the object that the change is written in. */
  manager?: Manager;
  /** It removes the very thing that holds the pods, where that is not the scheduler's to decide and cannot be played. */
  isEvident?: boolean;
  /** What the reviewers of its pull request must know, and cannot tell from the diff. */
  forReviewers?: Phrase[];
  /** The advice asks for this change as well, so the simulation takes it as made. */
  given?: Change;
  /** What is played, for a remedy that is no `change`. */
  steps?: readonly RemedyStep[];
  /** It gets no button, for a patch or for a pull request. */
  isByHandOnly?: boolean;
  /** The change is a lasting one. This takes its place if it ends the rollout, and the next rollout would end unaided. */
  passing?: Proposal;
  /** No other remedy works without it. */
  isNeededFirst?: boolean;
  /** If a proof is `required`, the proposal is dropped when it places no pod. It is `impossible` where more than the scheduler decides. */
  proof?: 'required' | 'impossible';
  /** If the proposal places no pod and this other one does, the other takes its place. */
  otherwise?: Proposal;
  /** It makes remedies of these kinds needless. Two remedies that both supersede their own kind both stay. */
  supersedes?: readonly RemedyKind[];
  /** Nothing else could help, so no later family is asked. */
  isFinal?: boolean;
  /** It is kept only if no remedy of its kind came before it, and if its change is proved to place a pod. */
  isFallback?: boolean;
  /** It is no remedy by itself, and the reader must do it after whichever remedy they choose. */
  isLastStep?: boolean;
  /** It asks for more nodes. A plan has at most one such remedy. */
  addsNodes?: boolean;
}

/** What becomes of one workload's pods. */
export interface Share {
  /** How many of the `waiting` pods, or of those that replace them, get a node. */
  schedules: number;
  waiting: number;
  /** How many of the `wanted` pods have a node at the end. */
  placed: number;
  wanted: number;
}

/** For a while, a workload's ready pods fall from one number to another. */
export interface Dip {
  subject: Subject;
  from: number;
  to: number;
  wanted: number;
}

/** What a remedy does when it is played through. */
export interface Outcome extends Share {
  /** The same for the other workloads of the message. */
  alongWith: (Share & { subject: Subject })[];
  /** The other workloads whose waiting pods get a node. */
  takers: Subject[];
  /** The other workloads that lose a pod's node for good, as to preemption. */
  strands: Subject[];
  /** The fewest of the workload's pods that are ready on the way, if it is of a kind that serves. */
  leastServing?: number;
  dips: Dip[];
  /** If the rollout does not end, the old pods that it is left with. */
  blocked?: Pod[];
  /** Other Pending workloads that a node is opened to, whether or not they find room on it. */
  admits: Subject[];
  /** Not all of the pods that it lets in have room, and the scheduler picks. */
  contested: boolean;
  /** The scheduler that may still refuse the pods, by rules that were not played. */
  unsureScheduler?: string;
  /** How many running pods are replaced. */
  restarts: number;
  /** The stuck pods that their controller will not replace, so that a person must delete them. */
  toDelete: string[];
}

export interface Remedy extends Proposal {
  /** It tells the remedies of one plan apart. */
  serial?: number;
  outcome?: Outcome;
  /** How many more pods the workload makes once the waiting ones run, as an ordered StatefulSet does. */
  unmade?: number;
  /** The stuck pods have a node already, so what it promises is to replace them. */
  replacesPods?: boolean;
  hazards: Hazard[];
  /** It is set where Unpend can judge the change's harm, and is the same wherever the remedy is shown. */
  risk?: Risk;
  /** After the change, its rollout halts until a person stops an old pod. The outcome counts on that. */
  needsOldPodStopped?: boolean;
  /** The bot may make the change itself, once someone approves. */
  isPatchable?: boolean;
  /** The best SRE would hardly choose it, so it stays off the first screen however it is rated. */
  isLastResort?: boolean;
  /** Where a label says which node has a volume's data, a person must choose. These are the fixes for every node that could be meant. */
  choices?: Fix[];
}

/** A remedy that can have a button. */
export type Fix = Remedy & Required<Pick<Remedy, 'change' | 'outcome' | 'risk'>>;

/** The change that an offer of the remedy holds. */
export const offeredChange = ({ written, change, goesBack }: Remedy): Change | undefined =>
  written ?? change ?? goesBack;

export const isMoveWithOutage = ({ kind, outcome }: Remedy): boolean =>
  kind === 'move-pods' && outcome!.dips.some(({ to }) => to === 0);

/** Whether another workload is left with nothing that serves, and with no room to come back to. */
export const stopsAnother = ({ outcome }: Remedy): boolean =>
  Boolean(
    outcome?.dips.some(({ to, subject }) => to === 0 && outcome.strands.some((one) => isSameSubject(one, subject))),
  );

export const isFix = (remedy: Remedy): remedy is Fix => remedy.isPatchable === true;

export const nodeFixesAmong = (remedies: readonly Remedy[]): Fix[] =>
  remedies.filter(isFix).filter(({ change }) => isOfNode(change));

export const suggest = (kind: RemedyKind, says: Phrase, command?: Command): Proposal => ({
  kind,
  parts: [{ says: [says], command }],
});

/** Adds sentences to what the first step says, so that they are read before anyone acts. */
export const alsoSaying = (remedy: Remedy, ...sentences: Phrase[]): Remedy => ({
  ...remedy,
  parts: remedy.parts.map((part, at) => (at === 0 ? { ...part, says: [...part.says, ...sentences] } : part)),
});

/** A diagnosis and what to do about it. */
export interface Explanation extends Diagnosis {
  /** Best first. */
  remedies: readonly Remedy[];
  /** Why fixes that come to mind are not offered. */
  withheld: readonly { node: string; objection: Objection }[];
  /** For a paste, where nothing can be simulated or ranked. */
  advice: readonly Advice[];
}
