import type { KubernetesObject, V1Pod } from '@kubernetes/client-node';
import type { Change, ChangeTarget } from '../change.js';
import type { Kind } from '../cluster.js';
import type { Namespaced, Pod } from '../model/pod.js';
import { operationsFor } from '../patch.js';
import { prunePod } from '../prune/pod.js';
import { KubeClient, patchOptions } from './client.js';
import { unlessGone } from './errors.js';
import { pathOf } from './paths.js';

/** An object as the API server has it now. Nothing if it is gone. */
export const readObject = (client: KubeClient, target: ChangeTarget): Promise<KubernetesObject | undefined> =>
  client.request<KubernetesObject>('GET', pathOf(target.kind as Kind, target)).catch(unlessGone);

export const readPod = (client: KubeClient, pod: Namespaced): Promise<Pod | undefined> =>
  client.request<V1Pod>('GET', pathOf('Pod', pod)).then(prunePod, unlessGone);

/** One JSON Patch. It carries the version that was read, so any edit since then makes it fail with 409. */
export async function patchObject(
  client: KubeClient,
  read: KubernetesObject,
  change: Change,
  { dryRun = false } = {},
): Promise<void> {
  const version = { op: 'replace', path: '/metadata/resourceVersion', value: read.metadata?.resourceVersion };
  await client.request('PATCH', pathOf(change.target.kind as Kind, change.target), {
    ...patchOptions(dryRun),
    body: [...(dryRun ? [] : [version]), ...operationsFor(read, change)],
  });
}
