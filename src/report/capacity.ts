import { subjectKey } from '../cluster/model/workload.js';
import { isGpu } from '../cluster/quantity.js';
import { isSameJson } from '../common/json.js';
import { amountOf, resourceName } from '../diagnosis/amounts.js';
import {
  shareOf,
  type Capacity,
  type Group,
  type GroupCapacity,
  type PodSize,
  type ResourceTotal,
} from '../forecast/capacity.js';
import type { FreeGpus } from '../forecast/free-gpus.js';
import type { Headroom } from '../forecast/headroom.js';
import { phrase, type Key, type Phrase } from '../i18n/phrase.js';
import type { Text } from '../i18n/text.js';
import type { Translator } from '../i18n/translator.js';
import {
  BAR_CELLS,
  barOf,
  linesOf,
  MARKS,
  moreBlocks,
  plainPart,
  type Answer,
  type Block,
  type Part,
  type AnswerTable,
} from './answer.js';
import { roomSentence } from './growth.js';
import { MOST_ROWS } from './list.js';

const MIB = 2n ** 20n;

const percentOf = (gauge: ResourceTotal): number => Math.round(shareOf(gauge) * 100);

/** A pool's name tells it apart, and so only nodes that have none are called reserved. */
export function groupName({ pool = '', zone = '', isWindows, taints }: Omit<Group, 'nodes'>): Phrase {
  const place = phrase(`capacity.group.${pool ? 'pool' : 'nodes'}${zone ? '-in-zone' : ''}`, { pool, zone });
  const group = isWindows ? phrase('capacity.group.windows', { group: place }) : place;
  return pool || taints.length === 0 ? group : phrase('capacity.group.reserved', { group });
}

/** Rounded down, so that a pod of that size does fit. */
const roundedMemory = (bytes: bigint): bigint => bytes - (bytes % (bytes >= 10_240n * MIB ? 1024n * MIB : MIB));

function lossSentence({ node, outcome, stuck, isReplaced, isAtLimit }: NonNullable<GroupCapacity['loss']>): Phrase {
  if (isReplaced)
    return phrase(`capacity.loss.${isAtLimit ? 'replaced-at-limit' : 'replaced'}`, { node, workloads: stuck });
  return phrase(`capacity.loss.${outcome === 'stuck' ? 'stuck' : 'unsure'}`, { node, workloads: stuck });
}

const sizeSentence = (key: Key, { cpu, memory }: PodSize): Phrase =>
  phrase(key, { cpu: amountOf('cpu', cpu), memory: amountOf('memory', roundedMemory(memory) || memory) });

function largestSentences({ largest, largestByMemory }: GroupCapacity): Phrase[] {
  if (!largest || !largestByMemory) return [phrase('capacity.nothing-fits')];
  return roundedMemory(largest.memory) === roundedMemory(largestByMemory.memory)
    ? [sizeSentence('capacity.largest', largest)]
    : [sizeSentence('capacity.largest-by-cpu', largest), sizeSentence('capacity.largest-by-memory', largestByMemory)];
}

const gpuSentences = ({ most, isClaimed, ...values }: FreeGpus): Phrase[] => [
  phrase(isClaimed ? 'capacity.free-claimed-gpus' : 'capacity.free-gpus', values),
  ...(most < values.free ? [phrase('capacity.most-gpus', { most })] : []),
];

function sentencesOn(group: GroupCapacity, inHeadline: readonly FreeGpus[]): Phrase[] {
  const { taints, users, gpus, gpuHolders, loss, unavailable } = group;
  const holders = gpuHolders.map((holder) => phrase('capacity.holder', holder));
  return [
    ...(taints.length > 0 ? [phrase('capacity.reserved', { taints })] : []),
    ...(users.length > 0 ? [phrase('capacity.reserved-users', { workloads: users })] : []),
    ...largestSentences(group),
    ...(isSameJson(gpus, inHeadline) ? [] : gpus.flatMap(gpuSentences)),
    ...(holders.length > 0 ? [phrase('capacity.gpus', { holders })] : []),
    // The headline has spoken for the pools that could lose a node without harm.
    ...(loss && (loss.isReplaced || loss.stuck.length > 0) ? [lossSentence(loss)] : []),
    ...(unavailable > 0 ? [phrase('capacity.unavailable', { count: unavailable })] : []),
  ];
}

function headlineOf({ groups, gpus, isPartial }: Capacity): Phrase[] {
  const [fullest] = groups;
  const gauge = fullest?.gauges.toSorted((a, b) => shareOf(b) - shareOf(a))[0];
  if (!gauge) return [phrase('capacity.no-nodes')];
  const fragile = groups.filter(({ loss }) => loss?.stuck.length);
  const values = { group: groupName(fullest!), percent: percentOf(gauge), resource: resourceName(gauge.resource) };
  return [
    phrase(`capacity.${groups.length > 1 ? 'fullest' : 'only'}${fullest!.pool ? '' : '-nodes'}`, values),
    ...gpus.flatMap(gpuSentences),
    fragile.length > 0
      ? phrase('capacity.fragile', { groups: fragile.map(groupName) })
      : phrase(groups.some(({ loss }) => loss?.isReplaced) ? 'capacity.robust-replaced' : 'capacity.robust'),
    ...(isPartial ? [phrase('capacity.partial')] : []),
  ];
}

