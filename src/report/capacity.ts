import { amountOf, resourceName } from '../diagnosis/amounts.js';
import { shareOf, type Capacity, type GroupCapacity, type ResourceTotal } from '../forecast/capacity.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import type { Translator } from '../i18n/translator.js';
import { BAR_CELLS, barOf, moreBlocks, type Answer, type Block, type Part } from './answer.js';

const MIB = 2n ** 20n;

const percentOf = (gauge: ResourceTotal): number => Math.round(shareOf(gauge) * 100);

const nameOf = ({ pool, zone }: GroupCapacity): Phrase =>
  phrase(`capacity.group.${pool ? 'pool' : 'nodes'}${zone ? '-in-zone' : ''}`, { pool: pool ?? '', zone: zone ?? '' });

/** Rounded down, so that a pod of that size does fit. */
const roundedMemory = (bytes: bigint): bigint => bytes - (bytes % (bytes >= 10_240n * MIB ? 1024n * MIB : MIB));

const lossSentence = ({ node, outcome, stuck }: NonNullable<GroupCapacity['loss']>): Phrase =>
  phrase(`capacity.loss.${stuck.length === 0 ? 'fits' : outcome}`, { node, workloads: stuck });

function sentencesOn({ largest, gpuHolders, loss, unavailable }: GroupCapacity): Phrase[] {
  const holders = gpuHolders.map((holder) => phrase('capacity.holder', holder));
  return [
    largest
      ? phrase('capacity.largest', {
          cpu: amountOf('cpu', largest.cpu),
          memory: amountOf('memory', roundedMemory(largest.memory)),
        })
      : phrase('capacity.nothing-fits'),
    ...(holders.length > 0 ? [phrase('capacity.gpus', { holders })] : []),
    ...(loss ? [lossSentence(loss)] : []),
    ...(unavailable > 0 ? [phrase('capacity.unavailable', { count: unavailable })] : []),
  ];
}

function headlineOf({ groups, isPartial }: Capacity): Phrase[] {
  const [fullest] = groups;
  const gauge = fullest?.gauges.toSorted((a, b) => shareOf(b) - shareOf(a))[0];
  if (!gauge) return [phrase('capacity.no-nodes')];
  const fragile = groups.filter(({ loss }) => loss?.stuck.length);
  const values = { group: nameOf(fullest!), percent: percentOf(gauge), resource: resourceName(gauge.resource) };
  return [
    phrase(groups.length > 1 ? 'capacity.fullest' : 'capacity.only', values),
    fragile.length > 0 ? phrase('capacity.fragile', { groups: fragile.map(nameOf) }) : phrase('capacity.robust'),
    ...(isPartial ? [phrase('capacity.partial')] : []),
  ];
}

export function capacityPage(capacity: Capacity, translator: Translator): Answer {
  const parts = capacity.groups.map((group): Part => {
    const rows = group.gauges.map((gauge) => ({
      label: [{ code: barOf(Math.round(shareOf(gauge) * BAR_CELLS)) }],
      text: translator.say('capacity.gauge', { percent: percentOf(gauge), resource: resourceName(gauge.resource) }),
    }));
    const blocks: Block[] = [
      ...(rows.length > 0 ? [{ type: 'rows', rows } as const] : []),
      ...sentencesOn(group).map((says): Block => ({ type: 'text', text: translator.show(says) })),
    ];
    const title = translator.say('capacity.group', { group: nameOf(group), count: group.nodes });
    return { id: `${group.pool} ${group.zone}`, role: 'plain', title, blocks };
  });
  parts.at(-1)?.blocks.push(...moreBlocks('capacity.more', capacity.more, translator));
  return {
    mark: 'plain',
    title: translator.say('capacity.title'),
    headline: translator.paragraph(headlineOf(capacity)),
    parts,
  };
}
