import { spawnSync } from 'node:child_process';
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { builtinModules } from 'node:module';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build, type Plugin } from 'esbuild';
import { BUNDLE, BUNDLED_MAIN, TEST_MAIN } from './paths.js';

const STUCK_POD = `
apiVersion: v1
kind: Node
metadata: { name: a }
spec: { taints: [{ key: x, effect: NoSchedule }] }
status: { allocatable: { cpu: '1', pods: '10' }, conditions: [{ type: Ready, status: 'True' }] }
---
apiVersion: v1
kind: Pod
metadata: { name: app, namespace: default }
spec: { containers: [{ name: main, image: app }] }
status: { phase: Pending, conditions: [{ type: PodScheduled, status: 'False', reason: Unschedulable }] }
`;

/** A script cannot import, so what stays outside the bundle is required. Tinypool starts workers from its own files. */
const requireOutsiders: Plugin = {
  name: 'require-outsiders',
  setup(bundler) {
    const filter = new RegExp(`^(node:.*|tinypool|${builtinModules.join('|')})$`);
    bundler.onResolve({ filter }, ({ path, kind }) =>
      kind === 'require-call' ? { path, external: true } : { path, namespace: 'outsider' },
    );
    bundler.onLoad({ filter: /./, namespace: 'outsider' }, ({ path }) => ({
      contents: `module.exports = require('${path}')`,
    }));
  },
};

/**
 * Joins the built command line and its libraries into one script, and has V8 compile that once. Tests start the program
 * hundreds of times, and finding and compiling its modules would be most of what they cost.
 */
export async function bundleCommandLine(): Promise<void> {
  const { outputFiles } = await build({
    entryPoints: [TEST_MAIN],
    bundle: true,
    platform: 'node',
    format: 'esm',
    write: false,
    // Workers are told which function to call by its name.
    keepNames: true,
    // Each start reads the whole source.
    minifyWhitespace: true,
    legalComments: 'none',
    lineLimit: 200,
    logLevel: 'error',
    plugins: [requireOutsiders],
    define: { 'import.meta.url': JSON.stringify(pathToFileURL(TEST_MAIN).href) },
    banner: { js: "(async (require, __filename, __dirname) => {'use strict';" },
    footer: { js: '})' },
  });
  mkdirSync(dirname(BUNDLE), { recursive: true });
  // Another run of the tests may be reading the last one.
  const draft = join(dirname(BUNDLE), `${process.pid}.js`);
  writeFileSync(draft, outputFiles[0]!.contents);
  renameSync(draft, BUNDLE);
  // V8 compiles only the functions that run. With no settings, `serve` loads all of the bot and exits.
  const env = { SANDBOX_SAVE_CODE: 'true' };
  spawnSync(process.execPath, [BUNDLED_MAIN, 'serve'], { env });
  spawnSync(process.execPath, [BUNDLED_MAIN, 'explain', '-f', '-'], { env, input: STUCK_POD });
  spawnSync(process.execPath, [BUNDLED_MAIN, 'explain', '--kubeconfig', '/dev/null'], { env });
}