/** Every kind of GPU shares one column. */
const columnOf = ({ resource }: ResourceTotal): string => (isGpu(resource) ? 'gpu' : resource);

function fullnessTable(groups: readonly GroupCapacity[], translator: Translator): AnswerTable | undefined {
  const columns = (['cpu', 'memory', 'gpu'] as const).filter((column) =>
    groups.some(({ gauges }) => gauges.some((gauge) => columnOf(gauge) === column)),
  );
  if (columns.length === 0) return undefined;
  const share = ({ gauges }: GroupCapacity, column: string): Text => {
    const percents = gauges.filter((gauge) => columnOf(gauge) === column).map(percentOf);
    return percents.length > 0 ? translator.say('capacity.table.share', { percent: Math.max(...percents) }) : [];
  };
  return {
    partId: '',
    title: translator.say('capacity.table.title'),
    head: (['pool', ...columns] as const).map((column) => translator.say(`capacity.table.${column}`)),
    rows: groups.map((group) => [translator.show(groupName(group)), ...columns.map((column) => share(group, column))]),
  };
}

export function capacityPage(capacity: Capacity, translator: Translator, names: readonly string[] = []): Answer {
  const parts = capacity.groups.map((group): Part => {
    const rows = group.gauges.map((gauge) => ({
      label: [{ code: barOf(Math.round(shareOf(gauge) * BAR_CELLS)) }],
      text: translator.say('capacity.gauge', { percent: percentOf(gauge), resource: resourceName(gauge.resource) }),
    }));
    const blocks: Block[] = [
      ...(rows.length > 0 ? [{ type: 'rows', rows, isInTable: true } as const] : []),
      ...linesOf(sentencesOn(group, capacity.gpus), translator),
    ];
    const title = translator.say('capacity.group', { group: groupName(group), count: group.nodes.length });
    return { id: group.nodes[0].name, role: 'plain', title, blocks };
  });
  parts.at(-1)?.blocks.push(...moreBlocks('capacity.more', capacity.more, translator));
  const pools = capacity.pools
    .slice(0, MOST_ROWS)
    .map((pool) => capacity.failures.get(pool.name) ?? roomSentence(pool));
  const growth = [
    ...linesOf(pools, translator),
    ...moreBlocks('list.more', capacity.pools.length - MOST_ROWS, translator),
  ];
  parts.push(...plainPart('growth', translator.say('capacity.part.growth'), growth));
  return {
    mark: 'plain',
    title: translator.say(names.length > 0 ? 'capacity.title-of' : 'capacity.title', { names }),
    headline: translator.paragraph(headlineOf(capacity)),
    parts,
    table: fullnessTable(capacity.groups, translator),
  };
}

function countSentences({ workload, more, moreWithNewNodes: most = 0, last, next }: Headroom): Phrase[] {
  const grown = most > more ? [phrase('headroom.grown', { count: most, total: workload.desired + most })] : [];
  if (!last && next?.scaleUp) return [phrase('headroom.none-now'), ...grown];
  if (!last) return [phrase(next?.outcome === 'stuck' ? 'headroom.none' : 'headroom.none-sure')];
  const kind = last.outcome === 'unsure' ? 'unsure' : next?.outcome === 'stuck' ? 'exact' : 'at-least';
  const count = phrase(`headroom.${kind}`, { count: more, total: workload.desired + more });
  const capped = [...last.cluster.podAutoscalers.values()]
    .filter(
      ({ target, max }) => subjectKey(target) === subjectKey(workload) && max < workload.desired + Math.max(more, most),
    )
    .map(({ max }) => phrase('headroom.autoscaler-max', { max }));
  return [count, ...grown, ...capped, ...last.doubts, ...(next ? [] : [phrase('headroom.stopped')])];
}

/** `next` is the forecast's own answer for one replica beyond the count, which says what stops that one. */
export function headroomPage(headroom: Headroom, next: Answer | undefined, translator: Translator): Answer {
  const { workload, last } = headroom;
  const count = translator.paragraph(countSentences(headroom));
  const warnings = linesOf(last?.warnings ?? [], translator);
  const notes = linesOf(last?.notes ?? [], translator, 'aside');
  return {
    mark: MARKS[(last ?? headroom.next)!.outcome],
    title: translator.say('headroom.title', { workload }),
    headline: translator.sentences(count, ...(next ? [next.title, next.headline] : [])),
    parts: [
      ...plainPart('warnings', translator.say('forecast.part.warnings'), warnings),
      ...(next?.parts ?? []).filter(({ id }) => id !== 'warnings'),
      ...plainPart('notes', translator.say('fit.part.assumed'), notes),
    ],
    table: next?.table,
  };
}
