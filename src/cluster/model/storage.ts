import type { InlineDisk, Namespaced } from './pod.js';
import type { Labels, NodeTerm, Selector } from './selectors.js';

export interface Claim extends Namespaced {
  uid: string;
  ownerUid?: string;
  /** Absent when the claim leaves the choice to the default class; empty when it wants none. */
  className?: string;
  attributesClass: string;
  volumeName?: string;
  bound: boolean;
  lost: boolean;
  deleting: boolean;
  selectedNode?: string;
  size: bigint;
  accessModes: readonly string[];
  volumeMode: string;
  selector: Selector;
}

export interface Volume {
  name: string;
  labels: Labels;
  className: string;
  attributesClass: string;
  size: bigint;
  accessModes: readonly string[];
  volumeMode: string;
  phase: string;
  deleting: boolean;
  reclaimPolicy: string;
  claimRef?: Namespaced & { uid?: string };
  nodeAffinity?: readonly NodeTerm[];
  csi?: { driver: string; handle: string };
  disk?: InlineDisk;
}

export interface StorageClass {
  name: string;
  /** Absent for a class that only groups static volumes. */
  provisioner?: string;
  waitsForPod: boolean;
  isDefault: boolean;
  allowedTopologies?: readonly NodeTerm[];
}

export interface CsiNode {
  name: string;
  drivers: readonly { name: string; limit?: number; topologyKeys: readonly string[] }[];
  migratedPlugins: readonly string[];
}

export interface CsiDriver {
  name: string;
  tracksCapacity: boolean;
  /** Its volumes keep a pod off the nodes that do not run it. */
  isRequiredOnNode?: boolean;
}

export interface StorageCapacity {
  className: string;
  largestVolume?: bigint;
  nodes: Selector;
}

export interface VolumeAttachment {
  nodeName: string;
  driver: string;
  volumeName?: string;
}
