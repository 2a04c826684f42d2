import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';
import { startChartHost } from '../../sandbox/charts/chart-host.js';
import { RUN_LIMITS } from '../../src/gitops/render/limits.js';
import { localRenderer } from '../../src/gitops/render/local.js';
import { rendererFor } from '../../src/gitops/render/remote.js';
import { chart, configMap, helmJob, outcome, toolsIn } from '../support/renders.js';
import { describeWithServers } from '../support/servers.js';
import { tempFile } from '../support/temp-files.js';

const template = (text: string, options?: object) => helmJob({ 'templates/a.yaml': text }, options);
const LOOP = '{{ range until 9999 }}{{ range until 9999 }}{{ range until 9999 }}{{ end }}{{ end }}{{ end }}';

describeWithServers('Helm on an untrusted chart', (servers) => {
  const env = toolsIn(servers);
  const renderer = localRenderer(env);
  const limited = (limits: object) => localRenderer(env, { ...RUN_LIMITS, ...limits });

  test('takes values in order, parameters and capabilities, and leaves out tests', async () => {
    const shown =
      '{{ list .Values .Release.Name .Release.Namespace .Capabilities.KubeVersion.Minor (.Capabilities.APIVersions.Has "a.io/v1") | toJson }}';
    const yaml = await renderer.render(
      helmJob(
        {
          'templates/a.yaml': `shown: ${shown}`,
          'templates/test.yaml': 'kind: Pod\nmetadata: {name: probe, annotations: {helm.sh/hook: test}}',
        },
        {
          values: ['{a: 1, b: 1}', 'b: 2'],
          parameters: [
            { name: 'c', value: '3' },
            { name: 'd', value: '4', forceString: true },
            { name: 'e', value: 'x,f=y' },
          ],
          namespace: 'prod',
          kubeVersion: 'v1.31.2',
          apiVersions: ['a.io/v1'],
        },
      ),
    );
    expect(yaml).toContain('[{"a":1,"b":2,"c":3,"d":"4","e":"x,f=y"},"shop","prod","31",true]');
    expect(yaml).not.toContain('probe');
  });

  test("does not follow a schema's reference, as Helm alone does", async () => {
    const host = await startChartHost();
    try {
      const schema = JSON.stringify({ $ref: `${host.origin}/schema.json` });
      const subchart = { 'charts/sub/Chart.yaml': chart('sub')['Chart.yaml'], 'charts/sub/values.schema.json': schema };
      expect(await renderer.render(helmJob({ 'values.schema.json': schema, ...subchart }))).toContain('app-1.0.0');
      expect(host.requests).toEqual([]);

      const folder = join(dirname(tempFile('unused', '')), 'plain');
      mkdirSync(folder);
      writeFileSync(join(folder, 'Chart.yaml'), chart('app')['Chart.yaml']);
      writeFileSync(join(folder, 'values.schema.json'), schema);
      await outcome(promisify(execFile)(servers.helm, ['template', folder], { env: { HOME: folder } }));
      expect(host.requests).not.toEqual([]);
    } finally {
      await host.stop();
    }
  });

  test('no option passes for a flag, and no path leads out of the folder', async () => {
    const secret = tempFile('secret.yaml', 'token: hunter2');
    const flag = `--values=${secret}`;
    const options = [{ release: flag }, { namespace: flag }, { kubeVersion: flag }, { apiVersions: [flag] }];
    for (const option of [...options, { parameters: [{ name: '--values', value: secret }] }])
      expect(await renderer.render(template('token: x{{ .Values.token }}', option)).catch(String)).not.toContain(
        'hunter2',
      );
    expect(await outcome(renderer.render(helmJob({}, { release: '--help' })))).toBe('render-failed --help');
    expect(await outcome(renderer.render(helmJob({}, { namespace: 'a\0' })))).toBe('render-failed shop');

    const path = `${'../'.repeat(12)}${secret.slice(1)}.new`;
    expect(await outcome(renderer.render(helmJob({ [path]: 'x' })))).toBe(`outside-repository ${path}`);
    expect(existsSync(`${secret}.new`)).toBe(false);
  });

  test("a refusal never quotes the tool's error", async () => {
    expect(await outcome(renderer.render(template('{{ fail "hunter2" }}')))).toBe('render-failed shop');
  });

  test('stops a loop, and meanwhile renders another chart', async () => {
    const brief = limited({ seconds: 4 });
    const ended: string[] = [];
    await Promise.all([template(LOOP), helmJob({})].map(async (job) => ended.push(await outcome(brief.render(job)))));
    expect(ended).toEqual(['passed', 'too-slow shop']);
  });

  test('stops too much output and too much input', async () => {
    const large = template(configMap('a', '{a: {{ repeat 200000 "x" }} }'));
    expect(await outcome(renderer.render(large))).toBe('passed');
    expect(await outcome(limited({ outputBytes: 100_000 }).render(large))).toBe('too-large shop');
    expect(await outcome(renderer.render(helmJob({ big: Buffer.alloc(33 * 2 ** 20) })))).toBe('too-large shop');
  });

  (process.platform === 'linux' ? test : test.skip)('stops a template that takes too much memory', async () => {
    const atOnce = 'size: {{ repeat 3000000000 "x" | len }}';
    const byDegrees = '{{ $all := list }}{{ range until 12 }}{{ $all = append $all (repeat 100000000 "x") }}{{ end }}';
    for (const greedy of [atOnce, byDegrees])
      expect(await outcome(renderer.render(template(greedy)))).toBe('too-slow shop');
  });

  test('`unpend render` gives the same renders and refusals over HTTP', async () => {
    const child = spawn(process.execPath, ['dist/src/cli/main.js', 'render'], { env: { ...env, PORT: '0' } });
    const exited = once(child, 'exit');
    const url = `http://127.0.0.1:${/port (\d+)/.exec(String(await once(child.stdout, 'data')))![1]}`;
    const remote = rendererFor({ UNPEND_RENDERER_URL: url });
    try {
      const job = helmJob({
        logo: Buffer.from([0xff, 0]),
        'templates/a.yaml': 'a: 中{{ .Files.Get "logo" | b64enc }}',
      });
      expect(await remote.render(job)).toContain('a: 中/wA=');
      expect(await outcome(remote.render(helmJob({ '../x': '' })))).toBe('outside-repository ../x');
      expect(await outcome(remote.render(helmJob({}, { release: 7 })))).toBe('unreadable-input RenderJob');
      expect(await outcome(remote.render(helmJob({ big: Buffer.alloc(40 * 2 ** 20) })))).toBe('too-large shop');
    } finally {
      child.kill();
    }
    expect(await exited).toEqual([0, null]);
    expect(await outcome(remote.render(helmJob({})))).toBe(`unreachable ${new URL(url).host}`);
  });
});

