import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../paths.js';
import { MissingServers } from '../servers.js';
import { createBundle } from './bundle.js';
import { FIRST_USER, runConfined } from './confine.js';
import { findNodePrograms } from './programs.js';

const JEST = [
  ['node', '--experimental-vm-modules', '--disable-warning=ExperimentalWarning', 'node_modules/jest/bin/jest.js'],
  // What a test leaves running ends with its namespaces.
  ['--config=test/node/jest.config.js', '--runInBand', '--forceExit'],
].flat();

/** Runs each file of test/node whose name holds `filter`, in namespaces of its own. */
async function main(filter: string = ''): Promise<boolean> {
  const files = readdirSync(join(projectRoot, 'test/node')).filter(
    (file) => file.endsWith('.test.ts') && file.includes(filter),
  );
  if (files.length === 0) throw new Error(`No test in test/node has "${filter}" in its name.`);
  const bundle = createBundle(await findNodePrograms(), FIRST_USER);
  const { CI, PRINT_ANSWERS } = process.env;
  const codes: (number | null)[] = [];
  for (const file of files)
    codes.push(await runConfined(bundle.path, [...JEST, `test/node/${file}`], { CI, PRINT_ANSWERS }));
  await bundle.remove();
  return codes.every((code) => code === 0);
}

try {
  process.exitCode = (await main(process.argv[2])) ? 0 : 1;
} catch (failure) {
  if (!(failure instanceof MissingServers)) throw failure;
  const isCi = process.env.CI === 'true';
  process.stderr.write(`${isCi ? 'CI may not skip' : 'Skipping'} the tests on a real kubelet. ${failure.message}\n`);
  process.exitCode = isCi ? 1 : 0;
}
