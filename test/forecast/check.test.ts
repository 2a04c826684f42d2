import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { dump } from 'js-yaml';
import { createTempFolder } from '../../sandbox/processes.js';
import { readManifest } from '../../src/forecast/manifest.js';
import { parseCommand } from '../../src/queries/parse/command.js';
import { unpend } from '../support/cli.js';
import { running } from '../support/forecasts.js';
import { deployment, namespace, node } from '../support/objects.js';

const folder = createTempFolder('check');
afterAll(() => folder.remove());
const DUMP = join(folder.path, 'cluster.json');
const web = running(deployment('web', { replicas: 2, requests: { cpu: '3' } }), ['a', 'b']);
writeFileSync(DUMP, JSON.stringify({ kind: 'List', items: [namespace('default'), node('a'), node('b'), ...web] }));

const api = (options = {}) => dump(deployment('api', { requests: { cpu: '1' }, ...options }), { skipInvalid: true });
const check = (input: string | Buffer, ...more: string[]) =>
  unpend(['check', '-f', '-', '--dump', DUMP, ...more], { input });

describe('unpend check', () => {
  test('prints JSON, and exits 3 if stuck', async () => {
    const { code, stdout } = await check(api({ replicas: 3 }), '-o', 'json');
    expect(code).toBe(3);
    expect(JSON.parse(stdout)).toMatchObject({
      version: 1,
      outcome: 'stuck',
      workloads: [
        {
          namespace: 'default',
          kind: 'Deployment',
          name: 'api',
          wanted: 3,
          scheduled: 2,
          causes: ['insufficient-resource'],
        },
      ],
      addNodes: [{ like: 'a', count: 1 }],
    });
  });

  test('gives no Yes for a folder with a manifest that is a link', async () => {
    const linking = join(folder.path, 'linking');
    mkdirSync(linking);
    writeFileSync(join(linking, 'small.yaml'), api());
    writeFileSync(
      join(folder.path, 'large.yaml'),
      dump(deployment('large', { requests: { cpu: '64' } }), { skipInvalid: true }),
    );
    symlinkSync('../large.yaml', join(linking, 'large.yaml'));
    const { code, stdout } = await unpend(['check', '-f', linking, '--dump', DUMP, '--strict']);
    expect([code, stdout]).toEqual([3, expect.stringMatching(/Not certain.*did not read \S*large.yaml/)]);
  });

  test('exits 0 if unsure, unless strict', async () => {
    const unsure = api({ schedulerName: 'volcano' });
    expect([(await check(unsure)).code, (await check(unsure, '--strict')).code]).toEqual([0, 3]);
  });

  const checkFolder = (name: string, files: Record<string, string>) => {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder.path, name, path)), { recursive: true });
      writeFileSync(join(folder.path, name, path), text);
    }
    return unpend(['check', '-f', join(folder.path, name), '--dump', DUMP]);
  };

  test.each(['logs/collector.yaml', 'secrets.yaml'])(
    'reads a workload in %s, which a dump would skip',
    async (path) => {
      const { code } = await checkFolder(`app-${path.length}`, {
        'namespace.yaml': dump(namespace('shop')),
        [path]: api({ replicas: 3 }),
      });
      expect(code).toBe(3);
    },
  );

  test('refuses a kustomization, whose files alone would fit', async () => {
    const kustomization = 'resources: [api.yaml]\nreplicas: [{name: api, count: 9}]\n';
    const answers = await Promise.all([
      checkFolder('overlay', { 'kustomization.yaml': kustomization, 'api.yaml': api() }),
      check(`apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n${kustomization}`),
    ]);
    for (const answer of answers)
      expect(answer).toMatchObject({ code: 1, stderr: expect.stringContaining('kustomize build') });
  });

  test('reads a manifest as Windows saves it', async () => {
    const [clean, saved] = await Promise.all([
      check(api()),
      check(`\ufeff# Source: x\r\n---\r\n${api().replaceAll('\n', '\r\n')}---\r\n`),
    ]);
    expect(saved).toEqual(clean);
    expect(clean.stdout).toMatch(/Yes\. The pod of default\/api would be scheduled/);
  });

  test("keeps the cluster's text as text in Markdown", async () => {
    const wanted = { matchExpressions: [{ key: 'disk', operator: 'In', values: ['`<img/src=x>'] }] };
    const nodeAffinity = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [wanted] } };
    const { stdout } = await check(api({ affinity: { nodeAffinity } }), '-o', 'markdown');
    expect(stdout).toMatch(/^### ❌ Would `default\/api` fit\?/);
    expect(stdout).toContain('`` disk=`<img/src=x> ``');
  });

  test('forecasts a drain in Chinese', async () => {
    const { code, stdout } = await unpend(['check', '--drain', 'a', '--dump', DUMP, '--lang', 'zh']);
    expect([code, stdout]).toEqual([3, expect.stringMatching(/可以腾空 a 吗？\n不行。/)]);
  });

  test.each([
    ['kind: Deployment\n  spec: [', /-: The manifest is not valid YAML: line 2/],
    [api().replace('name: api', 'name: {{ .Release.Name }}'), /has not been rendered/],
    [`{{- if .Values.enabled }}\n${api()}{{- end }}`, /has not been rendered/],
    [api({ replicas: 2 }).replace('replicas: 2', 'replicas: {{ .Values.replicas }}'), /has not been rendered/],
    [api({ replicas: 'two' }), /Deployment\/api, spec\.replicas is missing or is not of the type/],
    [api({ tolerations: { key: 'x' } }), /spec\.template\.spec\.tolerations/],
    [api({ requests: { cpu: '2 cores' } }), /Deployment\/api, \S+\.requests\.cpu is not a quantity/],
    [api({ replicas: 2_000_000_000 }), /at most 5,000/],
    [
      Array.from({ length: 201 }, (_, at) => api().replace('name: api', `name: api-${at}`)).join('---\n'),
      /201 workloads/,
    ],
    [api().replace('kind: Deployment', 'kind: deployment'), /has no kind deployment in apps\/v1/],
    [api().replace('apps/v1', 'extensions/v1beta1'), /has no kind Deployment in extensions/],
    ['', /holds no Kubernetes objects/],
  ])('names what is wrong with input %#', async (input, says) => {
    expect(await check(input)).toMatchObject({ code: 1, stdout: '', stderr: expect.stringMatching(says) });
  });

  test('names the nodes that there are, and wants one question', async () => {
    expect(await unpend(['check', '--drain', 'z', '--dump', DUMP])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/No node is called z\. The nodes are a, b/),
    });
    expect([(await unpend(['check'])).code, (await check(api(), '--drain', 'a')).code]).toEqual([2, 2]);
  });
});

