import { spawnSync } from 'node:child_process';
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { builtinModules } from 'node:module';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build, type Plugin } from 'esbuild';
import { BUNDLE, BUNDLED_MAIN, TEST_MAIN } from './paths.js';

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
  // With no settings it loads all of the bot, and exits.
  spawnSync(process.execPath, [BUNDLED_MAIN, 'serve'], { env: { SANDBOX_SAVE_CODE: 'true' } });
}
