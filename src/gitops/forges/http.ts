import { LRUCache } from 'lru-cache';
import { reasonOf } from '../../common/errors.js';
import { MIB } from '../../common/read-text.js';
import { Refusal, type RefusalReason } from '../refusal.js';
import { readBody } from '../repository/archive.js';

const TIMEOUT_MS = 60_000;
const ARCHIVE_TIMEOUT_MS = 300_000;
const LARGEST_ANSWER = 32 * MIB;
const MOST_PAGES = 600;
const USUAL_PAUSE_MS = 60_000;
const LONGEST_PAUSE_MS = 86_400_000;

/** `why` is for the operator, in `doctor`. It never holds a forge's own words. */
export class ForgeRefusal extends Refusal {
  constructor(
    reason: RefusalReason,
    host: string,
    readonly why: string,
    readonly status?: number,
  ) {
    super(reason, host);
  }
}

/** For `catch`: these statuses mean "nothing", and any other failure is still one. */
export const nothingIf =
  (...statuses: number[]) =>
  (error: unknown): undefined => {
    if (!(error instanceof ForgeRefusal && error.reason === 'forbidden' && statuses.includes(error.status!)))
      throw error;
    return undefined;
  };

export interface Call {
  method?: 'GET' | 'POST' | 'DELETE';
  body?: object;
  accept?: string;
  /** Reads an archive, which may be redirected to a storage host. `fetch` drops the token when it leaves the origin. */
  stream?: (body: AsyncIterable<Uint8Array>) => Promise<void>;
  mode?: 'same-origin';
}

interface Answer {
  bytes: Buffer;
  headers: Headers;
}

/** How long a forge asks to be left alone, if it says. */
function pauseIn(headers: Headers): number | undefined {
  const now = Date.parse(headers.get('date') ?? '') || Date.now();
  const after = headers.get('retry-after');
  if (after) return (/^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - now) || undefined;
  const limit = (name: string): string | null => headers.get(`x-ratelimit-${name}`) ?? headers.get(`ratelimit-${name}`);
  return limit('remaining') === '0' && limit('reset') ? Number(limit('reset')) * 1000 - now || undefined : undefined;
}

function failureOf(method: Call['method'], status: number): RefusalReason {
  if (status >= 500 || status === 408) return 'unreachable';
  // A forge checks the token's rights before it looks at a write, so these come from the repository's rules.
  return method === 'POST' && (status === 400 || status === 422) ? 'rejected' : 'forbidden';
}

/** One forge's API. Its calls share a rate limit, and go through the proxy that `fetch` has been given. */
export class ForgeHttp {
  private quietUntil = 0;
  /** An answer that has not changed costs nothing of GitHub's limit. */
  private readonly tagged = new LRUCache<string, Answer>({
    maxSize: 4 * MIB,
    maxEntrySize: MIB / 4,
    sizeCalculation: ({ bytes }) => bytes.length + 2048,
  });

  constructor(
    readonly host: string,
    private readonly base: string,
    private readonly headers: Record<string, string> = {},
  ) {}

  async send(path: string, authorization: () => string | Promise<string>, call: Call): Promise<Answer> {
    const { method = 'GET', body, accept = 'application/json', stream } = call;
    if (Date.now() < this.quietUntil) throw new ForgeRefusal('rate-limited', this.host, 'its rate limit is reached');
    const known = method === 'GET' ? this.tagged.get(path) : undefined;
    const request: RequestInit = {
      method,
      mode: call.mode,
      body: JSON.stringify(body),
      headers: {
        ...this.headers,
        accept,
        authorization: await authorization(),
        'user-agent': 'unpend',
        ...(body && { 'content-type': 'application/json' }),
        ...(known && { 'if-none-match': known.headers.get('etag')! }),
      },
      // A repository that has moved may now be one that is not listed.
      redirect: stream ? 'follow' : 'manual',
      signal: AbortSignal.timeout(stream ? ARCHIVE_TIMEOUT_MS : TIMEOUT_MS),
    };
    const { status, ...answer } = await this.receive(path, request, stream);

    const pause = pauseIn(answer.headers);
    const isLimited =
      status === 429 || (status === 403 && (pause !== undefined || /rate limit/i.test(String(answer.bytes))));
    if (isLimited || pause)
      this.quietUntil = Math.max(this.quietUntil, Date.now() + Math.min(pause ?? USUAL_PAUSE_MS, LONGEST_PAUSE_MS));
    if (status === 304 && known) return known;
    if (status >= 300) {
      const reason = isLimited ? 'rate-limited' : failureOf(method, status);
      throw new ForgeRefusal(reason, this.host, `it answered ${status}`, status);
    }
    if (method === 'GET' && !stream && answer.headers.has('etag')) this.tagged.set(path, answer);
    return answer;
  }

  private async receive(
    path: string,
    request: RequestInit,
    stream: Call['stream'],
  ): Promise<Answer & { status: number }> {
    try {
      const response = await fetch(this.base + path, request);
      const body = stream && response.ok && response.body;
      if (body) await stream(body);
      const bytes = body ? Buffer.alloc(0) : await readBody(response, LARGEST_ANSWER, this.host);
      return { status: response.status, headers: response.headers, bytes };
    } catch (error) {
      throw error instanceof Refusal ? error : new ForgeRefusal('unreachable', this.host, reasonOf(error));
    }
  }
}

/** The part of an API under one path, with the credential for it. */
export class Api {
  constructor(
    private readonly http: ForgeHttp,
    private readonly prefix: string,
    private readonly authorization: () => string | Promise<string>,
  ) {}

  async bytes(path: string, call: Call = {}): Promise<Buffer> {
    return (await this.http.send(this.prefix + path, this.authorization, { accept: '*/*', ...call })).bytes;
  }

  async get<T>(path: string): Promise<T> {
    return this.parse(await this.http.send(this.prefix + path, this.authorization, {}));
  }

  async post<T>(path: string, body: object): Promise<T> {
    return this.parse(await this.http.send(this.prefix + path, this.authorization, { method: 'POST', body }));
  }

  /** Only the query of a link to the next page is used, so that it cannot lead the token elsewhere. */
  async *pages<T>(path: string, mostPages = MOST_PAGES): AsyncGenerator<T> {
    for (let next = path, page = 0; page < mostPages; page++) {
      const answer = await this.http.send(this.prefix + next, this.authorization, {});
      yield this.parse(answer);
      const query = /<[^>?]*(\?[^>]*)>; *rel="next"/.exec(answer.headers.get('link') ?? '')?.[1];
      if (!query) return;
      next = path.replace(/\?.*|$/, () => query);
    }
    throw new Refusal('too-large', this.http.host);
  }

  async *items<T>(path: string, mostPages?: number): AsyncGenerator<T> {
    for await (const page of this.pages<T[]>(path, mostPages)) yield* page;
  }

  /** Asks with an empty request, which creates nothing: a forge checks the token's rights before the fields. */
  async mayPost(path: string): Promise<boolean> {
    const refusal = await this.post(path, {}).catch((error: unknown) => error);
    if (refusal instanceof Refusal && refusal.reason === 'rejected') return true;
    return nothingIf(403, 404, 423)(refusal) ?? false;
  }

  private parse<T>({ bytes }: Answer): T {
    try {
      return JSON.parse(bytes.toString()) as T;
    } catch {
      throw new ForgeRefusal('unreachable', this.http.host, 'its answer is not JSON');
    }
  }
}
