import type { PodMetric } from '@kubernetes/client-node';
import type { Namespaced } from '../model/pod.js';
import { parseAmount, type Resources } from '../quantity.js';
import type { KubeClient } from './client.js';

/** An answer does not wait longer for a metrics server that is in trouble. */
const TIMEOUT_MS = 1500;

/** From the metrics API. Any failure means no sample, since the API is optional and so is the right to read it. */
export const readUsage = (client: KubeClient, { namespace, name }: Namespaced): Promise<Resources | undefined> =>
  client
    .request<PodMetric>('GET', `/apis/metrics.k8s.io/v1beta1/namespaces/${namespace}/pods/${name}`, {
      signal: AbortSignal.timeout(TIMEOUT_MS),
    })
    .then(({ containers }) => {
      const total = (resource: 'cpu' | 'memory'): [string, bigint] => [
        resource,
        containers.reduce((sum, { usage }) => sum + parseAmount(resource, usage[resource]), 0n),
      ];
      return new Map([total('cpu'), total('memory')]);
    })
    .catch(() => undefined);
