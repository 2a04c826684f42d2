import type { Cluster } from '../../cluster/cluster.js';
import { isWindows, type Node } from '../../cluster/model/node.js';
import { isBytes, isQuantity, parseAmount, parseMilli } from '../../cluster/quantity.js';
import { podsOf } from '../../cluster/rollouts.js';
import { unique } from '../../common/collections.js';
import { BUDGETS, type Work } from '../../common/work.js';
import { resourceName } from '../../diagnosis/amounts.js';
import { capacityOf, type Capacity } from '../../forecast/capacity.js';
import { forecastScaling } from '../../forecast/deploy.js';
import { refuseIfBlind } from '../../forecast/doubts.js';
import { ForecastError } from '../../forecast/errors.js';
import { failuresIn, failuresOf } from '../../forecast/failing-pools.js';
import { claimedGpusOn, gpusOf } from '../../forecast/free-gpus.js';
import { workersOf } from '../../forecast/free-room.js';
import { headroomOf, type Headroom } from '../../forecast/headroom.js';
import { fitOf, type PodFit } from '../../forecast/pod-fit.js';
import { withoutNodes } from '../../forecast/stranded.js';
import { isForLinux } from '../../forecast/windows.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { Translator } from '../../i18n/translator.js';
import type { Answer } from '../../report/answer.js';
import { capacityPage, headroomPage } from '../../report/capacity.js';
import { podFitPage } from '../../report/pod-fit.js';
import { selectsNode } from '../../scheduler/filters/node-affinity.js';
import { untoleratedTaints } from '../../scheduler/tolerations.js';
import type { NamespaceScope } from '../audience.js';
import { ForecastAnswer, withinBudget } from '../forecast.js';
import { wordedBy, type Inquiry, type QuestionResult } from '../inquiry.js';
import { placesIn } from '../names.js';
import { oneScalable, placesNamed, runForecast, scalable } from './forecasts.js';

/** What room has each pool, or these nodes, pools or zones? With `isAboutGpus`, only nodes that have GPUs count. */
export interface CapacityQuestion {
  verb: 'capacity';
  names?: string[];
  isAboutGpus?: boolean;
}

/** Would `count` pods with these requests fit, anywhere or in the places that are named? */
export interface FitQuestion {
  verb: 'fit';
  requests: Record<string, string>;
  count?: number;
  names?: string[];
}

/** How many more replicas would fit? */
export interface HeadroomQuestion {
  verb: 'headroom';
  target: string;
}

export type CapacityResult = QuestionResult &
  ({ capacity: Capacity } | ({ notes: Phrase[] } & ({ fit: PodFit } | { headroom: Headroom; next?: ForecastAnswer })));

function nodesIn(names: readonly string[], cluster: Cluster): Node[] {
  refuseIfBlind(cluster);
  return names.length > 0 ? unique(placesNamed(names, cluster).flatMap(({ nodes }) => nodes)) : workersOf(cluster);
}

export function* answerCapacity(
  { names = [], isAboutGpus }: CapacityQuestion,
  inquiry: Inquiry,
  scope: NamespaceScope,
): Work<CapacityResult> {
  const { cluster } = inquiry;
  // `capacity web` is about that workload, unless a place has the name.
  const [target = ''] = names;
  const isWorkload = names.length === 1 && scalable(target, cluster, scope, true).length > 0;
  if (isWorkload && !placesIn(cluster).has(target.toLowerCase()))
    return yield* answerHeadroom({ verb: 'headroom', target }, inquiry, scope);
  const nodes = nodesIn(names, cluster).filter(
    (node) => !isAboutGpus || gpusOf([node]).length + claimedGpusOn([node], cluster).length > 0,
  );
  if (isAboutGpus && nodes.length === 0 && names.length === 0) throw new ForecastError('capacity.no-gpus');
  const capacity = yield* withinBudget(
    inquiry,
    capacityOf(cluster, nodes.length > 0 ? nodes : nodesIn(names, cluster), yield* failuresIn(cluster, inquiry.now)),
  );
  return { capacity, answersFor: wordedBy((translator) => capacityPage(capacity, translator, names)) };
}

