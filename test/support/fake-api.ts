import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { KubeConfig } from '@kubernetes/client-node';
import { KubeClient } from '../../src/cluster/api/client.js';

const SERVED = { versions: ['v1', 'v2', 'v1beta1', 'v1alpha1'].map((version) => ({ version })) };

/** An API server that serves fixed lists and quiet watches, for what a real one cannot be made to do. */
export class FakeApi {
  skewMs = 0;
  /** By plural. */
  items: Record<string, object[]> = {};
  /** A status to fail with, if any. */
  refuse: (plural: string, isWatch: boolean) => number | undefined = () => undefined;
  readonly requests: string[] = [];
  readonly watches = new Set<ServerResponse>();

  private readonly server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url!, 'http://localhost');
    const [plural, isWatch] = [pathname.split('/').at(-1)!, searchParams.has('watch')];
    if (/^\/apis\/[^/]+$/.test(pathname)) return void response.end(JSON.stringify(SERVED));
    this.requests.push(plural);
    const status = this.refuse(plural, isWatch);
    response.writeHead(status ?? 200, { Date: new Date(Date.now() + this.skewMs).toUTCString() });
    if (status) return void response.end();
    if (!isWatch) return void response.end(JSON.stringify(this.page(plural, searchParams)));
    this.watches.add(response.on('close', () => this.watches.delete(response)));
    response.flushHeaders();
  });

  private page(plural: string, query: URLSearchParams): object {
    const all = this.items[plural] ?? [];
    const from = Number(query.get('continue'));
    const to = from + Number(query.get('limit'));
    return {
      metadata: { resourceVersion: '1', continue: to < all.length ? String(to) : undefined },
      items: all.slice(from, to),
    };
  }

  async start(): Promise<KubeClient> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    const server = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    const config = new KubeConfig();
    config.loadFromClusterAndUser({ name: 'fake', server, skipTLSVerify: true }, { name: 'fake' });
    return new KubeClient(config);
  }

  endWatches(): void {
    for (const watch of this.watches) watch.end();
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }
}
