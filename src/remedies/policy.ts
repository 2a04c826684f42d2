import { ACTIONS, type Step } from '../cluster/node-change.js';
import { anyPattern } from '../common/patterns.js';

/** What an operator lets the bot offer. It cannot widen what is offered, only vouch for a taint. */
export interface FixPolicy {
  actions: readonly Step['action'][];
  allowsNode: (name: string) => boolean;
  allowsKey: (key: string) => boolean;
  protectsKey: (key: string) => boolean;
  isLowRiskKey: (key: string) => boolean;
  allowsWorkloadsIn: (namespace: string) => boolean;
  runbooks: readonly { name: string; serves: (pool: string) => boolean; maxNodes: number; wait?: number }[];
}

export interface PolicySettings {
  actions?: readonly Step['action'][];
  nodes?: readonly string[];
  keys?: readonly string[];
  protectedKeys?: readonly string[];
  lowRiskKeys?: readonly string[];
  workloads?: boolean;
  workloadNamespaces?: readonly string[];
}

export const fixPolicy = (
  settings: PolicySettings = {},
  runbooks: readonly { name: string; pools: readonly string[]; maxNodes: number; wait?: number }[] = [],
): FixPolicy => ({
  actions: settings.actions ?? ACTIONS,
  allowsNode: anyPattern(settings.nodes ?? ['*']),
  allowsKey: anyPattern(settings.keys ?? ['*']),
  protectsKey: anyPattern(settings.protectedKeys ?? []),
  isLowRiskKey: anyPattern(settings.lowRiskKeys ?? []),
  allowsWorkloadsIn: anyPattern(settings.workloads ? (settings.workloadNamespaces ?? ['*']) : []),
  runbooks: runbooks.map(({ name, pools, maxNodes, wait }) => ({ name, serves: anyPattern(pools), maxNodes, wait })),
});
