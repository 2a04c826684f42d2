import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { projectRoot } from '../paths.js';
import { LOOPBACK } from '../processes.js';
import { APP, USERS } from '../slack/index.js';
import { Refusal } from '../slack/refusal.js';
import { perform, role, setLocale, SHOWN_CHANNEL, type Language } from './page-actions.js';
import { streamEvents, type Sources } from './page-events.js';

export interface PageOptions extends Sources {
  suggestions: string[];
  /** Of the demo's own cluster, for the commands that the bot prints. */
  kubeconfig?: string;
  language?: Language;
  readOnly?: boolean;
  port?: number;
}

export interface Page {
  url: string;
  stop(): Promise<void>;
}

// The compiler does not copy these, so they are served from the source folder.
const FILES = join(projectRoot, 'sandbox/demo/page');
const CONTENT_TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.svg': 'image/svg+xml',
};
const HEADERS = new Map([
  ['content-security-policy', "default-src 'self'; frame-ancestors 'none'"],
  ['x-content-type-options', 'nosniff'],
  ['cache-control', 'no-store'],
]);

/** Serves the page that shows the stand-in's channel beside the cluster. */
export async function startPage(options: PageOptions): Promise<Page> {
  setLocale(options.slack, options.language ?? 'en');
  const server = createServer((request, response) => {
    for (const [name, value] of HEADERS) response.setHeader(name, value);
    route(options, request, response).catch((failure: Error) => {
      if (response.headersSent) response.destroy();
      else sendJson(response, 400, { error: failure instanceof Refusal ? failure.code : failure.message });
    });
  });
  await once(server.listen(options.port ?? 0, LOOPBACK), 'listening');
  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`,
    async stop() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

async function route(options: PageOptions, request: IncomingMessage, response: ServerResponse): Promise<void> {
  if (!isFromOwnPage(request)) return sendJson(response, 403, { error: 'Only the demo page may use this server.' });
  const { pathname, searchParams } = new URL(request.url ?? '/', `http://${LOOPBACK}`);
  switch (`${request.method} ${pathname}`) {
    case 'GET /api/config':
      return sendJson(response, 200, configOf(options));
    case 'GET /api/events':
      return streamEvents(options, USERS[role.parse(searchParams.get('role'))], response);
    case 'POST /api/actions':
      await perform(options.slack, await json(request));
      return sendJson(response, 200, {});
    default:
      return sendFile(response, pathname.slice(1) || 'index.html');
  }
}

/** A click can change a cluster, so other sites must get no way in: not by a post, nor by rebinding a DNS name. */
function isFromOwnPage({ method, headers: { host = '', origin, 'content-type': type } }: IncomingMessage): boolean {
  const isLoopbackHost = /^(127\.0\.0\.1|localhost)(:\d+)?$/.test(host);
  const isSameOrigin = origin === undefined || origin === `http://${host}`;
  return isLoopbackHost && isSameOrigin && (method === 'GET' || type === 'application/json');
}

function configOf({ slack, suggestions, kubeconfig, language = 'en', readOnly = false }: PageOptions): object {
  const { users, channels, groups } = slack.directory;
  const entries = [...users.values(), ...channels.values(), ...groups.values()];
  const names = Object.fromEntries(entries.map(({ id, name }) => [id, name]));
  return {
    suggestions,
    kubeconfig,
    language,
    readOnly,
    names,
    botUser: APP.userId,
    channelName: names[SHOWN_CHANNEL],
  };
}

function sendFile(response: ServerResponse, name: string): void {
  if (!readdirSync(FILES).includes(name)) return sendJson(response, 404, { error: 'Not found.' });
  response.writeHead(200, { 'content-type': `${CONTENT_TYPES[extname(name)]}; charset=utf-8` });
  response.end(readFileSync(join(FILES, name)));
}

function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}
