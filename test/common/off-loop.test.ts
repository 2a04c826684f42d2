import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';
import { offLoop, OverLimit } from '../../src/common/off-loop.js';

const MODULE = '../../test/common/off-loop-work.js';
const inWorker = offLoop<any>(MODULE) as any;

test('a function runs in another process, which has none of the environment', async () => {
  const [pid, variables, bytes] = await inWorker('describe', Buffer.from('text'));
  expect(pid).not.toBe(process.pid);
  expect(variables).not.toContain('PATH');
  expect(bytes.toString()).toBe('text');
});

test('an error keeps its message and its fields', () =>
  expect(inWorker('fail')).rejects.toMatchObject({ message: 'line 3', line: 3 }));

test('a call that never ends, or whose worker dies, fails alone', async () => {
  await expect((offLoop<any>(MODULE, 0.3) as any)('spin')).rejects.toThrow(OverLimit);
  await expect(inWorker('die')).rejects.toThrow(OverLimit);
  expect(await inWorker('describe')).toHaveLength(3);
});

test('a program waits for its replies, and then exits by itself', async () => {
  const script = `const run = (await import('./dist/src/common/off-loop.js')).offLoop('common/json.js');
    console.log(await run('parseIfJson', '1'), await run('parseIfJson', '2'))`;
  const args = ['--input-type=module', '-e', script];
  expect((await promisify(execFile)(process.execPath, args, { timeout: 25_000 })).stdout).toBe('1 2\n');
});
