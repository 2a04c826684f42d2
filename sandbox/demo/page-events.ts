import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LocalSlack } from '../slack/index.js';
import { reasonOf, type ClusterView } from './cluster-view.js';
import { SHOWN_CHANNEL } from './page-actions.js';

export interface Sources {
  slack: LocalSlack;
  readCluster: () => Promise<ClusterView>;
  /** How often an open page has the cluster read. */
  refreshMs?: number;
}

/** Sends one open page all that its user sees, as server-sent events, and again whenever it differs. */
export async function streamEvents(sources: Sources, user: string, response: ServerResponse): Promise<void> {
  const { slack, readCluster, refreshMs = 500 } = sources;
  const closed = new AbortController();
  const lastSent = new Map<string, string>();
  const send = (event: string, value: unknown): void => {
    const data = JSON.stringify(value);
    if (lastSent.get(event) !== data) response.write(`event: ${event}\ndata: ${data}\n\n`);
    lastSent.set(event, data);
  };
  const sendChat = (): void =>
    send('chat', { messages: slack.seenBy(user, SHOWN_CHANNEL), view: slack.openView(user) });

  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.on('close', slack.onChange(sendChat)).on('close', () => closed.abort());
  sendChat();
  while (!closed.signal.aborted) {
    send('cluster', await readCluster().catch((failure) => ({ nodes: [], pods: [], error: reasonOf(failure) })));
    await sleep(refreshMs, undefined, { signal: closed.signal }).catch(() => undefined);
  }
}
