import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { startChartHost, type ChartHostServer } from '../../sandbox/charts/chart-host.js';
import { packaged } from '../../sandbox/charts/package.js';
import { unpack } from '../../src/gitops/repository/archive.js';
import { ChartHosts } from '../../src/gitops/render/chart-hosts.js';
import { chartStore } from '../../src/gitops/render/charts.js';
import { gatherChart } from '../../src/gitops/render/gather-chart.js';
import { localRenderer } from '../../src/gitops/render/local.js';
import { chart, helmJob, outcome, toolsIn, treeOf, type Texts } from '../support/renders.js';
import { describeWithServers } from '../support/servers.js';

const LOGIN = { username: 'bot', password: 'hunter2' };
const under = (folder: string, texts: Texts) =>
  Object.fromEntries(Object.entries(texts).map(([path, text]) => [`${folder}/${path}`, text]));

let host: ChartHostServer;
let other: ChartHostServer;
beforeEach(async () => {
  [host, other] = await Promise.all([startChartHost(LOGIN), startChartHost()]);
  for (const version of ['1.0.0', '1.2.0', '1.10.0', '1.11.0-rc.1', '2.0.0+b7'])
    await host.publish(chart('db', version));
  await other.publish(chart('db', '1.0.0'));
});
afterEach(() => Promise.all([host.stop(), other.stop()]));

describe.each(['url', 'ociUrl'] as const)('a chart by its %s', (kind) => {
  const wanted = (version = '1.0.0', name = 'db') => ({ url: host[kind], name, version });
  const store = (...more: { url: string }[]) => chartStore([{ url: host[kind], ...LOGIN }, ...more]);

  async function packagePath() {
    await store().fetch(wanted());
    return host.requests.at(-1)!.path;
  }

  test.each([
    ['1.2.0', '1.2.0'],
    ['1.x', '1.10.0'],
    ['>=1.0.0, <1.5.0', '1.2.0'],
    ['1.11.0-rc.1', '1.11.0-rc.1'],
    ['*', '2.0.0+b7'],
  ])('%s is %s', async (range, version) => {
    expect((await store().fetch(wanted(range))).get('Chart.yaml')!.toString()).toContain(`"${version}"`);
  });

  test('is downloaded once, and a failure is named and not kept', async () => {
    const charts = store();
    expect(await outcome(charts.fetch(wanted('3.0.0')))).toBe('unreadable-input db 3.0.0');
    await host.publish(chart('db', '3.0.0'));
    await charts.fetch(wanted('3.0.0'));
    const { length } = host.requests;
    await charts.fetch(wanted('3.0.0'));
    expect(host.requests).toHaveLength(length);
    expect(await outcome(chartStore([{ url: host[kind] }]).fetch(wanted()))).toMatch(/^forbidden 127/);
  });

  test('is not asked for outside the listed prefix', async () => {
    for (const url of [other[kind], `${host[kind]}-old`, `${host[kind]}/../x`, `${host[kind]}/..%2Fx`])
      expect(await outcome(store().fetch({ ...wanted(), url }))).toMatch(/^chart-host-not-listed 127/);
    expect(await outcome(store().fetch(wanted('1.0.0', '../db')))).toBe('unreadable-input ../db');
    expect([...host.requests, ...other.requests]).toEqual([]);
  });

  test('follows a redirect only to a listed host, and without the credentials', async () => {
    host.overrides.set(await packagePath(), { status: 302, headers: { location: `${other.url}/db-1.0.0.tgz` } });
    expect(await outcome(store().fetch(wanted()))).toBe(`chart-host-not-listed ${new URL(other.url).host}`);
    expect(other.requests).toEqual([]);
    host.overrides.clear();
    const path = await packagePath();
    const body = Buffer.from(
      await (
        await fetch(host.origin + path, { headers: { authorization: host.requests.at(-1)!.authorization! } })
      ).arrayBuffer(),
    );
    other.overrides.set('/charts/moved', { body });
    host.overrides.set(path, { status: 307, headers: { location: `${other.url}/moved` } });
    expect(await outcome(store({ url: other.url }).fetch(wanted()))).toBe('passed');
    expect(other.requests).toEqual([{ path: '/charts/moved', authorization: undefined }]);
  });

  test('a wrong digest, a huge answer, a rate limit, an outage and a loop are refused', async () => {
    const path = await packagePath();
    for (const [answer, refusal] of [
      [{ body: await packaged('db', chart('db', '6.6.6')) }, 'unreadable-input db 1.0.0'],
      [{ body: Buffer.alloc(41 * 2 ** 20) }, 'too-large db 1.0.0'],
      [{ status: 429 }, 'rate-limited 127'],
      [{ status: 503 }, 'unreachable 127'],
      [{ status: 302, headers: { location: path } }, 'unreachable 127'],
    ] as const) {
      host.overrides.set(path, answer);
      expect(await outcome(store().fetch(wanted()))).toContain(refusal);
    }
  });
});

