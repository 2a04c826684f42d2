import type { Cluster } from '../cluster/cluster.js';
import type { Pod } from '../cluster/model/pod.js';
import { groupBy, sortBy, unique, type NonEmpty } from '../common/collections.js';
import { BUDGETS, mapEach, within, type Work } from '../common/work.js';
import { causesOf } from '../diagnosis/diagnosis.js';
import type { Drain } from '../forecast/drain.js';
import { ForecastError } from '../forecast/errors.js';
import { isStuck, growsForCertain, type Forecast, type Trouble, type WorkloadForecast } from '../forecast/forecast.js';
import { tieToDrained, withoutNodes } from '../forecast/stranded.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import { plainText } from '../i18n/text.js';
import { Translator, type Audience } from '../i18n/translator.js';
import { adviceOnNewNodes } from '../remedies/capacity/add-nodes.js';
import { limitChange, nodesFor } from '../remedies/capacity/pool-limit.js';
import { newValuesOf } from '../remedies/capacity/quota.js';
import { raising } from '../remedies/instructions.js';
import type { Advice } from '../remedies/remedy.js';
import { holdOf, holdSentences, likenessOf, refusalSentences, waitSentences } from '../report/forecast-troubles.js';
import { forecastPage, MOST_NAMED, type Explained } from '../report/forecast.js';
import { limitSentence } from '../report/growth.js';
import { partIdOf, shownRemedies } from '../report/remedies.js';
import { positionOf } from '../remedies/ranking.js';
import { blocksOf, partOf, plainPart, type Answer, type Part } from '../report/answer.js';
import { fullPoolFor } from '../simulation/pools/answer.js';
import type { Snapshot } from '../simulation/snapshot.js';
import { isInScope, withRedaction } from './audience.js';
import { Examination } from './explain.js';
import type { Inquiry } from './inquiry.js';

/** More would not be read on a phone. */
const MOST_EXPLAINED = 4;
/** Each takes a diagnosis, which shows whether it shares its cause with another. */
const MOST_DIAGNOSED = 30;
const MOST_REMEDIES = 2;

/** Nothing is stuck yet, so a fix is shown as a command and has no button. */
function withoutButton({ id, role, title, blocks, commands }: Part): Part {
  const code = role === 'suggestion' ? blocks.findLast(({ type }) => type === 'code') : undefined;
  const shown = blocks.filter((block) => !block.isDetail || block === code);
  return { id, role: 'plain', title, blocks: blocksOf({ title, blocks: shown, commands }) };
}

/** Tells shortages apart by where the pod may go, what it asks for, and whether any node is large enough. */
function shortageOf({ spec }: Pod, isRolling: boolean, { nodes }: Cluster): Pick<Explained, 'likeness' | 'excess'> {
  const sizes = unique(Array.from(nodes.values(), ({ allocatable }) => allocatable));
  const isTooMuch = ([name, amount]: [string, bigint]): boolean => sizes.every((one) => (one.get(name) ?? 0n) < amount);
  const tooMuch = new Map([...spec.requests].filter(isTooMuch));
  const devices = [...spec.requests.keys()].filter((resource) => resource.includes('/'));
  const { nodeSelector, affinity } = spec.source;
  return {
    likeness: JSON.stringify([isRolling, [...tooMuch.keys()], devices, nodeSelector, affinity?.nodeAffinity]),
    excess: [...tooMuch.values()][0],
  };
}

/** A forecast, with the usual diagnosis of each workload that it leaves stuck. */
export class ForecastAnswer {
  private readonly explanations = new Map<WorkloadForecast, Explained>();
  /** Their remedies are planned only for a page. */
  private readonly examinations = new Map<WorkloadForecast, Examination>();
  private remaining?: Snapshot;

  constructor(
    readonly forecast: Forecast,
    private readonly title: Phrase,
    private readonly inquiry: Inquiry,
  ) {}

