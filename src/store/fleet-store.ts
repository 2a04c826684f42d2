import { newId } from '../common/ids.js';
import type { RedisClient } from './redis-client.js';
import { FORMAT, LONG_LIFETIME_MS } from './store.js';
import { Records, Table, type Single } from './tables.js';

/** A channel's entry in a settings file. The lists hold patterns. */
export interface ChannelSettings {
  namespaces?: string[];
  hideTaints: boolean;
  clusters?: string[];
  defaultClusters?: string[];
}

/** What a cluster tells its fleet. It decides who may read, and never who may approve. */
export interface FleetMember {
  name: string;
  /** The format of its records. A member that names none has format 1. */
  format?: number;
  isReceiver: boolean;
  /** The public key of its signatures. */
  signsWith?: string;
  channels: Record<string, ChannelSettings>;
  /** The channels that its routes name. */
  routed: string[];
  /** For each channel, the namespaces whose annotation chose it. */
  chosen: Record<string, string[]>;
  clusterApprovers: readonly string[];
  namespaceApprovers: Record<string, readonly string[]>;
}

/** Such a member hears no question, and its records cannot be read, until it has been upgraded. */
export const isBehind = ({ format = 1 }: FleetMember): boolean => format < FORMAT;

/** The clusters of one Slack app. These keys are the same in every format, so a member that is behind keeps its limits. */
export class FleetStore {
  readonly prefix: string;
  readonly members: Table<FleetMember>;
  /** Changes with the members, so that they need not be read for every job. */
  readonly version: Single<string>;

  constructor(redis: RedisClient, app: string) {
    this.prefix = `unpend:v1:fleet:{${app}}`;
    this.members = new Table(redis, `${this.prefix}:members`, LONG_LIFETIME_MS);
    this.version = new Records<string>(redis, this.prefix, LONG_LIFETIME_MS).at('version');
  }

  async save(member: FleetMember): Promise<void> {
    await Promise.all([this.members.set(member.name, member), this.version.set(newId())]);
  }

  async forget(name: string): Promise<void> {
    await Promise.all([this.members.delete(name), this.version.set(newId())]);
  }
}
