import type { Resources } from '../quantity.js';
import type { Labels } from './selectors.js';

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

export interface Node {
  name: string;
  uid: string;
  createdAt?: number;
  /** When its kubelet last wrote its status. */
  reportedAt?: number;
  labels: Labels;
  /** Only those that mark a drain or name a node's manager. */
  annotations: Labels;
  taints: readonly Taint[];
  /** Present while the node is cordoned. */
  cordon?: { at?: number; by?: string };
  /** The labels and taints that were added by hand, at or before `at`. Most nodes have none. */
  edits?: { what: string | Taint; at: number }[];
  allocatable: Resources;
  /** The whole machine, which is what an autoscaler's limits count. */
  capacity: Resources;
  /** Conditions that are in a bad state, such as `Ready=False` or `DiskPressure=True`. */
  badConditions: readonly string[];
  /** Extended resources of which the node has more than it offers, so that some are unhealthy. */
  failedDevices: readonly string[];
  /** The kubelet's own reason for not being ready. */
  notReadyMessage?: string;
  /** It is not ready, and has been at some time since it registered. */
  wasReady?: boolean;
  /** The conditions that say it is being drained or worked on, or is about to be. */
  maintenanceConditions: readonly string[];
  /** The cloud's own address of the machine. */
  providerId?: string;
  kubeletVersion?: string;
  deleting: boolean;
}

/** The node lifecycle controller mirrors a cordon as this taint. */
export const CORDON_TAINT: Taint = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };

export const formatTaint = ({ key, value, effect }: Taint): string =>
  `${key}${value ? `=${value}` : ''}${effect ? `:${effect}` : ''}`;

/** A node holds at most one taint per key and effect. */
export const sameTaint = (a: Taint, b: Taint): boolean => a.key === b.key && a.effect === b.effect;

export const HOSTNAME = 'kubernetes.io/hostname';

export const isDown = ({ badConditions }: Node): boolean =>
  badConditions.some((condition) => condition.startsWith('Ready='));

export const isWindows = ({ labels }: Node): boolean => labels.get('kubernetes.io/os') === 'windows';

export const platformOf = ({ labels }: Node): string =>
  ['os', 'arch'].flatMap((key) => labels.get(`kubernetes.io/${key}`) ?? []).join('/');
