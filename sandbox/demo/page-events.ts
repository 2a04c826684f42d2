import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LocalSlack } from '../slack/index.js';
import { reasonOf, type ClusterView } from './cluster-view.js';
import { shownTo } from './page-actions.js';

export interface ShownCluster {
  name: string;
  read: () => Promise<ClusterView>;
}

export interface Sources {
  slack: LocalSlack;
  clusters: ShownCluster[];
  /** How often an open page has the cluster read. */
  refreshMs?: number;
}

/** Sends one open page all that its user sees, as server-sent events, and again whenever it differs. */
export async function streamEvents(sources: Sources, user: string, response: ServerResponse): Promise<void> {
  const { slack, clusters, refreshMs = 500 } = sources;
  const closed = new AbortController();
  const lastSent = new Map<string, string>();
  const send = (event: string, value: unknown): void => {
    const data = JSON.stringify(value);
    if (lastSent.get(event) !== data) response.write(`event: ${event}\ndata: ${data}\n\n`);
    lastSent.set(event, data);
  };
  const sendChat = (): void =>
    send('chat', { messages: shownTo(slack, user), view: slack.openView(user), home: slack.home(user) });

  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.on('close', slack.onChange(sendChat)).on('close', () => closed.abort());
  sendChat();
  while (!closed.signal.aborted) {
    const views = clusters.map(async ({ name, read }) => ({
      name,
      ...(await read().catch((failure) => ({ nodes: [], pods: [], error: reasonOf(failure) }))),
    }));
    send('clusters', await Promise.all(views));
    await sleep(refreshMs, undefined, { signal: closed.signal }).catch(() => undefined);
  }
}
