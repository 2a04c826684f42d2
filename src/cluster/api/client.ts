import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';
import type { KubeConfig, KubernetesListObject, KubernetesObject } from '@kubernetes/client-node';
import type { Kind } from '../cluster.js';
import { KINDS } from '../kinds.js';

const PAGE_SIZE = 500;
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

interface Request {
  query?: Record<string, string | undefined>;
  body?: unknown;
  timeoutMs?: number;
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

  async request<T>(
    method: 'GET' | 'POST' | 'PATCH',
    path: string,
    { query = {}, body, timeoutMs = TIMEOUT_MS }: Request = {},
  ): Promise<T> {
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
    request.on('error', () => {}).end(body === undefined ? undefined : JSON.stringify(body));
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    const answer = await text(response);
    const status = response.statusCode ?? 0;
    if (status < 300) return JSON.parse(answer) as T;
    const isJson = response.headers['content-type']?.includes('json');
    const message =
      (isJson && (JSON.parse(answer) as { message?: string }).message) || `${status} ${response.statusMessage}`;
    throw new ApiError(status, message, Number(response.headers['retry-after'] ?? 0) * 1000);
  }

  /** Hands over one page at a time, and returns the version to watch from. */
  async list(
    kind: Kind,
    take: (items: KubernetesObject[]) => void | Promise<void>,
    namespace?: string,
  ): Promise<string> {
    const page = (
      token?: string,
    ): Promise<KubernetesListObject<KubernetesObject> & { metadata: { continue?: string } }> =>
      this.request('GET', pathOf(kind, { namespace }), {
        query: { limit: String(PAGE_SIZE), continue: token, fieldSelector: KINDS[kind].fieldSelector },
        timeoutMs: LIST_TIMEOUT_MS,
      });
    let current = await page();
    while (current.metadata.continue) {
      [current] = await Promise.all([page(current.metadata.continue), take(current.items ?? [])]);
    }
    await take(current.items ?? []);
    return current.metadata.resourceVersion ?? '';
  }
}
