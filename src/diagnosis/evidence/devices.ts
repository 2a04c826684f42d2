import type { Cluster } from '../../cluster/cluster.js';
import { isDown, type Node } from '../../cluster/model/node.js';
import { isGpu } from '../../cluster/quantity.js';
import { minBy, unique } from '../../common/collections.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Blocker } from '../../scheduler/blocker.js';
import type { Candidates } from '../candidates/candidates.js';
import { lacksDevice } from '../candidates/requirements.js';

/** A node that the pod may use, and that has the hardware that it requests but does not offer it. */
export interface DeviceFault {
  node: Node;
  resource: string;
}

const vendorOf = (resource: string): string => resource.slice(0, resource.indexOf('/') + 1);

/** What else a node offers of the same vendor's, such as the slices of a partitioned GPU. */
const otherDevicesOn = ({ allocatable }: Node, resource: string): string[] =>
  [...allocatable]
    .filter(([name, amount]) => amount > 0n && name !== resource && vendorOf(name) === vendorOf(resource))
    .map(([name]) => name);

export const otherDevicesLike = (resource: string, cluster: Cluster): string[] =>
  resource.includes('/')
    ? unique([...cluster.nodes.values()].flatMap((node) => otherDevicesOn(node, resource))).sort()
    : [];

export function deviceFaultFor(blocker: Blocker, { nodes, others, unmet }: Candidates): DeviceFault | undefined {
  if (blocker.cause !== 'insufficient-resource' || !blocker.resource.includes('/')) return undefined;
  const { resource } = blocker;
  const isFaulty = (node: Node): boolean => {
    if (node.failedDevices.includes(resource)) return true;
    if (node.allocatable.get(resource) || otherDevicesOn(node, resource).length > 0) return false;
    // A kubelet goes on listing a device, at zero, after its plugin has gone. That is the weakest sign.
    const wasOffered = unmet !== undefined && node.allocatable.has(resource);
    return wasOffered || (isGpu(resource) && node.labels.get(`${resource}.present`) === 'true');
  };
  const faulty = [...nodes, ...others.filter(({ blockers }) => blockers.some(lacksDevice))].filter(({ node }) =>
    isFaulty(node),
  );
  const first = minBy(faulty, ({ node }) => [node.name]);
  return first && { node: first.node, resource };
}

export function deviceFaultSentence({ node, resource }: DeviceFault): Phrase {
  const offered = node.allocatable.get(resource) ? 'some' : 'none';
  return phrase(`note.device-fault.${isDown(node) ? 'down' : offered}`, { node: node.name, resource });
}
