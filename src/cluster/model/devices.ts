import type { Taint } from './node.js';
import type { Namespaced, Owner, Toleration } from './pod.js';
import type { NodeTerm } from './selectors.js';

export type AttributeValue = string | bigint | boolean | { version: string };

/** Amounts in thousandths, by `driver/pool/set/counter`. */
export type Counters = ReadonlyMap<string, bigint>;

/** Attributes and capacities are keyed by `domain/name`. */
export interface Device {
  /** `driver/pool/device`. */
  id: string;
  driver: string;
  pool: string;
  name: string;
  attributes: ReadonlyMap<string, AttributeValue>;
  capacity: ReadonlyMap<string, string>;
  taints: readonly Taint[];
  /** What a partition takes of its pool's counters. */
  consumes: Counters;
  /** Where its slice leaves it to each device which nodes reach it. */
  nodeSelector?: readonly NodeTerm[];
  /** False if claims share it by capacity. */
  isModelled: boolean;
}

export interface ResourceSlice {
  /** `driver/pool`. */
  pool: string;
  generation: number;
  slicesInPool: number;
  /** With neither of these, every node reaches the devices. */
  nodeName?: string;
  nodeSelector?: readonly NodeTerm[];
  devices: readonly Device[];
  /** What the partitions of its pool draw on. */
  counters: Counters;
}

export interface DeviceTaintRule {
  name: string;
  /** What is left out matches anything. Without a selector, the rule taints nothing. */
  selector?: { driver?: string; pool?: string; device?: string };
  taint: Taint;
}

export interface DeviceClass {
  name: string;
  createdAt: number;
  /** CEL expressions. */
  selectors: readonly string[];
  extendedResource?: string;
}

/** One way to meet a request. A subrequest is named `request/subrequest`. */
export interface DeviceRequest {
  name: string;
  deviceClass: string;
  selectors: readonly string[];
  count: number | 'all';
  adminAccess: boolean;
  tolerations?: readonly Toleration[];
}

/** The devices of these requests, or of all if none is listed, must have one value for the attribute. */
export interface DeviceConstraint {
  attribute: string;
  requests: readonly string[];
}

export interface DeviceClaim {
  /** Each request as its alternatives, the preferred one first. */
  requests: readonly (readonly DeviceRequest[])[];
  constraints: readonly DeviceConstraint[];
  isModelled: boolean;
}

export interface ResourceClaim extends Namespaced, DeviceClaim {
  owner?: Owner;
  deleting: boolean;
  /** `devices` leaves out those taken with admin access, which stay free for others. */
  allocation?: { nodeSelector?: readonly NodeTerm[]; devices: readonly string[] };
  /** The first pod that it is reserved for. */
  user?: string;
}
