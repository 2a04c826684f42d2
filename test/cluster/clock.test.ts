import { afterEach, expect, jest, test } from '@jest/globals';
import { pino } from 'pino';
import { eventually } from '../../sandbox/wait.js';
import { ServerClock } from '../../src/cluster/api/clock.js';
import { LiveCluster } from '../../src/cluster/api/live.js';
import { FakeApi } from '../support/fake-api.js';

const NOON = Date.UTC(2026, 0, 1, 12);
const header = (afterNoonMs: number) => new Date(NOON + afterNoonMs).toUTCString();

afterEach(() => void jest.restoreAllMocks());

test.each([
  ['a server that is behind', header(-180_000), 0, -179_000],
  ['a server that is ahead', header(180_000), 0, 180_000],
  ['a skew under two seconds', header(1900), 0, 0],
  ['a response that was read late', header(-30_000), 30_000, 0],
  ['no header', undefined, 0, 0],
  ['a malformed header', 'soon', 0, 0],
])('the clock after %s', (_what, date, tookMs, skewMs) => {
  jest.spyOn(Date, 'now').mockReturnValue(NOON);
  const clock = new ServerClock();
  clock.observe(date, NOON - tookMs, NOON);
  expect(clock.now()).toBe(NOON + skewMs);
});

test('a cache that only watches keeps up with the server’s clock', async () => {
  const api = new FakeApi();
  const live = new LiveCluster(await api.start(), pino({ level: 'silent' }));
  const skewMinutes = () => Math.round((live.now() - Date.now()) / 60_000) || 0;
  try {
    api.skewMs = -180_000;
    await live.start();
    expect(skewMinutes()).toBe(-3);
    for (const minutes of [10, 0]) {
      api.skewMs = minutes * 60_000;
      await eventually(() => {
        api.endWatches();
        expect(skewMinutes()).toBe(minutes);
      });
    }
  } finally {
    live.stop();
    api.stop();
  }
});
