import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { parse, stringify } from 'yaml';
import { groupBy } from '../../src/common/collections.js';
import { LOOPBACK } from '../processes.js';
import { entriesOf, packaged, type FileTexts } from './package.js';

export interface Answer {
  status?: number;
  headers?: OutgoingHttpHeaders;
  body?: string | Buffer;
}

/** A stand-in for a Helm repository and an OCI registry, which hold the same charts. */
export interface ChartHostServer {
  origin: string;
  /** Of the Helm repository. */
  url: string;
  /** `oci://` and the registry's path, without a chart's name. */
  ociUrl: string;
  /** `files` has `Chart.yaml` at the top, which gives the name and version. */
  publish(files: FileTexts): Promise<void>;
  requests: { path: string; authorization?: string }[];
  /** Answers in place of the host, by path. */
  overrides: Map<string, Answer>;
  stop(): Promise<void>;
}

interface Release {
  name: string;
  version: string;
  bytes: Buffer;
  config: Buffer;
}

const TAGS_A_PAGE = 2;
const MANIFEST_TYPE = 'application/vnd.oci.image.manifest.v1+json';

const sha256 = (bytes: Buffer): string => createHash('sha256').update(bytes).digest('hex');
const fileOf = ({ name, version }: Release): string => `${name}-${version}.tgz`;
const tagOf = ({ version }: Release): string => version.replace('+', '_');
const descriptor = (mediaType: string, bytes: Buffer): object => ({
  mediaType,
  digest: `sha256:${sha256(bytes)}`,
  size: bytes.length,
});

const manifestOf = ({ config, bytes }: Release): Buffer =>
  Buffer.from(
    JSON.stringify({
      schemaVersion: 2,
      config: descriptor('application/vnd.cncf.helm.config.v1+json', config),
      layers: [descriptor('application/vnd.cncf.helm.chart.content.v1.tar+gzip', bytes)],
    }),
  );

function repositoryAnswer(releases: readonly Release[], path: string): Answer {
  const entries = Array.from(
    groupBy(releases, ({ name }) => name),
    ([name, alike]) => [
      name,
      alike.map((one) => ({
        apiVersion: 'v2',
        name,
        version: one.version,
        digest: sha256(one.bytes),
        urls: [fileOf(one)],
      })),
    ],
  );
  if (path === '/charts/index.yaml')
    return { body: stringify({ apiVersion: 'v1', entries: Object.fromEntries(entries) }, { indentSeq: false }) };
  const release = releases.find((one) => path === `/charts/${fileOf(one)}`);
  return release ? { body: release.bytes } : { status: 404 };
}

function registryAnswer(all: readonly Release[], { pathname, searchParams }: URL): Answer {
  const [, name, kind, reference] = /^\/v2\/charts\/(.+)\/(tags|manifests|blobs)\/(.+)$/.exec(pathname) ?? [];
  const releases = all.filter((one) => one.name === name);
  const isNamed = (bytes: Buffer): boolean => reference === `sha256:${sha256(bytes)}`;
  if (kind === 'tags' && releases.length > 0) {
    const rest = releases
      .map(tagOf)
      .filter((tag) => tag > (searchParams.get('last') ?? ''))
      .sort();
    const tags = rest.slice(0, TAGS_A_PAGE);
    const headers = rest.length > tags.length ? { link: `<${pathname}?last=${tags.at(-1)}>; rel="next"` } : {};
    return { headers, body: JSON.stringify({ name: `charts/${name}`, tags }) };
  }
  const tagged = releases.find((one) => tagOf(one) === reference);
  const body = tagged
    ? manifestOf(tagged)
    : releases.flatMap((one) => [manifestOf(one), one.config, one.bytes]).find(isNamed);
  if (!body) return { status: 404 };
  const type = kind === 'manifests' ? MANIFEST_TYPE : 'application/octet-stream';
  return {
    headers: { 'content-type': type, 'content-length': body.length, 'docker-content-digest': `sha256:${sha256(body)}` },
    body,
  };
}

/** With `login`, both ask for it. The registry always asks for a token, as public ones do. */
export async function startChartHost(login?: { username: string; password: string }): Promise<ChartHostServer> {
  const releases: Release[] = [];
  const requests: ChartHostServer['requests'] = [];
  const overrides = new Map<string, Answer>();
  const token = randomUUID();
  const basic = login && `Basic ${Buffer.from(`${login.username}:${login.password}`).toString('base64')}`;

  function answerTo({ url: target = '', headers: { authorization, host } }: IncomingMessage): Answer {
    const url = new URL(target, `http://${host}`);
    const path = url.pathname;
    requests.push({ path, authorization });
    if (overrides.has(path)) return overrides.get(path)!;
    if (path.startsWith('/v2/'))
      return authorization === `Bearer ${token}`
        ? registryAnswer(releases, url)
        : { status: 401, headers: { 'www-authenticate': `Bearer realm="${url.origin}/token",service="charts"` } };
    if (basic && authorization !== basic) return { status: 401 };
    return path === '/token' ? { body: JSON.stringify({ token }) } : repositoryAnswer(releases, path);
  }

  const server = createServer((request, response) => {
    const { status = 200, headers, body } = answerTo(request);
    response.writeHead(status, headers).end(body);
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  const address = `${LOOPBACK}:${(server.address() as AddressInfo).port}`;
  return {
    origin: `http://${address}`,
    url: `http://${address}/charts`,
    ociUrl: `oci://${address}/charts`,
    requests,
    overrides,
    async publish(files) {
      const chart = parse(new Map(entriesOf(files)).get('Chart.yaml')!.toString()) as { name: string; version: string };
      const { name, version } = chart;
      releases.unshift({
        name,
        version,
        bytes: await packaged(name, files),
        config: Buffer.from(JSON.stringify(chart)),
      });
    },
    async stop() {
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
}
