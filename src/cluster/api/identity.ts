import type { V1NamespaceList } from '@kubernetes/client-node';
import { KubeClient } from './client.js';
import { hasStatus } from './errors.js';
import { pathOf } from './paths.js';

/** Kubernetes has no id for a cluster, and by convention this stands for one. Empty if RBAC hides it. */
export async function readClusterId(client: KubeClient): Promise<string> {
  try {
    const { items } = await client.request<V1NamespaceList>('GET', pathOf('Namespace'), {
      query: { fieldSelector: 'metadata.name=kube-system' },
      timeoutMs: 3000,
    });
    return items.find(({ metadata }) => metadata?.name === 'kube-system')?.metadata?.uid ?? '';
  } catch (error) {
    if (hasStatus(error, 403)) return '';
    throw error;
  }
}
