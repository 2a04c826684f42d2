import { Server } from 'node:net';
import { expect, jest, test } from '@jest/globals';
import { listenOnHttp } from '../../src/app/http.js';

// Nothing is bound, since a test may listen only on loopback.
test.each([
  ['::', undefined],
  ['127.0.0.1', '127.0.0.1'],
])('HOST=%s gives Node the address %s, and without one it picks by what the kernel has', async (host, address) => {
  const listen = jest.spyOn(Server.prototype, 'listen').mockImplementation(function (this: Server) {
    setImmediate(() => this.emit('listening'));
    return this;
  });
  await listenOnHttp({ metrics: { watchReadiness() {} } } as any, {} as any, {} as any, host, 3000);
  expect(listen.mock.calls).toEqual([[3000, address]]);
  listen.mockRestore();
});
