import { subtle } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import semver from 'semver';
import { parseIfJson } from '../../common/json.js';
import { MIB } from '../../common/read-text.js';
import { inWorker } from '../in-worker.js';
import { Refusal } from '../refusal.js';
import { unpack } from '../repository/archive.js';
import type { Files } from '../repository/tree.js';
import { addressOf, basicAuthorization, bodyOf, ChartHosts, resolved, type ChartHost } from './chart-hosts.js';
import { withPackagesUnpacked } from './gather-chart.js';
import { Allowance, INPUT_LIMITS, sizesOf } from './limits.js';
import type { ChartReference, ChartStore } from './renderer.js';

/** A chart at a listed address, which ends in the chart's name for a registry and in `/` for a Helm repository. */
interface WantedChart {
  url: URL;
  host: ChartHost;
  name: string;
  version: string;
}

/** Parsing holds the event loop. */
const MOST_PARSED = MIB;
const MANIFEST_TYPE = 'application/vnd.oci.image.manifest.v1+json';
const MOST_TAG_PAGES = 20;

const tokenShape = z.object({ token: z.string().optional(), access_token: z.string().optional() });
const tagsShape = z.object({ tags: z.array(z.string()) });
const manifestShape = z.object({
  layers: z.array(z.object({ mediaType: z.string(), digest: z.string().regex(/^sha256:[\da-f]{64}$/) })),
});

async function verified(bytes: Buffer, digest: string, name: string): Promise<Buffer> {
  if (digest && Buffer.from(await subtle.digest('SHA-256', bytes)).toString('hex') !== digest.replace('sha256:', ''))
    throw new Refusal('unreadable-input', name);
  return bytes;
}

async function fromHelmRepository({ url, host, name, version }: WantedChart, hosts: ChartHosts): Promise<Buffer> {
  const label = `${name} ${version}`;
  const answer = await hosts.get(new URL('index.yaml', url), { authorization: await basicAuthorization(host) });
  const release = await inWorker('index.yaml')('releaseIn', await bodyOf(answer, label), name, version);
  if (!release?.url) throw new Refusal('unreadable-input', label);
  const address = resolved(release.url, url);
  if (address.protocol === 'oci:') return fromOciAddress(address, name, hosts);
  hosts.checkStep(url, address);
  const authorization = await basicAuthorization(hosts.hostOf(address));
  const bytes = await bodyOf(await hosts.get(address, { authorization }), label);
  return verified(bytes, release.digest, label);
}

/** An index may point into a registry, as `oci://HOST/PATH:VERSION`. */
function fromOciAddress(address: URL, name: string, hosts: ChartHosts): Promise<Buffer> {
  const [path, version = '*'] = address.pathname.split(':');
  const { url } = addressOf(`oci://${address.host}${path}`);
  const host = hosts.hostOf(url);
  if (!host) throw new Refusal('chart-host-not-listed', address.host);
  return fromRegistry({ url, host, name, version }, hosts);
}

/** Answers a registry's challenge. The password goes to the token service that the registry names, if that is allowed. */
async function authorizationFor(
  challenge: string,
  { url, host }: Pick<WantedChart, 'url' | 'host'>,
  hosts: ChartHosts,
): Promise<string | undefined> {
  const parameter = (key: string): string | undefined => new RegExp(`\\b${key}="([^"]*)"`).exec(challenge)?.[1];
  if (!/^bearer /i.test(challenge)) return basicAuthorization(host);
  const realm = resolved(parameter('realm') ?? '', url);
  if (realm.origin !== url.origin) hosts.checkStep(url, realm);
  realm.searchParams.set('service', parameter('service') ?? url.host);
  realm.searchParams.set('scope', `repository:${url.pathname.slice(1)}:pull`);
  // Another listed host gets its own password, and never this one's.
  const owner = realm.origin === url.origin ? host : (hosts.hostOf(realm) ?? host);
  const body = await bodyOf(await hosts.get(realm, { authorization: await basicAuthorization(owner) }), url.host);
  const { token, access_token } = tokenShape.safeParse(parseIfJson(body.toString('utf8', 0, MOST_PARSED))).data ?? {};
  return `Bearer ${token ?? access_token}`;
}

