import type { V1Node, V1Pod } from '@kubernetes/client-node';
import type { Node } from '../model/node.js';
import type { Namespaced, Pod } from '../model/pod.js';
import { editedTaints, type NodeEdit } from '../node-edit.js';
import { pruneNode } from '../prune/node.js';
import { prunePod } from '../prune/pod.js';
import { patchOptions, type KubeClient } from './client.js';
import { unlessGone } from './errors.js';
import { pathOf } from './paths.js';

/** A node as the API server has it now, beside the form that the filters read. */
export interface FreshNode {
  node: Node;
  raw: V1Node;
}

export const readNode = (client: KubeClient, name: string): Promise<FreshNode | undefined> =>
  client.request<V1Node>('GET', pathOf('Node', { name })).then((raw) => ({ raw, node: pruneNode(raw) }), unlessGone);

export const readPod = (client: KubeClient, pod: Namespaced): Promise<Pod | undefined> =>
  client.request<V1Pod>('GET', pathOf('Pod', pod)).then(prunePod, unlessGone);

/** One merge patch. It carries the version that was read, so any edit since then makes it fail with 409. */
export async function patchNode(
  client: KubeClient,
  { node, raw }: FreshNode,
  edit: NodeEdit,
  { dryRun = false } = {},
): Promise<void> {
  const changesTaints = edit.addTaints.length + edit.removeTaints.length > 0;
  await client.request('PATCH', pathOf('Node', node), {
    ...patchOptions(dryRun),
    body: {
      metadata: {
        resourceVersion: dryRun ? undefined : raw.metadata?.resourceVersion,
        labels: Object.fromEntries(edit.labels.map(({ key, value }) => [key, value])),
      },
      spec: {
        taints: changesTaints ? editedTaints(raw.spec?.taints ?? [], edit) : undefined,
        unschedulable: edit.cordoned,
      },
    },
  });
}