/** A script in the place of Helm, which shows how it was run. */
const standIn = (script: string) => dirname(tempFile('helm', `#!/bin/sh\n${script}`));

test('a tool gets nothing of the environment, and its folder is removed', async () => {
  const PATH = standIn('export -p');
  const shown = await localRenderer({ PATH, FORGE_TOKEN: 'hunter2', HOME: '/home/bot' }).render(helmJob({}));
  expect(shown).not.toMatch(/hunter2|\/home\/bot|SANDBOX_PREREQUISITES| PATH=/);
  const [, home] = /HOME=['"]?(.*unpend-render-\w+)\/home/.exec(shown)!;
  expect(existsSync(home)).toBe(false);
});

test('renders wait their turn', async () => {
  const log = tempFile('turns', '');
  const PATH = standIn(`printf '(' >> ${log}; /bin/sleep 0.1; printf ')' >> ${log}`);
  const renderer = localRenderer({ PATH }, { ...RUN_LIMITS, concurrency: 1 });
  await Promise.all([1, 2, 3].map(() => renderer.render(helmJob({}))));
  expect(readFileSync(log, 'utf8')).toBe('()()()');
});

test('a missing tool and a wrong address are named', async () => {
  expect(await outcome(rendererFor({ PATH: '/nonexistent' }).render(helmJob({})))).toBe('no-renderer helm');
  expect(() => rendererFor({ UNPEND_RENDERER_URL: 'renderer:3000' })).toThrow('UNPEND_RENDERER_URL must be');
});
