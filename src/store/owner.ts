import { hashOf } from '../common/ids.js';
import type { RedisClient } from './redis-client.js';
import { LONG_LIFETIME_MS, prefixFor } from './store.js';
import { Records, type Single } from './tables.js';

/** Whose state a cluster's prefix holds. */
export interface StateOwner {
  /** Absent while no bot has been able to read it. */
  cluster?: string;
  app: string;
}

/** Its key is the same in every format, so that a bot checks whose state it is before it migrates that state. */
export const ownerRecord = (redis: RedisClient, clusterName: string): Single<StateOwner> =>
  new Records<StateOwner>(redis, prefixFor(clusterName, 1), LONG_LIFETIME_MS).at('owner');

/** What UNPEND_REPLACES must say to take the state over. The letters keep YAML from reading it as a number. */
export const idOfOwner = ({ cluster, app }: StateOwner): string => `id${hashOf([cluster, app]).slice(0, 8)}`;

/** Why this bot may not use state that is recorded as that owner's, if it may not. */
export function clashBetween(recorded: StateOwner, own: StateOwner, clusterName: string): string | undefined {
  const isOtherCluster = recorded.cluster && own.cluster && recorded.cluster !== own.cluster;
  if (!isOtherCluster && recorded.app === own.app) return undefined;
  const other = isOtherCluster ? 'cluster' : 'Slack app';
  return (
    `On this Redis the name "${clusterName}" belongs to another ${other}. ` +
    'Give each its own UNPEND_CLUSTER_NAME (clusterName in the chart). ' +
    `If this ${other} replaces that one, set UNPEND_REPLACES=${idOfOwner(recorded)} (replaces in the chart).`
  );
}