  *explained(workload: WorkloadForecast): Work<Explained | undefined> {
    const known = this.explanations.get(workload);
    const [first, ...rest] = known ? [] : yield* mapEach(workload.troubles, (one) => this.explain(one, workload));
    if (!first) return known;
    this.explanations.set(workload, {
      ...first,
      causes: unique([first, ...rest].flatMap(({ causes }) => causes)),
      parts: (translator) => [
        ...first.parts(translator),
        ...rest.flatMap(({ lead, causes }) =>
          plainPart(causes.join(), translator.say('forecast.part.also'), [{ type: 'text', text: lead(translator) }]),
        ),
      ],
    });
    return this.explanations.get(workload);
  }

  /** Which nodes to add. Where an autoscaler runs, setting a pool's size would only be undone. */
  roomAdvice(): Advice | undefined {
    const { cluster } = this.inquiry;
    const { room } = this.forecast;
    if (!room) return undefined;
    const pools = room.additions.map(({ template }) => template.source);
    const advice = adviceOnNewNodes(room, pools.some(growsForCertain) ? undefined : 'size', cluster);
    const raises = unique(pools).flatMap(({ nodePool }) => {
      const own = room.additions.filter(({ template }) => template.source.nodePool === nodePool);
      const change = nodePool && limitChange(nodePool, own);
      if (!nodePool || !change?.edits.length) return [];
      const values = { pool: nodePool.name, values: newValuesOf(change), nodes: nodesFor(nodePool, own) };
      return raising('scale-up', { says: [phrase('advice.raise-limit', values)] }, change, nodePool.manager, {
        cluster,
      }).parts;
    });
    // One block of YAML or one command cannot stand for several NodePools.
    if (raises.length > 1) return { ...advice, says: raises.map(({ says }) => says[0]!) };
    return { ...advice, ...raises[0] };
  }

  *pageFor(audience: Audience): Work<Answer> {
    const stuck = this.forecast.workloads.filter(
      (one) => !this.forecast.scaleUp && isStuck(one) && isInScope(one.subject.namespace, audience),
    );
    const translator = new Translator(withRedaction(audience, this.inquiry.cluster));
    const diagnosed = stuck.slice(0, MOST_DIAGNOSED);
    for (const workload of diagnosed) {
      yield* this.explained(workload);
      yield;
    }
    const byCause = groupBy(diagnosed, (workload) => {
      const { likeness, lead } = this.explanations.get(workload)!;
      return likeness ?? plainText(lead(translator));
    });
    // A node that holds the largest pod holds the others too, so that one speaks for all.
    const largestFirst = (alike: NonEmpty<WorkloadForecast>): NonEmpty<WorkloadForecast> =>
      sortBy(alike, (one) => [-Number(this.explanations.get(one)!.excess ?? 0n)]) as NonEmpty<WorkloadForecast>;
    const shown = [...byCause.values()].slice(0, MOST_EXPLAINED).map(largestFirst);
    for (const [workload] of shown) {
      const examination = this.examinations.get(workload);
      if (examination) yield* examination.plan();
    }
    const explained = new Map(shown.map((alike) => [alike, this.explanations.get(alike[0])!]));
    return forecastPage(this.forecast, this.title, explained, this.roomAdvice(), translator);
  }

