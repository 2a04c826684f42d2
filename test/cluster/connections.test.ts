import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type Server } from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import { afterEach, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { KubeConfig } from '@kubernetes/client-node';
import { KubeClient } from '../../src/cluster/api/client.js';
import { certificateFor } from '../support/network.js';
import { describeWithServers } from '../support/servers.js';
import { tempFile } from '../support/temp-files.js';

describeWithServers('connections to the API server', (servers) => {
  let own: ReturnType<typeof certificateFor>;
  let other: typeof own;
  let server: Server;
  let client: KubeClient;
  let caFile: string;
  /** Each request's method, and the number of its connection. */
  let requests: string[];
  let hangUps: number;

  beforeAll(() => {
    [own, other] = [certificateFor(servers, 'IP:127.0.0.1'), certificateFor(servers, 'IP:127.0.0.1')];
  });
  beforeEach(async () => {
    const sockets: Socket[] = [];
    [requests, hangUps] = [[], 0];
    server = createServer(own, ({ method, socket }, response) => {
      if (!sockets.includes(socket)) sockets.push(socket);
      requests.push(`${method} ${sockets.indexOf(socket)}`);
      if (hangUps-- > 0) socket.destroy();
      else response.end('{}');
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    caFile = tempFile('ca.crt', own.cert);
    const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const config = new KubeConfig();
    config.loadFromClusterAndUser({ name: 'lab', server: url, caFile, skipTLSVerify: false }, { name: 'lab' });
    client = new KubeClient(config);
    await client.request('GET', '/');
  });
  afterEach(() => server.close().closeAllConnections());

  test('reads share a connection, and each write has its own', async () => {
    for (const method of ['GET', 'PATCH', 'PATCH', 'GET'] as const) await client.request(method, '/');
    expect(requests).toEqual(['GET 0', 'GET 0', 'PATCH 1', 'PATCH 2', 'GET 0']);
  });

  test('a read is sent again if its kept connection closes', async () => {
    hangUps = 1;
    expect(await client.request('GET', '/')).toEqual({});
    expect(requests).toEqual(['GET 0', 'GET 0', 'GET 1']);
  });

  test.each([
    ['GET', ['GET 0', 'GET 0', 'GET 1']],
    ['PATCH', ['GET 0', 'PATCH 1']],
  ] as const)('a %s fails if a new connection closes', async (method, expected) => {
    hangUps = Infinity;
    await expect(client.request(method, '/')).rejects.toMatchObject({ code: 'ECONNRESET' });
    expect(requests).toEqual(expected);
  });

  test('a replaced certificate authority applies to the next read', async () => {
    writeFileSync(caFile, other.cert);
    await expect(client.request('GET', '/')).rejects.toMatchObject({ code: 'DEPTH_ZERO_SELF_SIGNED_CERT' });
  });
});
