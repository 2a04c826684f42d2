import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { Agent, request as httpsRequest, type RequestOptions } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

export interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'ERROR';
  object: T;
}

/** Raw JSON: where a caller names one of client-node's types, its dates are really strings. */
export interface Client {
  /** A failure's `code` is the HTTP status. A PATCH is a merge patch, or a JSON Patch if the body is an array. */
  request<T = unknown>(this: void, method: string, path: string, body?: unknown, contentType?: string): Promise<T>;
  /** One watch request; it ends or throws when the connection does. */
  watch<T>(this: void, path: string, signal: AbortSignal): AsyncGenerator<WatchEvent<T>>;
  close(): void;
}

export function createClient(url: string, ca: string, token: string): Client {
  const agent = new Agent({ keepAlive: true, maxSockets: 16 });
  const authorization = `Bearer ${token}`;

  async function send(
    path: string,
    options: Omit<RequestOptions, 'headers'> & { headers?: OutgoingHttpHeaders },
    payload?: string,
  ): Promise<IncomingMessage> {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const headers = { authorization, ...options.headers };
      httpsRequest(url + path, { ...options, ca, headers }, resolve)
        .on('error', reject)
        .end(payload);
    });
    const code = response.statusCode!;
    if (code < 300) return response;
    throw Object.assign(new Error(`${options.method} ${path} answered ${code}: ${await text(response)}`), { code });
  }

  return {
    async request<T>(method: string, path: string, body?: unknown, contentType = defaultContentType(method, body)) {
      const payload = typeof body === 'string' ? body : (JSON.stringify(body) ?? '');
      // Node sends no length for a DELETE by itself, and the server then ignores the body.
      const headers = { 'content-type': contentType, 'content-length': Buffer.byteLength(payload) };
      const response = await send(path, { method, agent, headers }, payload);
      const answer = await text(response);
      return (response.headers['content-type']?.includes('json') ? JSON.parse(answer) : answer) as T;
    },
    async *watch<T>(path: string, signal: AbortSignal) {
      const response = await send(path, { method: 'GET', agent: false, signal });
      try {
        for await (const line of createInterface(response)) yield JSON.parse(line) as WatchEvent<T>;
      } finally {
        response.destroy();
      }
    },
    close: () => agent.destroy(),
  };
}

function defaultContentType(method: string, body: unknown): string {
  if (method !== 'PATCH') return 'application/json';
  return Array.isArray(body) ? 'application/json-patch+json' : 'application/merge-patch+json';
}

/** For `.catch`: swallows these HTTP statuses and no other failure. */
export function ignoreStatus(...codes: number[]): (failure: unknown) => undefined {
  return (failure) => {
    if (!codes.includes((failure as { code: number }).code)) throw failure;
    return undefined;
  };
}
