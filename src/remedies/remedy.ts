import { isOfNode, type Change } from '../cluster/change.js';
import type { GitSource } from '../cluster/git-source.js';
import type { Manager } from '../cluster/model/pod.js';
import type { Subject } from '../cluster/model/workload.js';
import type { Diagnosis } from '../diagnosis/diagnosis.js';
import type { Note } from '../diagnosis/note.js';
import type { Phrase } from '../i18n/phrase.js';
import type { Command } from './command.js';
import type { Hazard, Risk } from './hazards.js';
import type { Objection } from './objections.js';
import type { RemedyKind } from './ranking.js';

/** So many nodes like one that exists, in its pool and zone. */
export interface NewNodes {
  like: string;
  count: number;
  pool?: string;
  zone?: string;
}

/** Something for a person to do. */
export interface Advice {
  says: Note[];
  /** Worth knowing, but not on a phone's first screen. */
  caveats?: Phrase[];
  /** Where in Git to do it. */
  source?: GitSource;
  yaml?: string;
  command?: Command;
  addNodes?: NewNodes[];
  revealsTaints?: boolean;
  /** Those that its command names. A command cannot hide a name from a channel that may not see it. */
  namespaces?: string[];
}

/** What a family of remedies puts forward. */
export interface Proposal {
  kind: RemedyKind;
  /** To be done in order. The change belongs to the last. */
  parts: Advice[];
  change?: Change;
  /** Another change that the words ask for, and that the simulation takes as made. */
  given?: Change;
  /** The words have the running pods replaced first, and the simulation does the same. */
  stopsRunning?: boolean;
  /** No other remedy works without it. */
  isNeededFirst?: boolean;
  /** `required`: dropped unless it places a pod. `impossible`: more than the scheduler decides whether it works. */
  proof?: 'required' | 'impossible';
  /** Takes its place if it places no pod and this one does. */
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

/** What a change does in simulation. */
export interface Outcome {
  /** How many of the waiting pods fit afterwards. */
  schedules: number;
  /** Other Pending workloads that fit afterwards. */
  admits: Subject[];
  /** Not all of the pods that it lets in have room, and the scheduler picks. */
  contested: boolean;
  /** How many running pods are replaced. */
  restarts: number;
  /** The stuck pods that their controller will not replace, so that a person must delete them. */
  toDelete: string[];
}

/** Of a remedy that does no more than find some of the waiting pods a node. */
export const placing = (schedules: number): Outcome => ({
  schedules,
  admits: [],
  contested: false,
  restarts: 0,
  toDelete: [],
});

export interface Remedy extends Proposal {
  outcome?: Outcome;
  /** Of the object that the change is made to. */
  manager?: Manager;
  hazards: Hazard[];
  /** Of a change whose harm Unpend can judge. It is the same wherever the remedy is shown. */
  risk?: Risk;
  /** The bot may make the change itself, once someone approves. */
  isPatchable?: boolean;
  /** The best SRE would hardly choose it, so it stays off the first screen however it is rated. */
  isLastResort?: boolean;
  /** Set when a label says where a volume's data is: the fix on every node that could be meant, none preferred. */
  choices?: Fix[];
}

/** A remedy that can have a button. */
export type Fix = Remedy & Required<Pick<Remedy, 'change' | 'outcome' | 'risk'>>;

export const isFix = (remedy: Remedy): remedy is Fix => remedy.isPatchable === true;

export const nodeFixesAmong = (remedies: readonly Remedy[]): Fix[] =>
  remedies.filter(isFix).filter(({ change }) => isOfNode(change));

export const suggest = (kind: RemedyKind, says: Phrase, command?: Command): Proposal => ({
  kind,
  parts: [{ says: [says], command }],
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
