import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { createInterface } from 'node:readline';
import { pipeline, type Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import type { KubeConfig, KubernetesObject, V1Status, V1APIGroup } from '@kubernetes/client-node';
import { parseIfJson } from '../../common/json.js';
import type { Kind } from '../cluster.js';
import { groupOf, KINDS } from '../kinds.js';
import { ServerClock } from './clock.js';
import { Connections } from './connections.js';
import { Credentials } from './credentials.js';
import { ApiError } from './errors.js';
import { BATCH_LENGTH, readPage } from './list-page.js';
import { pathOf } from './paths.js';
import { readingTurns } from './turns.js';

/** Each page costs the server time in proportion to the whole list, but it must send each within a minute. */
const PAGE_SIZE = 5000;
const TIMEOUT_MS = 10_000;
const LIST_TIMEOUT_MS = 60_000;
const LONGEST_BUSY_WAIT_MS = 30_000;
/** Each chunk is a round trip to another thread, and zlib's own 16 KiB make 1,500 of them for a page of pods. */
const INFLATED_CHUNK_BYTES = 96 * 1024;

type Method = 'GET' | 'POST' | 'PATCH';

interface Request {
  query?: Record<string, string | undefined>;
  body?: unknown;
  timeoutMs?: number;
  /** Takes the place of the time-out. */
  signal?: AbortSignal;
  /** The body may be compressed, and is read at our own pace, so the time-out ends when it begins. */
  isPage?: boolean;
}

/** For a command that runs once. */
export const RETRIES_WHEN_BUSY = 5;

/** A person waits for a dry run, and no harm comes of giving one up. */
export const patchOptions = (dryRun: boolean): Request => ({
  query: { fieldManager: 'unpend', dryRun: dryRun ? 'All' : undefined },
  timeoutMs: dryRun ? 3000 : undefined,
});

export type ListOptions = { namespace?: string; fieldSelector?: string };

export interface WatchEvent {
  type: string;
  object?: KubernetesObject & V1Status;
}

const bodyOf = (response: IncomingMessage): Readable =>
  response.headers['content-encoding'] === 'gzip'
    ? pipeline(response, createGunzip({ chunkSize: INFLATED_CHUNK_BYTES }), () => {})
    : response;

const isBusy = (error: unknown): error is ApiError =>
  error instanceof ApiError && (error.status === 429 || (error.status >= 500 && error.retryAfterMs > 0));

async function refusalOf(response: IncomingMessage): Promise<ApiError> {
  const { statusCode = 0, statusMessage, headers } = response;
  const message =
    parseIfJson<V1Status>(String(await buffer(bodyOf(response))))?.message || `${statusCode} ${statusMessage}`;
  return new ApiError(statusCode, message, (Number(headers['retry-after']) || 0) * 1000);
}

async function* eventsIn(response: IncomingMessage): AsyncIterable<WatchEvent> {
  // A failure that comes after the reader has left would otherwise be an uncaught exception.
  const lines = createInterface(response).on('error', () => {});
  let batchLength = 0;
  for await (const line of lines) {
    batchLength += line.length;
    if (batchLength > BATCH_LENGTH) {
      await readingTurns.nextTurn();
      batchLength = 0;
    }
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

  private readonly credentials: Credentials;
  private readonly connections = new Connections();

  /** The bot retries through its queues and mirrors. A command that runs once sets `retriesWhenBusy`. */
  constructor(
    readonly config: KubeConfig,
    private readonly retriesWhenBusy = 0,
  ) {
    this.credentials = new Credentials(config);
  }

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
  private async open(method: Method, path: string, request: Request): Promise<IncomingMessage> {
    for (let retries = 0; ; retries++) {
      try {
        return await this.attempt(method, path, request);
      } catch (error) {
        if (!isBusy(error) || retries === this.retriesWhenBusy) throw error;
        await sleep(Math.min(error.retryAfterMs || 1000, LONGEST_BUSY_WAIT_MS));
      }
    }
  }

  private async attempt(method: Method, path: string, request: Request, mayRenew = true): Promise<IncomingMessage> {
    const { query = {}, body, timeoutMs = TIMEOUT_MS, isPage } = request;
    const url = new URL(this.server + path);
    for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
    const patchType = Array.isArray(body) ? 'json' : 'merge';
    const contentType = method === 'PATCH' ? `application/${patchType}-patch+json` : 'application/json';
    const headers = {
      'Content-Type': contentType,
      'User-Agent': 'unpend',
      ...(isPage && { 'Accept-Encoding': 'gzip' }),
    };
    const { options, discard } = await this.credentials.authenticate({ method, headers });
    // A kept connection can close just as it is used, and only a read is safe to send again.
    if (method === 'GET' && url.protocol === 'https:' && !this.config.getCurrentCluster()!.proxyUrl)
      options.agent = this.connections.agentFor(options);

    // The time-out starts here, since a plugin may have waited for someone to sign in.
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), timeoutMs).unref();
    const signal = request.signal ?? late.signal;
    const sentAt = Date.now();
    const sent = (url.protocol === 'http:' ? http : https).request(url, { ...options, signal });
    // An abort after the response has begun is reported here as well as on the body.
    sent.on('error', () => {}).end(body === undefined ? undefined : JSON.stringify(body));
    const [response] = (await once(sent, 'response').catch((error: unknown) => {
      if (sent.reusedSocket && !signal.aborted) return [];
      throw error;
    })) as [IncomingMessage?];
    if (!response) return this.attempt(method, path, request, mayRenew);

    const status = response.statusCode ?? 0;
    if (status === 401 && discard && mayRenew) {
      response.resume();
      discard();
      return this.attempt(method, path, request, false);
    }
    if (status >= 300) throw await refusalOf(response);
    if (isPage) clearTimeout(timer);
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
    { namespace, fieldSelector = KINDS[kind].fieldSelector }: ListOptions = {},
  ): Promise<string> {
    const apiVersion = await this.servedVersion(kind);
    this.listedAs.set(kind, apiVersion);
    const page = (token?: string): Promise<IncomingMessage> =>
      this.open('GET', pathOf(kind, { namespace, apiVersion }), {
        query: { limit: String(PAGE_SIZE), continue: token, fieldSelector },
        timeoutMs: LIST_TIMEOUT_MS,
        isPage: true,
      });
    for (let response = await page(); ;) {
      // A deadline for the whole page would make a bot that is short of CPU start its list again for ever.
      response.setTimeout(LIST_TIMEOUT_MS, () => response.destroy(new Error('The list went silent')));
      // The server prepares the next page while this one is read. Unread, it waits in the socket and not in memory.
      let next: Promise<IncomingMessage> | undefined;
      const askAhead = (token: string): void => void (next = page(token)).catch(() => {});
      const metadata = await readPage(bodyOf(response).setEncoding('utf8'), take, askAhead).catch((error: unknown) => {
        next?.then((unwanted) => unwanted.destroy()).catch(() => {});
        throw error;
      });
      if (!metadata.continue) return metadata.resourceVersion ?? '';
      response = await (next ?? page(metadata.continue));
    }
  }
}
