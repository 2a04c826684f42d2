import type { Namespaced, Owner } from './pod.js';
import type { NodeTerm } from './selectors.js';

export type AttributeValue = string | bigint | boolean | { version: string };

/** Attributes and capacities are keyed by `domain/name`. */
export interface Device {
  /** `driver/pool/device`. */
  id: string;
  driver: string;
  attributes: ReadonlyMap<string, AttributeValue>;
  capacity: ReadonlyMap<string, string>;
  /** False if it is tainted, partitioned or shared by capacity, none of which is on by default in 1.34. */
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
