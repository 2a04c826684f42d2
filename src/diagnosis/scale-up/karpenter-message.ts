import type { Taint } from '../../cluster/model/node.js';
import { unique } from '../../common/collections.js';
import type { PartialPod } from '../partial-pod.js';
import type { ScaleUp } from './scale-up.js';

function taintIn(message: string): Taint | undefined {
  const [, key, value, effect] =
    /did not tolerate (?:taint \(taint=)?([\w./-]+)(?:=([\w.-]*))?:(\w+)/.exec(message) ?? [];
  return key && effect ? { key, value: value || undefined, effect } : undefined;
}

export const fullPoolsIn = (message: string): string[] =>
  Array.from(
    message.matchAll(/limits (?:have been exhausted )?for nodepool:? (?:\(NodePool=|")([\w.-]+)/g),
    ([, name]) => name!,
  );

/** Why Karpenter declines, by its message alone. That has one error for each pool. */
export function karpenterStated(message: string, { nodeSelector }: PartialPod): ScaleUp {
  const common = { controller: 'karpenter', messages: [message] } satisfies Partial<ScaleUp>;
  if (/no instance type (has enough|satisfied) resources/.test(message)) return { ...common, state: 'too-small' };
  const [full] = fullPoolsIn(message);
  if (full) return { ...common, state: 'limit', pool: full };

  const taint = taintIn(message);
  const keys = unique(Array.from(message.matchAll(/requirements, (?:key |label ")([\w./-]+)/g), ([, key]) => key!));
  const isOwnPool = taint && nodeSelector.some(({ key, value }) => key === taint.key || value === taint.value);
  if (keys.length > 0 && !isOwnPool) return { ...common, state: 'no-match', keys };
  // Any other error is from a pool that the pod does tolerate.
  const isOnlyReason = !/no instance type|unsatisfiable topology/.test(message);
  return taint && isOnlyReason ? { ...common, state: 'tainted', taint } : { ...common, state: 'declined' };
}
