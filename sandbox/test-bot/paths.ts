import { join } from 'node:path';
import { projectRoot } from '../paths.js';

const folder = join(projectRoot, 'dist/sandbox/test-bot');

export const TEST_MAIN: string = join(folder, 'main.js');
/** It does the same as `TEST_MAIN` and starts much faster, once `bundleCommandLine` has run. */
export const BUNDLED_MAIN: string = join(folder, 'run-bundle.js');
export const BUNDLE: string = join(folder, 'bundle/unpend.js');
