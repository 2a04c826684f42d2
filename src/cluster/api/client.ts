import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { buffer } from 'node:stream/consumers';
import type { KubeConfig, KubernetesListObject, KubernetesObject } from '@kubernetes/client-node';
import type { Kind } from '../cluster.js';
import { KINDS } from '../kinds.js';

/** Each page costs the server time in proportion to the whole list, so small pages make a long list slow. */
const PAGE_SIZE = 1500;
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

export function pathOf(kind: Kind, { namespace, name }: { namespace?: string; name?: string } = {}): string {
  const { apiVersion, plural } = KINDS[kind];
  const segments = [...(namespace ? ['namespaces', namespace] : []), plural, ...(name ? [name] : [])];
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/${segments.map(encodeURIComponent).join('/')}`;
}

type Method = 'GET' | 'POST' | 'PATCH';

interface Request {
  query?: Record<string, string | undefined>;
  body?: unknown;
  timeoutMs?: number;
  onSent?: () => void;
}

/**
 * Raw JSON with the kubeconfig's credentials. The typed clients turn listed objects into another shape than
 * watched ones, drop fields that their models lack, and take longer over it than parsing does.
 */
export class KubeClient {
  constructor(readonly config: KubeConfig) {}

  get server(): string {
    return this.config.getCurrentCluster()!.server.replace(/\/$/, '');
  }

  async request<T>(method: Method, path: string, request: Request = {}): Promise<T> {
    return JSON.parse(await this.send(method, path, request)) as T;
  }

  private async send(
    method: Method,
    path: string,
    { query = {}, body, timeoutMs = TIMEOUT_MS, onSent }: Request,
  ): Promise<string> {
    const url = new URL(this.server + path);
    for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
    const contentType = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const options: RequestOptions = { method, headers: { 'Content-Type': contentType, 'User-Agent': 'unpend' } };
    await this.config.applyToHTTPSOptions(options);

    const request = (url.protocol === 'http:' ? http : https).request(url, {
      ...options,
      signal: AbortSignal.timeout(timeoutMs),
    });
    // An abort after the response has begun is reported here as well as on the body.
    request.on('error', () => {}).end(body === undefined ? undefined : JSON.stringify(body), onSent);
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    const answer = String(await buffer(response));
    const status = response.statusCode ?? 0;
    if (status < 300) return answer;
    const isJson = response.headers['content-type']?.includes('json');
    const message =
      (isJson && (JSON.parse(answer) as { message?: string }).message) || `${status} ${response.statusMessage}`;
    throw new ApiError(status, message, Number(response.headers['retry-after'] ?? 0) * 1000);
  }

  /** Hands over one page at a time, and returns the version to watch from. */
  async list(
    kind: Kind,
    take: (items: KubernetesObject[]) => void | Promise<void>,
    { namespace, pageSize = PAGE_SIZE }: { namespace?: string; pageSize?: number } = {},
  ): Promise<string> {
    const page = (token?: string, onSent?: () => void): Promise<string> =>
      this.send('GET', pathOf(kind, { namespace }), {
        query: { limit: String(pageSize), continue: token, fieldSelector: KINDS[kind].fieldSelector },
        timeoutMs: LIST_TIMEOUT_MS,
        onSent,
      });
    for (let json = await page(); ;) {
      // The token comes before the items, so the server can work on the next page while this one is parsed.
      const token = /^[^[]*"continue":"([^"]+)"/.exec(json)?.[1];
      let next: Promise<string> | undefined;
      if (token) await new Promise<void>((sent) => void (next = page(token, sent)).catch(() => sent()));
      const { items, metadata } = JSON.parse(json) as KubernetesListObject<KubernetesObject> & {
        metadata: { continue?: string };
      };
      await take(items ?? []);
      if (!metadata.continue) return metadata.resourceVersion ?? '';
      json = await (next ?? page(metadata.continue));
    }
  }
}
