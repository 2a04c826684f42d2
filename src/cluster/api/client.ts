import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { createInterface } from 'node:readline';
import { buffer } from 'node:stream/consumers';
import type { KubeConfig, KubernetesObject, V1Status, V1APIGroup } from '@kubernetes/client-node';
import type { Kind } from '../cluster.js';
import { groupOf, KINDS } from '../kinds.js';
import { ServerClock } from './clock.js';
import { parseIfJson } from './json.js';
import { readPage } from './list-page.js';

/** Each page costs the server time in proportion to the whole list, but it must send each within a minute. */
const PAGE_SIZE = 5000;
const TIMEOUT_MS = 10_000;
const LIST_TIMEOUT_MS = 60_000;

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): error is ApiError =>
  error instanceof ApiError && statuses.includes(error.status);

export const unlessGone = (error: unknown): undefined => {
  if (!hasStatus(error, 404)) throw error;
};

export function pathOf(
  kind: Kind,
  {
    namespace,
    name,
    apiVersion = KINDS[kind].apiVersion,
  }: { namespace?: string; name?: string; apiVersion?: string } = {},
): string {
  const { plural } = KINDS[kind];
  const segments = [...(namespace ? ['namespaces', namespace] : []), plural, ...(name ? [name] : [])];
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/${segments.map(encodeURIComponent).join('/')}`;
}

type Method = 'GET' | 'POST' | 'PATCH';

interface Request {
  query?: Record<string, string | undefined>;
  body?: unknown;
  timeoutMs?: number;
  /** Takes the place of the time-out. */
  signal?: AbortSignal;
}

/** A person waits for a dry run, and no harm comes of giving one up. */
export const patchOptions = (dryRun: boolean): Request => ({
  query: { fieldManager: 'unpend', dryRun: dryRun ? 'All' : undefined },
  timeoutMs: dryRun ? 3000 : undefined,
});

export interface WatchEvent {
  type: string;
  object?: KubernetesObject & V1Status;
}

async function refusalOf(response: IncomingMessage): Promise<ApiError> {
  const { statusCode = 0, statusMessage, headers } = response;
  const message = parseIfJson<V1Status>(String(await buffer(response)))?.message || `${statusCode} ${statusMessage}`;
  return new ApiError(statusCode, message, (Number(headers['retry-after']) || 0) * 1000);
}

async function* eventsIn(response: IncomingMessage): AsyncIterable<WatchEvent> {
  // A failure that comes after the reader has left would otherwise be an uncaught exception.
  const lines = createInterface(response).on('error', () => {});
  for await (const line of lines) {
    const event = parseIfJson<WatchEvent>(line);
    if (event) yield event;
  }
}

/**
 * Raw JSON with the kubeconfig's credentials. The typed clients turn listed objects into another shape than
 * watched ones, drop fields that their models lack, and take longer over it than parsing does.
 */
export class KubeClient {
  readonly clock = new ServerClock();

  /** A watch goes on from a list, in the same version. */
  private readonly listedAs = new Map<Kind, string>();

  constructor(readonly config: KubeConfig) {}

  get server(): string {
    return this.config.getCurrentCluster()!.server.replace(/\/$/, '');
  }

  async request<T>(method: Method, path: string, request: Request = {}): Promise<T> {
    return JSON.parse(await this.send(method, path, request)) as T;
  }

  /** A refusal is an answer too. */
  isUp(): Promise<boolean> {
    return this.send('GET', '/version', {}).then(
      () => true,
      (error: unknown) => error instanceof ApiError && error.status < 500,
    );
  }

  private async send(method: Method, path: string, request: Request): Promise<string> {
    return String(await buffer(await this.open(method, path, request)));
  }

  /** Resolves with the body still to be read. */
  private async open(
    method: Method,
    path: string,
    { query = {}, body, timeoutMs = TIMEOUT_MS, signal = AbortSignal.timeout(timeoutMs) }: Request,
  ): Promise<IncomingMessage> {
    const url = new URL(this.server + path);
    for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
    const patchType = Array.isArray(body) ? 'json' : 'merge';
    const contentType = method === 'PATCH' ? `application/${patchType}-patch+json` : 'application/json';
    const options: RequestOptions = { method, headers: { 'Content-Type': contentType, 'User-Agent': 'unpend' } };
    await this.config.applyToHTTPSOptions(options);

    const sentAt = Date.now();
    const request = (url.protocol === 'http:' ? http : https).request(url, { ...options, signal });
    // An abort after the response has begun is reported here as well as on the body.
    request.on('error', () => {}).end(body === undefined ? undefined : JSON.stringify(body));
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    const status = response.statusCode ?? 0;
    if (status >= 300) throw await refusalOf(response);
    // Only now, because a failure may be a load balancer's, with a clock of its own.
    this.clock.observe(response.headers.date, sentAt, Date.now());
    return response;
  }

  /** Rejects with 404 if the cluster lacks the kind. Anyone may ask, so that is never mistaken for a denial. */
  async servedVersion(kind: Kind): Promise<string> {
    const { apiVersion, versions } = KINDS[kind];
    if (!versions) return apiVersion;
    const group = groupOf(kind);
    const served = await this.request<Partial<V1APIGroup>>('GET', `/apis/${group}`);
    const version = versions.find((wanted) => served.versions?.some((one) => one.version === wanted));
    // Its objects may exist all the same, so they are unseen and not absent.
    if (!version) throw new ApiError(406, `${group} is not served as ${versions.join(' or ')}`);
    return `${group}/${version}`;
  }

  /** Resolves once the server has accepted the watch. The library's `Watch` hides the Date and Retry-After headers. */
  async watch(kind: Kind, version: string, seconds: number, signal: AbortSignal): Promise<AsyncIterable<WatchEvent>> {
    const query = {
      watch: 'true',
      resourceVersion: version,
      allowWatchBookmarks: 'true',
      timeoutSeconds: String(seconds),
      fieldSelector: KINDS[kind].fieldSelector,
    };
    return eventsIn(await this.open('GET', pathOf(kind, { apiVersion: this.listedAs.get(kind) }), { query, signal }));
  }

  /** Hands over a few objects at a time, and returns the version to watch from. */
  async list(
    kind: Kind,
    take: (items: KubernetesObject[]) => void,
    { namespace }: { namespace?: string } = {},
  ): Promise<string> {
    const apiVersion = await this.servedVersion(kind);
    this.listedAs.set(kind, apiVersion);
    const page = (token?: string): Promise<IncomingMessage> =>
      this.open('GET', pathOf(kind, { namespace, apiVersion }), {
        query: { limit: String(PAGE_SIZE), continue: token, fieldSelector: KINDS[kind].fieldSelector },
        timeoutMs: LIST_TIMEOUT_MS,
      });
    for (let response = await page(); ;) {
      // The server prepares the next page while this one is read. Unread, it waits in the socket and not in memory.
      let next: Promise<IncomingMessage> | undefined;
      const askAhead = (token: string): void => void (next = page(token)).catch(() => {});
      const metadata = await readPage(response.setEncoding('utf8'), take, askAhead).catch((error: unknown) => {
        next?.then((unwanted) => unwanted.destroy()).catch(() => {});
        throw error;
      });
      if (!metadata.continue) return metadata.resourceVersion ?? '';
      response = await (next ?? page(metadata.continue));
    }
  }
}
