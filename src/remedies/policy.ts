import { anyPattern } from '../common/patterns.js';
import { ACTIONS, type Step } from './fixes/step.js';

/** What an operator lets the bot offer. It can only narrow the built-in rules. */
export interface FixPolicy {
  actions: readonly Step['action'][];
  allowsNode: (name: string) => boolean;
  allowsKey: (key: string) => boolean;
  protectsKey: (key: string) => boolean;
}

export interface PolicySettings {
  actions?: readonly Step['action'][];
  nodes?: readonly string[];
  keys?: readonly string[];
  protectedKeys?: readonly string[];
}

export const fixPolicy = ({
  actions = ACTIONS,
  nodes = ['*'],
  keys = ['*'],
  protectedKeys = [],
}: PolicySettings = {}): FixPolicy => ({
  actions,
  allowsNode: anyPattern(nodes),
  allowsKey: anyPattern(keys),
  protectsKey: anyPattern(protectedKeys),
});
