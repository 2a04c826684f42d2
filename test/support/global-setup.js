// Jest loads this file without its module mapping, so it takes the sandbox from the build that `npm test` makes first.
import { findChromium } from '../../dist/sandbox/browser.js';
import { findServers, MissingServers } from '../../dist/sandbox/servers.js';
import { bundleCommandLine } from '../../dist/sandbox/test-bot/bundle.js';
import { writeStubs } from './shared-libraries.js';

/** Finds or installs the servers once, before the workers start, and leaves the result for servers.ts. */
export default async function globalSetup() {
  writeStubs();
  if (process.env.WITHOUT_SERVERS === 'true') {
    const leftOut = { remedy: 'Run `npm test` in place of `npm run test:quick`.' };
    process.env.SANDBOX_PREREQUISITES = JSON.stringify({ servers: leftOut, browser: leftOut });
    return;
  }
  // The workers already fill the cores, so a server's further threads would only spin in search of work.
  process.env.GOMAXPROCS ??= '1';
  await bundleCommandLine();
  const servers = await findServers().then(
    (found) => ({ found }),
    (failure) => {
      if (failure instanceof MissingServers) return { remedy: failure.message };
      throw failure;
    },
  );
  const chromium = findChromium();
  const browser = chromium
    ? { found: chromium }
    : { remedy: 'The browser tests need Chromium. Install it, or set CHROMIUM_PATH to its executable.' };

  for (const { remedy } of [servers, browser]) {
    if (remedy) process.stderr.write(`\nSome tests cannot run. ${remedy}\n`);
  }
  process.env.SANDBOX_PREREQUISITES = JSON.stringify({ servers, browser });
}
