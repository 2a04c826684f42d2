import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTempFolder } from '../../sandbox/processes.js';

const folder = createTempFolder('files');

/** Writes a file that goes when the tests end, and returns its path. */
export function tempFile(name: string, content: string | Buffer | object) {
  const path = join(folder.path, name);
  const isData = typeof content === 'object' && !Buffer.isBuffer(content);
  writeFileSync(path, isData ? JSON.stringify(content) : content, { mode: 0o700 });
  return path;
}
