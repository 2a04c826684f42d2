import { once } from 'node:events';
import { createServer, type IncomingMessage, request as forward, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { LOOPBACK } from '../processes.js';

export interface ForgeRequest {
  method: string;
  /** With its query. */
  path: string;
  headers: IncomingMessage['headers'];
}

/** `send` passes the request on, and resolves with the forge's answer, which has not been passed back. */
export type Fault = (response: ServerResponse, send: () => Promise<IncomingMessage>) => unknown;

/** The forge never sees the request. */
export const fail =
  (status = 503, headers: Record<string, string> = {}): Fault =>
  (response) =>
    response.writeHead(status, headers).end('{"message":"A fault of the sandbox"}');

export const rateLimit = (seconds = 1): Fault => fail(429, { 'retry-after': String(seconds) });

export const hangUp: Fault = (response) => response.destroy();

/** The forge carries the request out, and the connection breaks before the answer. */
export const loseAnswer: Fault = async (response, send) => {
  await buffer(await send());
  response.destroy();
};

const pass: Fault = async (response, send) => {
  const answer = await send();
  response.writeHead(answer.statusCode!, answer.headers);
  answer.on('error', () => response.destroy()).pipe(response);
};

/** A pattern is tried on a line such as `POST /api/v1/repos/acme/deploy/pulls`. */
export type Chosen = RegExp | ((request: ForgeRequest) => boolean);

export interface ForgeProxy {
  /** Use it as the forge's address, and in the addresses of its repositories. */
  url: string;
  requests: ForgeRequest[];
  /** Only the next request that is chosen meets the fault. */
  next(chosen: Chosen, fault: Fault): void;
  /** Every one does, until `heal`. */
  always(chosen: Chosen, fault: Fault): void;
  heal(): void;
  stop(): Promise<void>;
}

/** Stands between the bot and a forge. With `subPath`, such as `/git`, the forge seems to be served under it. */
export async function startForgeProxy(forge: { url: string }, { subPath = '' } = {}): Promise<ForgeProxy> {
  const requests: ForgeRequest[] = [];
  const rules = new Set<{ chosen: Chosen; fault: Fault; isLasting: boolean }>();

  function faultFor(request: ForgeRequest): Fault {
    if (!request.path.startsWith(`${subPath}/`)) return fail(404);
    const rule = [...rules].find(({ chosen }) =>
      chosen instanceof RegExp ? chosen.test(`${request.method} ${request.path}`) : chosen(request),
    );
    if (rule && !rule.isLasting) rules.delete(rule);
    return rule?.fault ?? pass;
  }

  async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = '', url: path = '', headers } = incoming;
    const request = { method, path, headers };
    const body = await buffer(incoming);
    requests.push(request);
    await faultFor(request)(response, async () => {
      const onward = forward(forge.url + path.slice(subPath.length), { method, headers, agent: false });
      onward.on('error', () => response.destroy()).end(body);
      return (await once(onward, 'response'))[0] as IncomingMessage;
    });
  }

  const server = createServer((incoming, response) => void handle(incoming, response).catch(() => response.destroy()));
  await once(server.listen(0, LOOPBACK), 'listening');
  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}${subPath}`,
    requests,
    next: (chosen, fault) => void rules.add({ chosen, fault, isLasting: false }),
    always: (chosen, fault) => void rules.add({ chosen, fault, isLasting: true }),
    heal: () => rules.clear(),
    stop: async () => server.close().closeAllConnections(),
  };
}
