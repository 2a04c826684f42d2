import { unique } from '../common/collections.js';
import { anyPattern } from '../common/patterns.js';
import type { Audience } from '../i18n/translator.js';
import type { FleetMember } from '../store/fleet-store.js';

/** What one channel may see of one cluster. */
export interface ChannelAccess {
  limits: Pick<Audience, 'sees' | 'hidesTaints'>;
  /** If not, the cluster is not even named there. */
  isAllowed: boolean;
  /** Whether a question there without `--cluster` covers it. */
  isDefault: boolean;
  /** Set if only these users and groups get answers there. */
  onlyFor?: string[];
  /** The users and groups who get answers there even as guests. Absent in a listed channel, where every guest does. */
  guests?: string[];
}

const allMatch = (lists: readonly (string[] | undefined)[]): ((name: string) => boolean) | undefined => {
  const tests = lists.filter((list) => list !== undefined).map(anyPattern);
  return tests.length > 0 ? (name) => tests.every((test) => test(name)) : undefined;
};

/**
 * The cluster's own settings hold, and so do every receiver's, so that an agent without settings is no way around
 * a limit. A channel that none of them names, and that namespaces have chosen, sees those namespaces alone.
 */
export function accessOf(channel: string, cluster: FleetMember, fleet: readonly FleetMember[]): ChannelAccess {
  const limiting = [cluster, ...fleet.filter(({ name, isReceiver }) => isReceiver && name !== cluster.name)];
  const entries = limiting.flatMap(({ channels }) => channels[channel] ?? []);
  const approvers = limiting.flatMap(({ clusterApprovers }) => clusterApprovers);
  const guests =
    entries.length > 0 ? undefined : unique([...approvers, ...Object.values(cluster.namespaceApprovers).flat()]);
  const isNamed = entries.length > 0 || limiting.some(({ routed }) => routed.includes(channel));
  if (!isNamed && [cluster, ...fleet].some(({ chosen }) => chosen[channel])) {
    const choosers = new Set(cluster.chosen[channel]);
    return {
      limits: { sees: (namespace) => choosers.has(namespace) },
      isAllowed: choosers.size > 0,
      isDefault: true,
      guests,
    };
  }

  const isAllowed = allMatch(entries.map(({ clusters }) => clusters))?.(cluster.name) ?? true;
  // Once any channel is limited, an unlisted one would be a way around the limit.
  const isAnyLimited = limiting.some(({ channels }) =>
    Object.values(channels).some(({ namespaces, clusters }) => namespaces ?? clusters),
  );
  return {
    limits: {
      sees: isAllowed ? allMatch(entries.map(({ namespaces }) => namespaces)) : () => false,
      hidesTaints: entries.some(({ hideTaints }) => hideTaints),
    },
    isAllowed,
    isDefault: allMatch(entries.map(({ defaultClusters }) => defaultClusters))?.(cluster.name) ?? true,
    onlyFor: entries.length === 0 && isAnyLimited ? unique(approvers) : undefined,
    guests,
  };
}
