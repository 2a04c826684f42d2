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

/** `id` makes the Event's name, so that a retried job records it once. */
export async function recordEvent(
  client: KubeClient,
  about: ObjectReference,
  event: { id: string; reason: string; message: string },
): Promise<void> {
  const now = new Date().toISOString();
  const body = {
    metadata: { name: `unpend.${event.id}` },
    involvedObject: { apiVersion: KINDS[about.kind].apiVersion, ...about },
    type: 'Normal',
    reason: event.reason,
    message: event.message,
    source: { component: 'unpend' },
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  };
  // Events about cluster-wide objects live in the default namespace.
  await client
    .request('POST', pathOf('Event', { namespace: about.namespace ?? 'default' }), { body })
    .catch((error: unknown) => {
      if (!hasStatus(error, 409)) throw error;
    });
}