function requestOf([resource, amount]: [string, string]): [string, bigint] {
  const milli = isQuantity(amount) ? parseMilli(amount) : 0n;
  // Memory with no unit is in bytes, which nobody means, and devices come whole.
  const isValid = isBytes(resource) ? milli >= 1_000_000n * 1000n : resource === 'cpu' || milli % 1000n === 0n;
  if (!isQuantity(amount) || (milli > 0n && !isValid))
    throw new ForecastError('capacity.error.amount', { amount, resource: resourceName(resource) });
  return [resource, parseAmount(resource, amount)];
}

/** Room on a Windows node is of no use to a Linux pod, though the scheduler would send it there. */
function* settingAside(windows: readonly Node[], inquiry: Inquiry): Work<Inquiry> {
  const names = windows.map(({ name }) => name);
  return names.length > 0 ? { ...inquiry, cluster: (yield* withoutNodes(inquiry.cluster, names)).cluster } : inquiry;
}

const notesOn = (windows: readonly Node[]): Phrase[] =>
  windows.length > 0
    ? [phrase('capacity.windows', { nodes: windows.map(({ name }) => name), count: windows.length })]
    : [];

const noting = (notes: readonly Phrase[], page: Answer, translator: Translator): Answer => ({
  ...page,
  headline: translator.sentences(page.headline, ...notes.map((note) => translator.show(note))),
});

export function* answerFit({ requests, count = 1, names = [] }: FitQuestion, inquiry: Inquiry): Work<CapacityResult> {
  const asked = Object.entries(requests).map(requestOf);
  const wanted = new Map(asked.filter(([, amount]) => amount > 0n));
  if (wanted.size === 0) throw new ForecastError('mistake.size');
  const nodes = nodesIn(names, inquiry.cluster);
  const windows = nodes.every(isWindows) ? [] : nodes.filter(isWindows);
  const { cluster } = yield* settingAside(windows, inquiry);
  const among = nodes.filter(({ name }) => cluster.nodes.has(name));
  const fit = yield* withinBudget(inquiry, fitOf(wanted, count, cluster, among));
  if (fit.scaleUp)
    fit.scaleUp.failures = failuresOf(
      fit.scaleUp.pools.map(({ pool }) => pool),
      yield* failuresIn(cluster, inquiry.now),
    );
  const notes = notesOn(windows);
  const answersFor = wordedBy((translator) => noting(notes, podFitPage(fit, names, translator), translator));
  return { fit, notes, answersFor };
}

export function* answerHeadroom(
  { target }: HeadroomQuestion,
  whole: Inquiry,
  scope: NamespaceScope,
): Work<CapacityResult> {
  const { cluster } = whole;
  const workload = oneScalable(target, cluster, scope);
  const spec = workload.template?.spec;
  const nodes = spec && isForLinux(spec, podsOf(cluster, workload), cluster) ? [...cluster.nodes.values()] : [];
  const windows = nodes.filter(
    (node) => isWindows(node) && selectsNode(spec!, node) && untoleratedTaints(spec!.tolerations, node).length === 0,
  );
  const inquiry = yield* settingAside(windows, whole);
  const headroom = yield* headroomOf(workload, inquiry.budget ?? BUDGETS.terminal, (replicas) =>
    runForecast(inquiry, (on) => forecastScaling(workload, replicas, on, inquiry.now)),
  );
  const title = phrase('headroom.next', { count: workload.desired + headroom.more + 1 });
  const next = headroom.next && new ForecastAnswer(headroom.next, title, inquiry);
  const notes = notesOn(windows);
  return {
    headroom,
    next,
    notes,
    *answersFor(audience): Work<Answer[]> {
      const translator = new Translator(audience);
      return [noting(notes, headroomPage(headroom, next && (yield* next.pageFor(audience)), translator), translator)];
    },
  };
}
