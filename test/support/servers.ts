import { describe, test } from '@jest/globals';
import type { Servers } from '../../sandbox/servers.js';

type Prerequisite<T> = { found: T; remedy?: undefined } | { found?: undefined; remedy: string };

const { servers, browser }: { servers: Prerequisite<Servers>; browser: Prerequisite<string> } = JSON.parse(
  process.env.SANDBOX_PREREQUISITES!,
);

function describeUnless(remedy: string | undefined, name: string, body: () => void) {
  if (!remedy) return describe(name, body);
  if (process.env.CI !== 'true') return describe.skip(name, body);
  test(name, () => {
    throw new Error(`CI may not skip tests. ${remedy}`);
  });
}

/** `describe` for tests on the real servers. Without them it is skipped, or fails under CI=true. */
export function describeWithServers(name: string, body: (servers: Servers) => void) {
  // Jest runs the body of a skipped block too, to list its tests.
  describeUnless(servers.remedy, name, () => body(servers.found ?? ({} as Servers)));
}

/** The same for tests that drive a browser; nest it in `describeWithServers` to have both. */
export function describeWithBrowser(name: string, body: (chromiumPath: string) => void) {
  describeUnless(browser.remedy, name, () => body(browser.found ?? ''));
}