test('nothing secret is kept of a manifest', () => {
  const written = deployment('api', { labels: { env: 'prod' }, annotations: { token: 'hunter2' } });
  Object.assign(written.spec.template.spec.containers[0], {
    env: [{ name: 'KEY', value: 'hunter2' }],
    args: ['hunter2'],
  });
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'keys' }, stringData: { key: 'hunter2' } };
  const kept = JSON.stringify(readManifest(`${JSON.stringify(written)}\n${JSON.stringify(secret)}`));
  expect(kept).toContain('"env":"prod"');
  expect(kept).not.toContain('hunter2');
});

test.each([
  ['check api --replicas 12', { verb: 'scale', target: 'api', replicas: 12 }],
  ['check sts/db --replicas=3 -n data', { verb: 'scale', target: 'sts/db', replicas: 3, namespace: 'data' }],
  ['check api --replicas many', { verb: 'mistake', mistake: 'replicas' }],
  ['drain worker-2', { verb: 'drain', names: ['worker-2'] }],
  ['drain general --all-at-once', { verb: 'drain', names: ['general'], order: 'at-once' }],
  ['show capacity', { verb: 'capacity' }],
  ['drain', { verb: 'explain', target: 'drain' }],
  ['check', { verb: 'explain', target: 'check' }],
  ['deploy drain', { verb: 'explain', target: 'deploy/drain' }],
  ['drain-helper', { verb: 'explain', target: 'drain-helper' }],
  ['drain-7d4b9c-x2x 0/1 Pending 0 5m', { verb: 'explain', target: 'drain-7d4b9c-x2x' }],
])('in Slack, "%s"', (text, meant) => expect(parseCommand(text)).toMatchObject(meant));
