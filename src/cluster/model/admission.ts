import type { Manager, Namespaced, Toleration } from './pod.js';
import type { Requirement, Selector } from './selectors.js';

/** What a LimitRange allows each container, pod or claim, which is its `type`. */
export interface Bounds {
  type: string;
  min?: Record<string, string>;
  max?: Record<string, string>;
  maxLimitRequestRatio?: Record<string, string>;
}

/** The defaults that a LimitRange gives to each container. */
export interface LimitRange extends Namespaced {
  requests: Record<string, string>;
  limits: Record<string, string>;
  /** The least that a container may request. */
  min: Record<string, string>;
  bounds: readonly Bounds[];
}

export interface ResourceQuota extends Namespaced {
  hard: Record<string, string>;
  /** It counts only the pods that meet all of these. Each key is the name of a scope. */
  scopes: readonly Requirement[];
  manager?: Manager;
}

export interface RuntimeClass {
  name: string;
  overhead?: Record<string, string>;
  nodeSelector?: Record<string, string>;
  tolerations: readonly Toleration[];
}

export interface PriorityClass {
  name: string;
  value: number;
  isDefault: boolean;
  preemptionPolicy?: string;
}

export interface DisruptionBudget extends Namespaced {
  selector: Selector;
  minAvailable?: number | string;
  maxUnavailable?: number | string;
  /** How many of its pods may be evicted now, by its controller's count. */
  allowed: number;
  /** Evicted already, and so counted in `allowed`. */
  disrupted: readonly string[];
  /** Its pods that are not ready may always be evicted. */
  releasesUnready: boolean;
}
