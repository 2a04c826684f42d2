import type { Subject } from '../cluster/model/workload.js';
import { formatAmount } from '../cluster/quantity.js';
import { finish } from '../common/work.js';
import { shareOf, type Capacity } from '../forecast/capacity.js';
import { isOrdinaryScaleUp } from '../forecast/forecast.js';
import type { Phrase } from '../i18n/phrase.js';
import { plainText } from '../i18n/text.js';
import type { Translator } from '../i18n/translator.js';
import type { ForecastAnswer } from '../queries/forecast.js';
import type { CapacityResult } from '../queries/questions/capacity.js';
import { scaleUpVerdict } from '../report/growth.js';
import type { WorkloadList } from '../report/list.js';
import { roomToGrow, sharedRoomOf } from '../simulation/pools/room.js';

// Scripts rely on the shapes in this file, so a field may be added but never renamed.

export const subjectJson = ({ namespace, kind, name }: Subject): object => ({ namespace, kind, name });

export function forecastJson(answer: ForecastAnswer, translator: Translator): object {
  const { outcome, workloads, doubts, warnings, notes, scaleUp, needsScaleUp } = answer.forecast;
  const said = (list: readonly Phrase[]): string[] => list.map((says) => plainText(translator.show(says)));
  return {
    version: 1,
    outcome,
    needsScaleUp: needsScaleUp || undefined,
    workloads: workloads.map((workload) => {
      const { subject, role, wanted, scheduled } = workload;
      const explained = finish(answer.explained(workload));
      const reason = explained && plainText(explained.lead(translator));
      return { ...subjectJson(subject), wanted, scheduled, causes: explained?.causes ?? [], role, reason };
    }),
    addNodes: answer.roomAdvice()?.addNodes,
    doubts: said([...(scaleUp ? scaleUpVerdict(scaleUp, false) : []), ...doubts]),
    warnings: said(warnings),
    notes: said(notes),
  };
}

export const listJson = ({ rows, total }: WorkloadList): object => ({
  version: 1,
  workloads: rows.map(({ subject, waiting, cause, starting }) => ({
    ...subjectJson(subject),
    waiting,
    cause,
    starting,
  })),
  total,
});

const amountsJson = (amounts: Iterable<[string, bigint]>): object =>
  Object.fromEntries(Array.from(amounts, ([resource, amount]) => [resource, formatAmount(resource, amount)]));

const poolsJson = ({ groups, pools, gpus, more, isPartial }: Capacity): object => ({
  version: 1,
  groups: groups.map(({ pool, zone, nodes, unavailable, gauges, largest, gpuHolders, loss, ...group }) => ({
    pool,
    zone,
    isWindows: group.isWindows,
    nodes: nodes.length,
    taints: group.taints,
    usedBy: group.users.map(subjectJson),
    unavailable,
    resources: gauges.map((gauge) => ({
      name: gauge.resource,
      requested: formatAmount(gauge.resource, gauge.requested),
      allocatable: formatAmount(gauge.resource, gauge.allocatable),
      percent: Math.round(shareOf(gauge) * 100),
    })),
    largestPod: largest && amountsJson(Object.entries(largest)),
    largestPodByMemory: group.largestByMemory && amountsJson(Object.entries(group.largestByMemory)),
    gpus: group.gpus,
    gpuHolders: gpuHolders.map(({ workload, count }) => ({ ...subjectJson(workload), count })),
    lossOfFullestNode: loss && {
      node: loss.node,
      outcome: loss.outcome,
      isReplaced: loss.isReplaced,
      stuck: loss.stuck.map(subjectJson),
    },
  })),
  pools: pools.map((pool) => ({
    name: pool.name,
    nodes: pool.nodes.length,
    grownBy: pool.grower,
    roomToGrow: Object.fromEntries(
      Array.from(roomToGrow(pool), ([name, room]) => [
        name,
        name === 'nodes' ? String(sharedRoomOf(pool) ?? room) : formatAmount(name, room),
      ]),
    ),
  })),
  gpus,
  more,
  isPartial,
});

export function capacityJson(result: CapacityResult, translator: Translator): object {
  if ('capacity' in result) return poolsJson(result.capacity);
  const said = (list: readonly Phrase[]): string[] => list.map((says) => plainText(translator.show(says)));
  if ('fit' in result) {
    const { outcome, requests, count, copies, groups, doubts, scaleUp } = result.fit;
    const all = said([...(scaleUp ? scaleUpVerdict(scaleUp, false) : []), ...doubts]);
    return {
      version: 1,
      outcome,
      needsScaleUp: (scaleUp && isOrdinaryScaleUp(scaleUp)) || undefined,
      requests: amountsJson(requests),
      count,
      copies,
      groups,
      doubts: all,
      notes: said(result.notes),
    };
  }
  const { workload, more, moreWithNewNodes, last } = result.headroom;
  return {
    version: 1,
    workload: subjectJson(workload),
    replicas: workload.desired,
    more,
    moreWithNewNodes,
    doubts: said(last?.doubts ?? []),
    notes: said(result.notes),
    next: result.next && forecastJson(result.next, translator),
  };
}
