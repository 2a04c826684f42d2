import type { Node } from '../cluster/model/node.js';
import type { ContainerState, Pod } from '../cluster/model/pod.js';
import type { Claim } from '../cluster/model/storage.js';
import type { Subject } from '../cluster/model/workload.js';
import type { NonEmpty } from '../common/collections.js';
import type { Phrase } from '../i18n/phrase.js';
import type { Clause } from '../kube-messages/clauses.js';
import type { ImageProblem } from '../kube-messages/image-problem.js';
import type { Cause, Speaker } from '../kube-messages/wordings.js';
import type { Fix, Objection } from '../remedies/fixes/fix.js';
import type { Blocker } from '../scheduler/blocker.js';
import type { Verdict } from '../scheduler/verdicts.js';

export type Finding = { cause: Cause } & (
  | /** `node` is the closest that has the blocker; `nodes` counts all that do. */
    { kind: 'blocker'; blocker: Blocker; node: Node; nodes: number }
  | { kind: 'not-created'; quota?: string }
  | { kind: 'gated'; gates: readonly string[] }
  | { kind: 'unanswered'; scheduler: string; node: string }
  | { kind: 'no-nodes' }
  | { kind: 'resource-claim'; name: string; state: 'missing' | 'unallocated' }
  | { kind: 'provisioning'; claim: Claim }
  /** Our filters pass a node that the scheduler does not. */
  | { kind: 'disagreement'; node: string }
  /** A component's own words, where there is nothing to check them against. */
  | { kind: 'reported'; clause: Clause }
  | { kind: 'image'; image: string; problem: ImageProblem }
  | { kind: 'init'; container: ContainerState }
  | { kind: 'node-down'; node: string; exists: boolean }
  | { kind: 'starting'; node: string }
  | { kind: 'no-evidence' }
);

export type FindingOf<Kind extends Finding['kind']> = Extract<Finding, { kind: Kind }>;

export interface Advice {
  says: Phrase[];
  yaml?: string;
  command?: string;
  revealsTaints?: boolean;
}

export interface Quote {
  speaker: Speaker;
  text: string;
}

export interface Gauge {
  node: string;
  resource: string;
  used: bigint;
  allocatable: bigint;
}

/** Nodes that have the same blockers. */
export interface NodeGroup {
  nodes: NonEmpty<string>;
  obstacles: readonly Blocker[];
}

/** A reason to expect that the wait ends by itself. */
export type ExpectedWait = 'autoscaler' | 'preemption' | 'gate' | 'queue' | 'pulling' | 'starting';

/** What one stage of a pod's life has to say about it. */
export interface Explanation {
  /** Best first. */
  findings: NonEmpty<Finding>;
  verdicts?: readonly Verdict[];
  /** Closest first. */
  groups?: readonly NodeGroup[];
  gauges?: readonly Gauge[];
  notes: Phrase[];
  quotes: Quote[];
  fixes?: readonly Fix[];
  withheld?: readonly { node: string; objection: Objection }[];
  advice: Advice[];
  expectedWait?: ExpectedWait;
}

export interface Diagnosis extends Explanation {
  subject?: Subject;
  /** The pod that was examined. There is none when its creation is refused, or in some pastes. */
  pod?: Pod;
}

export const causesOf = ({ findings }: Explanation): Cause[] => [...new Set(findings.map(({ cause }) => cause))];
