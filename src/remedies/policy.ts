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
  {
    actions = ACTIONS,
    nodes = ['*'],
    keys = ['*'],
    protectedKeys = [],
    lowRiskKeys = [],
    workloads = false,
    workloadNamespaces = ['*'],
  }: PolicySettings = {},
  runbooks: readonly { name: string; pools: readonly string[]; maxNodes: number; wait?: number }[] = [],
): FixPolicy => ({
  actions,
  allowsNode: anyPattern(nodes),
  allowsKey: anyPattern(keys),
  protectsKey: anyPattern(protectedKeys),
  isLowRiskKey: anyPattern(lowRiskKeys),
  allowsWorkloadsIn: anyPattern(workloads ? workloadNamespaces : []),
  runbooks: runbooks.map(({ name, pools, maxNodes, wait }) => ({ name, serves: anyPattern(pools), maxNodes, wait })),
});
