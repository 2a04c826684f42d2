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

/** Up to 1.2 these follow, in brackets, an opening that is the same for every failure. */
const TOO_SMALL = /no instance type (has enough resources|which met [a-z ]+ had the required resources)/;
/** A pool whose machines may be large enough. */
const NOT_OF_SIZE =
  /no instance type (met all|has the required|which had enough|which [a-z ]+ had enough)|unsatisfiable topology/;
const KNOWN_ERRORS = [
  /did not tolerate|limits (have been exhausted )?for nodepool|unsatisfiable topology/,
  /incompatible requirements|does not have known values| not in \S+ (In|NotIn|Exists|DoesNotExist)/,
  /no instance type (met|has|had|which) |filtered out all/,
];

export const saysTooSmall = (message: string): boolean => TOO_SMALL.test(message) && !NOT_OF_SIZE.test(message);

const hasUnknownError = (message: string): boolean =>
  message.split('; ').some((error) => !KNOWN_ERRORS.some((known) => known.test(error)));

/** Why Karpenter declines, by its message alone. That has one error for each pool. */
export function karpenterStated(message: string, { nodeSelector }: PartialPod): ScaleUp {
  const common = { controller: 'karpenter', messages: [message] } satisfies Partial<ScaleUp>;
  // The pool whose error is not understood may be the one that the pod was meant for.
  if (hasUnknownError(message)) return { ...common, state: 'unknown' };
  if (saysTooSmall(message)) return { ...common, state: 'too-small' };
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
