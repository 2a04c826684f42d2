import { setImmediate } from 'node:timers/promises';
import type { KubernetesObject } from '@kubernetes/client-node';
import { parseIfJson } from '../../common/json.js';

interface ListPage {
  metadata: { resourceVersion?: string; continue?: string };
  items?: KubernetesObject[] | null;
}

const ITEMS = '"items":[';
/** Quotes in a string are escaped, so this is always between two objects, though they may be inside an item. */
const BETWEEN_ITEMS = '},{"metadata":';
const BATCH_LENGTH = 64 * 1024;

/**
 * Hands over a page's items in small batches as they arrive. Parsed whole, a page holds the event loop, and lives long
 * enough to need a full garbage collection. JSON that is laid out otherwise than the API server's is parsed whole.
 * `onContinue` is told the next page's token early, if it comes before the items.
 */
export async function readPage(
  body: AsyncIterable<string>,
  take: (items: KubernetesObject[]) => void,
  onContinue: (token: string) => void,
): Promise<ListPage['metadata']> {
  let head = '';
  let unread = '';
  let nextTryAt = BATCH_LENGTH;
  for await (const chunk of body) {
    unread += chunk;
    if (unread.length < nextTryAt) continue;
    if (!head && unread.includes(ITEMS)) {
      head = unread.slice(0, unread.indexOf(ITEMS) + ITEMS.length);
      unread = unread.slice(head.length);
      const token = parseIfJson<Partial<ListPage>>(`${head}]}`)?.metadata?.continue;
      if (token) onContinue(token);
    }
    const cut = head ? unread.lastIndexOf(BETWEEN_ITEMS) : -1;
    // A cut inside an item leaves a bracket open, and does not parse.
    const items = cut < 0 ? undefined : parseIfJson<KubernetesObject[]>(`[${unread.slice(0, cut)}}]`);
    if (items) {
      take(items);
      unread = unread.slice(cut + '},'.length);
      // A socket can deliver megabytes in one turn of the event loop, and an acknowledgement needs several turns.
      await setImmediate();
    }
    // Doubling keeps the work linear where no cut can be found.
    nextTryAt = Math.max(BATCH_LENGTH, 2 * unread.length);
  }
  const { items, metadata } = JSON.parse(head + unread) as ListPage;
  take(items ?? []);
  return metadata;
}
