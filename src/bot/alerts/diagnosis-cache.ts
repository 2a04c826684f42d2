import { LRUCache } from 'lru-cache';
import type { Pod } from '../../cluster/model/pod.js';
import { subjectKey } from '../../cluster/model/workload.js';
import { hashOf } from '../../common/ids.js';
import { causeKey } from '../../diagnosis/cause-key.js';
import { diagnose } from '../../diagnosis/diagnose.js';
import type { Diagnosis, ExpectedWait } from '../../diagnosis/diagnosis.js';
import { situationKey, type Stuck } from '../../diagnosis/stuck.js';
import type { Cause } from '../../kube-messages/wordings.js';
import { blockerKey } from '../../scheduler/blocker.js';
import type { Bot } from '../bot.js';

/** What the sweep needs of a diagnosis. */
export interface DiagnosisSummary {
  cause: Cause;
  causeKey: string;
  expectedWait?: ExpectedWait;
  /** Changes with what stands in the pod's way on any node, and so with the remedies, which are not planned here. */
  blockersHash: string;
  /** The pod fits a node, which is also how it looks just before the scheduler binds it. */
  mayPass: boolean;
}

/** A diagnosis is repeated no sooner than this many times its own duration, so each costs at most 1% of a core. */
const REST_FACTOR = 100;
/** Time for repeats in one sweep, so that many stuck workloads cannot delay resolving. */
const REPEAT_BUDGET_MS = 500;

const hashOfBlockers = ({ placement }: Diagnosis): string =>
  hashOf(
    [placement?.groups, placement?.otherGroups].map((groups) =>
      groups?.map(({ nodes, blockers }) => [nodes.length, blockers.map(blockerKey)]),
    ),
  );

/** Diagnoses pods with the same constraints once, and again only after the cluster has changed. */
export class DiagnosisCache {
  private readonly known = new LRUCache<string, { summary?: DiagnosisSummary; revision: number; dueAt: number }>({
    max: 50_000,
    ttl: 5 * 60_000,
    ttlAutopurge: false,
  });
  private budgetMs = 0;
  /** How long overdue a repeat must be. It rises while the budget runs out, so that every workload gets its turn. */
  private backlogMs = 0;

  constructor(private readonly bot: Bot) {}

  beginSweep(): void {
    this.backlogMs = this.budgetMs < 0 ? this.backlogMs + 2000 : this.backlogMs / 2;
    this.budgetMs = REPEAT_BUDGET_MS;
    this.known.purgeStale();
  }

  async summaryOf(stuck: Stuck, pod: Pod | undefined): Promise<DiagnosisSummary | undefined> {
    const { live, log } = this.bot;
    const key = `${subjectKey(stuck.subject)} ${pod && situationKey(pod)}`;
    const known = this.known.get(key);
    if (known && (known.revision === live.revision || Date.now() < known.dueAt + this.backlogMs || this.budgetMs < 0))
      return known.summary;

    await this.bot.eventLoop.nextTurn();
    const startedAt = performance.now();
    let summary: DiagnosisSummary | undefined;
    try {
      const diagnosis = diagnose(live.cluster, stuck, pod);
      const [{ cause, kind }] = diagnosis.findings;
      const mayPass =
        kind === 'disagreement' || (kind === 'unanswered' && pod?.spec.schedulerName === 'default-scheduler');
      summary = {
        cause,
        causeKey: causeKey(diagnosis),
        expectedWait: diagnosis.expectedWait,
        blockersHash: hashOfBlockers(diagnosis),
        mayPass,
      };
    } catch (error) {
      log.error({ subject: stuck.subject, reason: (error as Error).stack }, 'A diagnosis failed');
    }
    const costMs = performance.now() - startedAt;
    if (known) this.budgetMs -= costMs;
    this.known.set(key, {
      summary,
      revision: live.revision,
      dueAt: Date.now() + (summary ? REST_FACTOR * costMs : 60_000),
    });
    return summary;
  }
}
