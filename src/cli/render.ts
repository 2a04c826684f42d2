import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { localRenderer } from '../gitops/render/local.js';
import { listenForRenders } from '../gitops/render/server.js';
import { UsageError } from './terminal.js';

/** Runs until it is told to stop, and then finishes the renders in hand. */
export async function serveRenders(env: NodeJS.ProcessEnv): Promise<void> {
  const [host, port] = [env['HOST'] || '127.0.0.1', env['PORT'] || '3000'];
  if (!/^\d+$/.test(port) || Number(port) > 65_535) throw new UsageError('PORT must be a number up to 65535.');
  const server = await listenForRenders(localRenderer(env), host, Number(port));
  console.log(`Rendering on ${host}, port ${(server.address() as AddressInfo).port}`);
  await Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]);
  await once(server.close(), 'close');
}
