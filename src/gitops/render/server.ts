import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import { text } from 'node:stream/consumers';
import { parseIfJson } from '../../common/json.js';
import { Refusal } from '../refusal.js';
import { INPUT_LIMITS } from './limits.js';
import { REFUSED, RENDER_PATH } from './remote.js';
import { renderJobShape, type Renderer } from './renderer.js';

/** Base64 adds a third. */
const MOST_BYTES = 1.5 * INPUT_LIMITS.bytes;
/** Each is held in memory while it waits its turn. */
const MOST_JOBS = 8;

type Answer = [status: number, body: string];

/** Renders for whoever can reach it. It keeps and logs nothing of a job, since values may hold secrets. */
export async function listenForRenders(renderer: Renderer, host: string, port: number): Promise<Server> {
  let jobs = 0;

  async function rendered(request: IncomingMessage): Promise<string> {
    if (!(Number(request.headers['content-length']) <= MOST_BYTES)) throw new Refusal('too-large', 'RenderJob');
    const job = renderJobShape.safeParse(parseIfJson(await text(request))).data;
    if (!job) throw new Refusal('unreadable-input', 'RenderJob');
    return renderer.render(job);
  }

  async function answer(request: IncomingMessage): Promise<Answer> {
    if (request.url === '/healthz') return [200, 'ok\n'];
    if (request.url !== RENDER_PATH || request.method !== 'POST') return [404, 'not found\n'];
    if (jobs >= MOST_JOBS) return [503, 'busy\n'];
    jobs++;
    try {
      return [200, await rendered(request)];
    } catch (error) {
      if (!(error instanceof Refusal)) return [500, 'failed\n'];
      return [REFUSED, JSON.stringify({ reason: error.reason, detail: error.detail })];
    } finally {
      jobs--;
    }
  }

  const server = createServer((request, response) => {
    void answer(request).then(([status, body]) => response.writeHead(status).end(body));
  });
  // Given no address, Node listens on `::`, or on `0.0.0.0` where the kernel has no IPv6.
  await once(server.listen(port, host === '::' ? undefined : host), 'listening');
  return server;
}
