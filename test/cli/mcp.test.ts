import { dump } from 'js-yaml';
import { unpend } from '../support/cli.js';
import { running } from '../support/forecasts.js';
import { startMcp } from '../support/mcp.js';
import { deployment, namespace, node, pod } from '../support/objects.js';
import { tempFile } from '../support/temp-files.js';

const DUMP = tempFile('cluster.json', {
  kind: 'List',
  items: [
    namespace('default'),
    namespace('shop'),
    node('a'),
    node('b'),
    node('spare', { cordoned: true }),
    ...running(deployment('web', { replicas: 2, requests: { cpu: '3' } }), ['a', 'b']),
    pod('cart', { namespace: 'shop', requests: { cpu: '2' } }),
  ],
});
const api = deployment('api', { replicas: 4, requests: { cpu: '1' } });
const MANIFEST = dump({ ...api, metadata: { name: 'api' } }, { skipInvalid: true });

describe('unpend mcp, on a dump', () => {
  let mcp: Awaited<ReturnType<typeof startMcp>>;
  beforeAll(async () => void (mcp = await startMcp(['--dump', DUMP])));
  afterEach(() => expect(mcp.errors).toEqual([]));
  afterAll(() => mcp.client.close());

  test('it offers five read-only tools to a client of 2025-11-25', async () => {
    expect(mcp.client.getNegotiatedProtocolVersion()).toBe('2025-11-25');
    const { tools } = await mcp.client.listTools();
    expect(
      tools.map(({ name, annotations, inputSchema }) => [name, annotations?.readOnlyHint, inputSchema.required ?? []]),
    ).toEqual([
      ['list', true, []],
      ['explain', true, []],
      ['check', true, ['manifest']],
      ['drain', true, ['names']],
      ['capacity', true, []],
    ]);
  });

  test.each([
    ['explain', { target: 'cart', namespace: '' }, ['explain', 'cart', '-f', DUMP], /Uncordon/],
    [
      'check',
      { manifest: MANIFEST, namespace: 'shop' },
      ['check', '-f', '-', '-n', 'shop', '--dump', DUMP],
      /No\..*shop\/api/,
    ],
    ['drain', { names: ['a'] }, ['check', '--drain', 'a', '--dump', DUMP], /No\..*default\/web/],
    ['capacity', {}, ['capacity', '--dump', DUMP], /75% of CPU/],
  ])("%s gives the terminal's text and JSON", async (name, input, args, says) => {
    const [text, json] = await Promise.all(
      ['text', 'json'].map((format) => unpend([...args, '-o', format], { input: MANIFEST })),
    );
    const result = await mcp.call(name, input);
    expect(result).toEqual({ text: text.stdout.trimEnd(), json: JSON.parse(json.stdout), isError: false });
    expect(result.text).toMatch(says);
  });

  test('list covers every namespace, unless one is given', async () => {
    expect(await mcp.call('list')).toMatchObject({
      text: expect.stringMatching(/1 workload is Pending[^]*shop\/cart · Pod/),
      json: { total: 1, workloads: [{ namespace: 'shop', kind: 'Pod', name: 'cart', waiting: 1, cause: 'cordoned' }] },
    });
    expect((await mcp.call('list', { namespace: 'default' })).json).toEqual({ version: 1, workloads: [], total: 0 });
  });

  test.each([
    ['explain', { target: 'catr' }, 'Did you mean shop/cart?'],
    ['explain', { target: 'a/b/c/d' }, 'is not a target'],
    ['explain', { pod: 'cart' }, 'pod'],
    ['list', { namespace: 'shpo' }, 'There is no namespace shpo'],
    ['check', { manifest: 'kind: [' }, 'not valid YAML'],
    ['check', { manifest: '' }, 'no Kubernetes objects'],
    ['drain', { names: ['z'] }, 'No node is called z'],
    ['drain', { names: [] }, 'names'],
  ])('%s with %j is an error that names the cause', async (name, input, says) =>
    expect(await mcp.call(name, input)).toMatchObject({ isError: true, text: expect.stringContaining(says) }),
  );
});

test('a client of the newest protocol gets Chinese, and JSON that fits one message', async () => {
  const nodes = Array.from({ length: 300 }, (_, at) => node(`worker-${at}`, { cordoned: true }));
  const pods = running(deployment('api', { replicas: 300 }), Array(300).fill(undefined)).map((one) =>
    one.kind === 'Pod' ? { ...one, status: { phase: 'Pending' } } : one,
  );
  const large = tempFile('large.json', { kind: 'List', items: [namespace('default'), ...nodes, ...pods] });
  const { client, call } = await startMcp(['--dump', large, '--lang', 'zh-CN'], 'auto');
  const [version, { text, json }] = [client.getNegotiatedProtocolVersion(), await call('explain')];
  await client.close();
  expect(version! > '2025-11-25').toBe(true);
  expect(text).toContain('不可调度');
  expect([json.diagnoses.length, json.diagnoses[0].nodes.length, json.omitted]).toEqual([1, 300, 299]);
});

test('without a kubeconfig it still serves, and each call says what is missing', async () => {
  const { client, call } = await startMcp(['--kubeconfig', '/nonexistent/config']);
  const results = [await call('list'), await call('capacity')];
  await client.close();
  for (const result of results)
    expect(result).toMatchObject({ isError: true, text: expect.stringContaining('/nonexistent/config') });
});

test.each([
  [DUMP, 0, /^$/],
  ['-', 2, /Standard input carries the protocol/],
  ['/nonexistent.json', 1, /nonexistent\.json/],
])('with --dump %s and no input, it prints nothing and exits', async (path, code, stderr) =>
  expect(await unpend(['mcp', '--dump', path])).toEqual({ code, stdout: '', stderr: expect.stringMatching(stderr) }),
);
