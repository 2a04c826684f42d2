import type { Namespaced, Toleration } from './pod.js';
import type { Selector } from './selectors.js';

/** The defaults that a LimitRange gives to each container. */
export interface LimitRange extends Namespaced {
  requests: Record<string, string>;
  limits: Record<string, string>;
  /** The least that a container may request. */
  min: Record<string, string>;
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
}