test('an index may point only within what is listed, and a password stays with its host', async () => {
  const pointingAt = (url: string, ...more: { url: string }[]) => {
    host.overrides.set('/charts/index.yaml', {
      body: JSON.stringify({ entries: { db: [{ version: '1.0.0', urls: [url] }] } }),
    });
    return outcome(
      chartStore([{ url: host.url, ...LOGIN }, ...more]).fetch({ url: host.url, name: 'db', version: '1.0.0' }),
    );
  };
  for (const url of [`${other.url}/db-1.0.0.tgz`, `${other.ociUrl}/db:1.0.0`, '/private/db.tgz', 'file:///db.tgz'])
    expect(await pointingAt(url)).toMatch(/^chart-host-not-listed /);
  expect([other.requests, host.requests.filter(({ path }) => !path.endsWith('index.yaml'))]).toEqual([[], []]);
  expect(await pointingAt(`${other.url}/db-1.0.0.tgz`, { url: other.url })).toBe('passed');
  expect(await pointingAt(`${other.ociUrl}/db:1.0.0`, { url: other.ociUrl })).toBe('passed');
  expect(other.requests.filter(({ authorization }) => authorization?.startsWith('Basic'))).toEqual([]);
});

test('a registry cannot send the password to another host for a token', async () => {
  const headers = { 'www-authenticate': `Bearer realm="${other.origin}/token"` };
  host.overrides.set('/v2/charts/db/manifests/1.0.0', { status: 401, headers });
  const fetchWith = (...more: { url: string }[]) =>
    outcome(
      chartStore([{ url: host.ociUrl, ...LOGIN }, ...more]).fetch({ url: host.ociUrl, name: 'db', version: '1.0.0' }),
    );
  expect([await fetchWith(), other.requests]).toEqual([`chart-host-not-listed ${new URL(other.url).host}`, []]);
  await fetchWith({ url: other.origin });
  expect(other.requests).toEqual([{ path: '/token', authorization: undefined }]);
});

const ECR = 'https://123456789012.dkr.ecr.eu-west-1.amazonaws.com/v2/a';

test.each([
  ['https://acme.github.io/charts/', 'https://github.com/Acme/charts/releases/download/a/a.tgz', true],
  ['https://acme.github.io/charts/', 'https://github.com/other/charts/releases/download/a/a.tgz', false],
  ['https://example.com/', 'https://github.com/acme/charts/releases/download/a/a.tgz', false],
  ['https://ghcr.io/v2/a', 'https://pkg-containers.githubusercontent.com/a', true],
  ['https://ghcr.io/v2/a', 'http://pkg-containers.githubusercontent.com/a', false],
  ['https://quay.io/v2/a', 'https://cdn01.quay.io.example.com/a', false],
  [ECR, 'https://prod-eu-west-1-starport-layer-bucket.s3.eu-west-1.amazonaws.com/a', true],
  [ECR, 'https://prod-mine-starport-layer-bucket.s3.eu-west-1.amazonaws.com/a', false],
])('a step from %s to %s is allowed: %s', (from, to, isAllowed) => {
  const step = async () => new ChartHosts([]).checkStep(new URL(from), new URL(to));
  return expect(outcome(step())).resolves.toMatch(isAllowed ? 'passed' : 'chart-host-not-listed');
});

