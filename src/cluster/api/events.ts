import type { Kind } from '../cluster.js';
import { KINDS } from '../kinds.js';
import { KubeClient } from './client.js';
import { hasStatus } from './errors.js';
import { pathOf } from './paths.js';

export interface ObjectReference {
  kind: Kind;
  namespace?: string;
  name: string;
  uid: string;
}

const nameFor = (id: string): string => `unpend.${id}`;

/** Events about cluster-wide objects live in the default namespace. */
const pathFor = ({ namespace = 'default' }: ObjectReference): string => pathOf('Event', { namespace });

/** By a list, since the bot has no right to get one. */
export async function hasEvent(client: KubeClient, about: ObjectReference, id: string): Promise<boolean> {
  const query = { fieldSelector: `metadata.name=${nameFor(id)}` };
  return (await client.request<{ items: unknown[] }>('GET', pathFor(about), { query })).items.length > 0;
}

/** `id` makes the Event's name, so that a retried job records it once. */
export async function recordEvent(
  client: KubeClient,
  about: ObjectReference,
  event: { id: string; reason: string; message: string },
): Promise<void> {
  const now = new Date().toISOString();
  const body = {
    metadata: { name: nameFor(event.id) },
    involvedObject: { apiVersion: KINDS[about.kind].apiVersion, ...about },
    type: 'Normal',
    reason: event.reason,
    message: event.message,
    source: { component: 'unpend' },
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  };
  await client.request('POST', pathFor(about), { body }).catch((error: unknown) => {
    if (!hasStatus(error, 409)) throw error;
  });
}
