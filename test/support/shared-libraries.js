import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/**
 * Jest loads every module again for each test file, and these take seconds. So each worker loads them once, outside
 * the tests' context. What they make is of that outer realm: `toEqual` takes it, but `instanceof Error` does not.
 */
const SHARED = ['@kubernetes/client-node', '@slack/bolt', 'bullmq', 'ioredis', 'playwright-core', 'redis-semaphore'];

const stubOf = (name) => join(import.meta.dirname, '../../dist/shared-libraries', `${name}.cjs`);

export const STUBS = Object.fromEntries(SHARED.map((name) => [`^${name}$`, stubOf(name)]));

/** Each stub asks environment.js for its library. */
export function writeStubs() {
  for (const name of SHARED) {
    const stub = stubOf(name);
    mkdirSync(dirname(stub), { recursive: true });
    // Another run of the tests may be reading the last one.
    writeFileSync(`${stub}.${process.pid}`, `module.exports = requireInWorker('${name}');\n`);
    renameSync(`${stub}.${process.pid}`, stub);
  }
}
