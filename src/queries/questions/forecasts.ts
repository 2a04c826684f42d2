import type { Cluster } from '../../cluster/cluster.js';
import { KINDS } from '../../cluster/kinds.js';
import type { Workload } from '../../cluster/model/workload.js';
import { poolNameOf, zoneOf } from '../../cluster/pools.js';
import { isScalable } from '../../cluster/workload-traits.js';
import { unique, uniqueBy } from '../../common/collections.js';
import { mapEach, type Work } from '../../common/work.js';
import { forecastDeploy, forecastScaling } from '../../forecast/deploy.js';
import { refuseIfBlind } from '../../forecast/doubts.js';
import { forecastDrain } from '../../forecast/drain.js';
import { ForecastError } from '../../forecast/errors.js';
import type { Forecast } from '../../forecast/forecast.js';
import type { Manifest } from '../../forecast/manifest.js';
import { countingNewNodes } from '../../forecast/starting-nodes.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { Translator } from '../../i18n/translator.js';
import { isInScope, type NamespaceScope } from '../audience.js';
import { deployTitle, drainTitle, ForecastAnswer, withinBudget } from '../forecast.js';
import type { Inquiry, QuestionResult } from '../inquiry.js';
import { presence, type Knowledge } from '../knowledge.js';
import { Names, placesIn, type Place } from '../names.js';
import { soughtBy } from '../resolve-target.js';
import { readTarget } from '../target.js';

/** Would this many replicas fit? */
export interface ScaleQuestion {
  verb: 'scale';
  target: string;
  replicas: number;
}

/** Would this manifest roll out? */
export interface ApplyQuestion {
  verb: 'apply';
  manifest: Manifest;
}

/** Could these nodes, pools or zones be drained? A pool is played both ways if no order is given. */
export interface DrainQuestion {
  verb: 'drain';
  names: string[];
  order?: 'at-once' | 'in-turn';
}

export interface ForecastResult extends QuestionResult {
  /** There are two only for a pool that is played both ways. */
  forecasts: ForecastAnswer[];
}

const resultOf = (...forecasts: ForecastAnswer[]): ForecastResult => ({
  forecasts,
  *answersFor(audience) {
    const [first, atOnce] = yield* mapEach(forecasts, (forecast) => forecast.pageFor(audience));
    return atOnce ? [first!, { ...atOnce, button: new Translator(audience).plain('button.all-at-once') }] : [first!];
  },
});

export const runForecast = (inquiry: Inquiry, forecastOn: (cluster: Cluster) => Work<Forecast>): Work<Forecast> =>
  withinBudget(inquiry, countingNewNodes(inquiry, forecastOn));

/** The workloads with replicas that a target may mean. A whole name wins over a beginning. */
export function scalable(target: string, cluster: Cluster, scope: NamespaceScope, isWhole = false): Workload[] {
  const names = new Names(cluster, scope);
  const found = (isExact: boolean): Workload[] =>
    readTarget(target)
      .flatMap((reading) => names.workloads(soughtBy({ namespace: scope.namespace, ...reading }, isExact)))
      .filter(isScalable);
  const exact = found(true);
  return unique(exact.length > 0 || isWhole ? exact : found(false));
}

export const knowsScale = (
  { target }: { target: string },
  { cluster }: Inquiry,
  scope: NamespaceScope,
): Work<Knowledge> => presence(scalable(target, cluster, scope).length > 0);

export function oneScalable(name: string, cluster: Cluster, scope: NamespaceScope): Workload {
  const workloads = scalable(name, cluster, scope);
  if (workloads.length === 1) return workloads[0]!;
  throw new ForecastError(`forecast.error.${workloads[1] ? 'which-workload' : 'not-scalable'}`, { name, workloads });
}

/** It shows how the question was read, since "11 more" and "11 in all" are easily mixed up. */
const scaleTitle = (workload: Workload, count: number): Phrase =>
  phrase(count === workload.desired ? 'forecast.title.scale' : 'forecast.title.rescale', {
    workload,
    from: workload.desired,
    count,
  });