async function fromRegistry(chart: WantedChart, hosts: ChartHosts): Promise<Buffer> {
  const { url, name, version } = chart;
  const label = `${name} ${version}`;
  let authorization: string | undefined;

  async function get(path: string, accept?: string): Promise<Response> {
    const address = new URL(`/v2${url.pathname}/${path}`, url);
    const response = await hosts.get(address, { authorization, accept });
    if (response.status !== 401 || authorization || new URL(response.url).origin !== url.origin) return response;
    await response.body?.cancel();
    authorization = await authorizationFor(response.headers.get('www-authenticate') ?? '', chart, hosts);
    return hosts.get(address, { authorization, accept });
  }

  async function read<T>(response: Response, shape: z.ZodType<T>): Promise<T> {
    const body = await bodyOf(response, label);
    const parsed = body.length <= MOST_PARSED ? shape.safeParse(parseIfJson(body.toString())).data : undefined;
    if (!parsed) throw new Refusal('unreadable-input', label);
    return parsed;
  }

  /** A tag cannot hold `+`, so Helm writes `_`. */
  async function versions(last = '', page = 1): Promise<string[]> {
    const response = await get(`tags/list${last && `?last=${encodeURIComponent(last)}`}`);
    const { tags } = await read(response, tagsShape);
    if (page > MOST_TAG_PAGES) throw new Refusal('too-large', label);
    const more = response.headers.has('link') && tags.length > 0 ? await versions(tags.at(-1), page + 1) : [];
    return [...tags.map((tag) => tag.replace('_', '+')), ...more];
  }

  const isTag = semver.valid(version) !== null || /^(?!v?\d|x$)\w[\w.-]*$/i.test(version);
  const tag = isTag ? version : await inWorker(label)('chosen', await versions(), version);
  if (!tag) throw new Refusal('unreadable-input', label);
  const manifest = await get(`manifests/${encodeURIComponent(tag.replace('+', '_'))}`, MANIFEST_TYPE);
  const layer = (await read(manifest, manifestShape)).layers.find(({ mediaType }) => mediaType.endsWith('tar+gzip'));
  if (!layer) throw new Refusal('unreadable-input', label);
  return verified(await bodyOf(await get(`blobs/${layer.digest}`), label), layer.digest, label);
}

/** The status with which a listed host answers its login. Throws a `Refusal` if it cannot be asked. */
export async function statusOfHost(host: ChartHost, listed: readonly ChartHost[]): Promise<number> {
  const hosts = new ChartHosts(listed);
  const { url, isRegistry } = addressOf(host.url);
  const address = new URL(isRegistry ? '/v2/' : `${url.pathname.replace(/\/$/, '')}/index.yaml`, url);
  const ask = async (authorization: string | undefined): Promise<Response> => {
    const response = await hosts.get(address, { authorization });
    await response.body?.cancel();
    return response;
  };
  const login = await basicAuthorization(host);
  const { status, headers } = await ask(login);
  // A public registry challenges everyone, and has nothing to check without a login.
  if (!isRegistry || status !== 401) return status;
  if (!login) return 200;
  return (await ask(await authorizationFor(headers.get('www-authenticate') ?? '', { url, host }, hosts))).status;
}

const CACHE = { max: 100, maxSize: 64 * MIB, ttl: 5 * 60_000 };

export function chartStore(listed: readonly ChartHost[]): ChartStore {
  const hosts = new ChartHosts(listed);

  async function download({ url: given, name, version }: ChartReference): Promise<Files> {
    if (!/^\w[\w.-]*(\/\w[\w.-]*)*$/.test(name)) throw new Refusal('unreadable-input', name);
    const { url: base, isRegistry } = addressOf(given);
    const url = new URL(`${base.origin}${base.pathname.replace(/\/?$/, '/')}${isRegistry ? name : ''}`);
    const host = hosts.hostOf(url);
    if (!host) throw new Refusal('chart-host-not-listed', `${base.host}${base.pathname.replace(/\/$/, '')}`);
    const from = isRegistry ? fromRegistry : fromHelmRepository;
    const packed = await from({ url, host, name, version: version || '*' }, hosts);
    const files = await unpack(packed, name, INPUT_LIMITS);
    if (!files.has('Chart.yaml')) throw new Refusal('unreadable-input', `${name} ${version}`);
    const allowance = new Allowance(name);
    allowance.spend(sizesOf(files));
    return withPackagesUnpacked(files, allowance);
  }

  async function downloadBase(address: string, as: 'archive' | 'file'): Promise<Files> {
    const { url } = addressOf(address);
    const [host, name] = [hosts.hostOf(url), `${url.host}${url.pathname}`];
    if (!host) throw new Refusal('chart-host-not-listed', name.replace(/(\/-)?\/archive\/.*|\/[^/]*$/, ''));
    const response = await hosts.get(new URL(url.origin + url.pathname + url.search), {
      authorization: await basicAuthorization(host),
    });
    const bytes = await bodyOf(response, name);
    return as === 'file' ? new Map([['file.yaml', bytes]]) : unpack(bytes, name);
  }

  const cache = new LRUCache<string, Files, () => Promise<Files>>({
    ...CACHE,
    sizeCalculation: (files) => sizesOf(files).reduce((sum, size) => sum + size, 1),
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context }) => context(),
  });
  return {
    fetch: (chart) =>
      cache.forceFetch(JSON.stringify([chart.url, chart.name, chart.version]), { context: () => download(chart) }),
    download: (address, as) => cache.forceFetch(`${as} ${address}`, { context: () => downloadBase(address, as) }),
  };
}