test('an archive gives its regular files, and is refused if it escapes, swells or is broken', async () => {
  const long = `${'folder/'.repeat(30)}a`;
  const good = await packaged('top', { 'a/b': 'text', [long]: '' }, { link: '../outside' });
  expect([...(await unpack(good, 'x')).keys()]).toEqual(['a/b', long]);
  expect(await outcome(unpack(await packaged('top', { '../../a': '' }), 'x'))).toBe('outside-repository x');
  expect(await outcome(unpack(good, 'x', { files: 1, bytes: 1e6 }))).toBe('too-large x');
  const swelling = await packaged('top', { a: Buffer.alloc(2e6) });
  expect(await outcome(unpack(swelling, 'x', { files: 9, bytes: 1e6 }))).toBe('too-large x');
  for (const broken of [Buffer.from('<html>'), Buffer.alloc(0), good.subarray(0, 60), swelling.subarray(0, 900)])
    expect(await outcome(unpack(broken, 'x'))).toBe('unreadable-input x');
});

test.each([
  ['file://../../outside', [], 'outside-repository ../../outside'],
  ['file:///outside', [], 'outside-repository file:///outside'],
  ['file://../linked', ['linked'], 'link linked'],
  ['file://../db', ['app/templates/secret'], 'link app/templates/secret'],
  ['file://.', [], 'too-large app'],
  ['@stable', [], 'unreadable-input app/charts/db'],
  ['https://charts.example.com/stable', [], 'chart-host-not-listed charts.example.com/stable'],
])('a dependency from %s with the links %j is refused', async (repository, links, refusal) => {
  const tree = treeOf(under('app', chart('app', '1.0.0', { dependencies: [{ name: 'db', repository }] })), links);
  expect(await outcome(gatherChart(tree, 'app', chartStore([])))).toBe(refusal);
});

describeWithServers('a chart with dependencies', (servers) => {
  test('renders with local, packaged and downloaded ones, at the versions of its lock', async () => {
    const dependencies = [
      { name: 'db', version: '1.x', repository: host.url },
      { name: 'db', version: '2.x', repository: host.ociUrl, alias: 'next' },
      { name: 'common', version: '1.0.0', repository: 'file://../common' },
      { name: 'kept' },
      { name: 'cache', version: '3.x', repository: 'https://charts.example.com' },
    ];
    const inner = { 'charts/inner-1.0.0.tgz': await packaged('inner', chart('inner')) };
    const tree = treeOf({
      ...under('app', chart('app', '1.0.0', { dependencies })),
      'app/Chart.lock': { dependencies: [{ name: 'db', version: '1.2.0', repository: host.url }] },
      'app/charts/cache-3.1.0.tgz': await packaged('cache', { ...chart('cache', '3.1.0'), ...inner }),
      ...under('common', chart('common')),
      ...under('app/charts/kept', chart('kept', '0.1.0-dev')),
    });
    const files = await gatherChart(tree, 'app', chartStore([{ url: host.url, ...LOGIN }]));
    expect(files.has('charts/cache/charts/inner/Chart.yaml')).toBe(true);
    const yaml = await localRenderer(toolsIn(servers)).render(helmJob({}, { files }));
    expect(yaml.match(/(?<=name: ).*/g)!.sort()).toEqual([
      'app-1.0.0',
      'cache-3.1.0',
      'common-1.0.0',
      'db-1.2.0',
      'inner-1.0.0',
      'kept-0.1.0-dev',
      'next-2.0.0+b7',
    ]);
  });
});
