import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, request as forward } from 'node:https';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { createSecureContext } from 'node:tls';
import type { ControlPlane } from './control-plane.js';

export interface Exchange {
  method: string;
  url: string;
  response: ServerResponse;
  /** Sends the request on to the real API server, and resolves with its answer, which has not been passed back. */
  send: () => Promise<IncomingMessage>;
  pass: () => Promise<void>;
}

type Handler = (exchange: Exchange) => Promise<unknown>;

export interface ApiProxy {
  kubeconfig: string;
  handle: Handler;
  heal(): void;
  /** Handles the next request that matches, and lets all others through. */
  next(matches: (exchange: Exchange) => boolean, handle: Handler): void;
  cutWatches(): void;
  /** The connections stay open, and nothing more comes. */
  silenceWatches(): void;
  stop: () => Promise<void>;
}

export const isPodWatch = ({ url }: Exchange): boolean => url.startsWith('/api/v1/pods?') && url.includes('watch=true');

/** How the API server says that a watch's version is too old. */
export async function answerGone({ response }: Exchange): Promise<void> {
  response.end(
    `${JSON.stringify({ type: 'ERROR', object: { kind: 'Status', code: 410, message: 'too old resource version' } })}\n`,
  );
}

export const isWrite = ({ method, url }: Exchange): boolean => method === 'PATCH' && !url.includes('dryRun');

/** Stands between the bot and the real API server, so that a test can delay, refuse or cut off requests. */
export async function startApiProxy(plane: ControlPlane): Promise<ApiProxy> {
  const watches = new Map<ServerResponse, IncomingMessage | undefined>();
  // A handshake for each request would be most of what a test with a proxy costs.
  const agent = new Agent({ keepAlive: true, secureContext: createSecureContext({ ca: plane.tls.cert }) });
  const server = createServer(plane.tls, (request, response) => {
    const { method = '', url = '', headers } = request;
    const body = buffer(request);
    const send = async (): Promise<IncomingMessage> => {
      const onward = forward(plane.url + url, { method, headers, agent });
      onward.on('error', () => response.destroy()).end(await body);
      return (await once(onward, 'response'))[0] as IncomingMessage;
    };
    const pass = async (): Promise<void> => {
      // Known before the server answers, or a cut would miss a watch that is still opening.
      if (url.includes('watch=true')) watches.set(response, undefined);
      response.on('close', () => {
        watches.get(response)?.destroy();
        watches.delete(response);
      });
      const answer = await send();
      if (response.destroyed) return void answer.destroy();
      if (watches.has(response)) watches.set(response, answer);
      response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
      answer.on('error', () => response.destroy()).pipe(response);
    };
    proxy.handle({ method, url, response, send, pass }).catch(() => response.destroy());
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');

  const passAll = (exchange: Exchange): Promise<unknown> => exchange.pass();
  const proxy: ApiProxy = {
    kubeconfig: plane.kubeconfigFor({ server: `https://127.0.0.1:${(server.address() as AddressInfo).port}` }),
    handle: passAll,
    heal: () => void (proxy.handle = passAll),
    next(matches, handle) {
      proxy.handle = (exchange) => {
        if (!matches(exchange)) return exchange.pass();
        proxy.heal();
        return handle(exchange);
      };
    },
    cutWatches: () => watches.forEach((_answer, response) => response.destroy()),
    silenceWatches: () => watches.forEach((answer) => answer?.unpipe()),
    async stop() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
  return proxy;
}
