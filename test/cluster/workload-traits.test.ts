import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { projectRoot } from '../../sandbox/paths.js';
import { KNOWN_KINDS } from '../../src/cluster/workload-traits.js';

test('no code compares a workload kind with its name, which a new row of the table would miss', () => {
  const name = `'(${KNOWN_KINDS.filter((kind) => kind !== 'Pod').join('|')})'`;
  const comparison = new RegExp(`([!=]==|case) ${name}|${name}.*\\]\\.includes`);
  const files = readdirSync(join(projectRoot, 'src'), { recursive: true, encoding: 'utf8' }).filter((path) =>
    path.endsWith('.ts'),
  );
  expect(files).toContain(join('cluster', 'workload-traits.ts'));
  expect(files.filter((path) => comparison.test(readFileSync(join(projectRoot, 'src', path), 'utf8')))).toEqual([]);
});
