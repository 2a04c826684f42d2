import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { openInHandFile } from '../../src/app/in-hand-file.js';

const inHand = (name: string) => ({ key: name, subject: { namespace: 'default', kind: 'Pod', name } });

test.each([
  ['a shorter mark after a longer one', [inHand('a-long-name'), undefined, inHand('api')], [inHand('api')]],
  ['a mark that was cleared', [inHand('api'), undefined], []],
])('the next process finds only what was last in hand: %s', (_what, marks, left) => {
  const folder = mkdtempSync(join(tmpdir(), 'in-hand-'));
  const marker = openInHandFile(folder);
  for (const mark of marks) marker.mark(mark);
  expect(openInHandFile(folder).leftovers).toEqual(left);
  rmSync(folder, { recursive: true });
});