  private *explain(trouble: Trouble, workload: WorkloadForecast): Work<Explained> {
    const { cluster, drained } = this.forecast;
    const inWords = (causes: Explained['causes'], [lead, ...advice]: Phrase[]): Explained => ({
      causes,
      lead: (translator) => translator.show(lead!),
      parts: (translator) =>
        advice.length > 0
          ? plainPart('advice', translator.say('report.advice'), [{ type: 'text', text: translator.paragraph(advice) }])
          : [],
    });
    switch (trouble.kind) {
      case 'refused':
        return {
          ...inWords([trouble.refusal.cause], refusalSentences(trouble, this.forecast)),
          likeness: likenessOf(trouble),
        };
      case 'held':
        return {
          ...inWords(['disruption-budget'], holdSentences(trouble, workload, this.forecast)),
          likeness: `held ${holdOf(trouble, workload)}`,
        };
      case 'waits':
        return {
          ...inWords(['rollout-held'], waitSentences(trouble, workload)),
          likeness: trouble.downNode && `down ${trouble.downNode}`,
        };
      case 'unplaced': {
        if (workload.limitedBy) {
          const raise = phrase('forecast.scale-up.raise', { pools: workload.limitedBy.map(({ name = '' }) => name) });
          const words = [
            limitSentence(workload.limitedBy[0]!, trouble.pods[0].spec.requests),
            ...(this.forecast.room ? [] : [raise]),
          ];
          return inWords((yield* this.examined(trouble, workload, cluster)).causes, words);
        }
        if (!drained) return yield* this.examined(trouble, workload, cluster);
        this.remaining ??= yield* withoutNodes(cluster, drained);
        const tie = tieToDrained(trouble.pods[0], cluster, this.remaining);
        yield;
        if (!tie) {
          // The cause counts only the nodes that remain, so it may call one of two the only one.
          const { lead, ...rest } = yield* this.examined(trouble, workload, this.remaining.cluster);
          return {
            ...rest,
            lead: (translator) => translator.say('forecast.after-drain', { cause: { spans: lead(translator) } }),
          };
        }
        // The drained nodes still count against their pool's limit.
        const full = fullPoolFor(trouble.pods[0], this.inquiry.cluster);
        const says = [...(full ? [limitSentence(full, trouble.pods[0].spec.requests)] : []), tie.says];
        const values = { workload: workload.subject };
        const newNode = this.forecast.room || full ? [] : [phrase('forecast.stranded.add-node', values)];
        const advice = tie.isToData ? [phrase('forecast.stranded.move-data', values)] : newNode;
        return { ...inWords([tie.cause], [tie.says, ...advice]), lead: (translator) => translator.paragraph(says) };
      }
    }
  }

  private *examined(
    { pods, oldPods }: Extract<Trouble, { kind: 'unplaced' }>,
    workload: WorkloadForecast,
    cluster: Cluster,
  ): Work<Explained> {
    const { subject } = workload;
    const examination = yield* Examination.of(
      { ...this.inquiry, cluster, present: this.inquiry.cluster, guard: undefined },
      { subject, pods },
      pods[0],
    );
    this.examinations.set(workload, examination);
    const causes = causesOf(examination.diagnosis);
    return {
      causes,
      ...(causes[0] === 'insufficient-resource' && shortageOf(pods[0], oldPods > 0, cluster)),
      lead: ({ audience }) => examination.headlineFor(audience),
      parts: ({ audience }) => {
        const answer = examination.answerFor(audience);
        // A remedy counts nodes for one workload, and the forecast's room counts them for all.
        const isAlone = this.forecast.workloads.filter(isStuck).length === 1;
        return shownRemedies(examination.explanation(), audience)
          .filter(({ kind, addsNodes }) => !(this.forecast.room && (kind === 'make-room' || (addsNodes && !isAlone))))
          .slice(0, MOST_REMEDIES)
          .map((remedy) => ({
            ...withoutButton(partOf(answer, partIdOf(remedy))!),
            addsNodes: remedy.addsNodes,
            isForOne: remedy.kind !== 'make-room',
            // Pods can be moved only once others wait, and room would keep them from waiting.
            isBetterThanRoom: remedy.kind !== 'move-pods' && positionOf(remedy.kind) < positionOf('make-room'),
          }));
      },
    };
  }
}

/** Throws a `ForecastError` as soon as the work is over the inquiry's budget. */
export function* withinBudget<T>({ budget = BUDGETS.terminal }: Pick<Inquiry, 'budget'>, work: Work<T>): Work<T> {
  const result = yield* within(budget, work);
  if (result !== undefined) return result;
  throw new ForecastError(`forecast.error.over-budget${budget < BUDGETS.terminal ? '' : '-in-terminal'}`);
}

export const drainTitle = ({ isOneAtATime, nodes }: Drain, names: readonly string[]): Phrase =>
  nodes.length === 1
    ? phrase('forecast.title.drain', { names })
    : phrase(isOneAtATime ? 'forecast.title.drain-in-turn' : 'forecast.title.drain-at-once', {
        names,
        nodes: nodes.length,
      });

export const deployTitle = ({ workloads }: Forecast): Phrase => {
  const applied = workloads.filter(({ role }) => role === 'applied').map(({ subject }) => subject);
  if (applied.length > MOST_NAMED) return phrase('forecast.title.many', { count: applied.length });
  return phrase(applied.length > 0 ? 'forecast.title.deploy' : 'forecast.title.manifest', { workloads: applied });
};