export function* answerScale(question: ScaleQuestion, inquiry: Inquiry, scope: NamespaceScope): Work<ForecastResult> {
  const { cluster, now } = inquiry;
  const workload = oneScalable(question.target, cluster, scope);
  const count = question.replicas;
  const forecast = yield* runForecast(inquiry, (on) => forecastScaling(workload, count, on, now));
  return resultOf(new ForecastAnswer(forecast, scaleTitle(workload, count), inquiry));
}

/** Objects that name no namespace go to the one that was given, or else to the only one that has such a workload already. */
function namespaceFor({ drafts }: Manifest, cluster: Cluster, scope: NamespaceScope): string {
  const objects = drafts.map(({ object }) => object).filter(({ kind }) => KINDS[kind].namespaced);
  const live = new Names(cluster, scope)
    .workloads({ isName: (name) => objects.some(({ metadata }) => metadata!.name === name) })
    .filter((one) => objects.some(({ kind, metadata }) => kind === one.kind && metadata!.name === one.name));
  const homes = unique(live.map(({ namespace }) => namespace));
  const namespace = scope.namespace ?? (homes.length === 1 ? homes[0]! : 'default');
  if (!objects.every(({ metadata }) => isInScope(metadata!.namespace ?? namespace, scope)))
    throw new ForecastError('refusal.other-namespace');
  return namespace;
}

export function* answerApply(
  { manifest }: ApplyQuestion,
  inquiry: Inquiry,
  scope: NamespaceScope,
): Work<ForecastResult> {
  const { cluster, now } = inquiry;
  const namespace = namespaceFor(manifest, cluster, scope);
  const forecast = yield* runForecast(inquiry, (on) => forecastDeploy(manifest, namespace, on, now));
  return resultOf(new ForecastAnswer(forecast, deployTitle(forecast), inquiry));
}

function unknownPlace(name: string, { nodes }: Cluster): never {
  const groups = unique([...nodes.values()].flatMap((node) => [poolNameOf(node) ?? [], zoneOf(node) ?? []].flat()));
  throw new ForecastError(groups.length > 0 ? 'forecast.error.unknown-node-or-pool' : 'forecast.error.unknown-node', {
    name,
    nodes: [...nodes.keys()].sort(),
    groups: groups.sort(),
  });
}

export function placesNamed(names: readonly string[], cluster: Cluster): Place[] {
  const known = placesIn(cluster);
  return names.map((name) => known.get(name.toLowerCase()) ?? unknownPlace(name, cluster));
}

export function knowsDrain({ names }: DrainQuestion, { cluster }: Inquiry): Work<Knowledge> {
  const places = placesIn(cluster);
  return presence(names.every((name) => places.has(name.toLowerCase())));
}

export function* answerDrain({ names: typed, order }: DrainQuestion, inquiry: Inquiry): Work<ForecastResult> {
  const { cluster } = inquiry;
  refuseIfBlind(cluster);
  const names = uniqueBy(typed, (name) => name.toLowerCase());
  const places = placesNamed(names, cluster);
  const nodes = unique(places.flatMap((place) => place.nodes));
  const zones = places.flatMap((place) => (place.kind === 'zone' ? zoneOf(place.nodes[0]!)! : []));
  const ways =
    !order && places.every(({ kind }) => kind === 'pool') && nodes.length > 1 ? [true, false] : [order === 'in-turn'];
  const playing = mapEach(ways, function* (isOneAtATime) {
    const drain = { nodes, zones, isOneAtATime };
    const forecast = yield* countingNewNodes(inquiry, (on) => forecastDrain(drain, on));
    return new ForecastAnswer(forecast, drainTitle(drain, names), inquiry);
  });
  return resultOf(...(yield* withinBudget(inquiry, playing)));
}
