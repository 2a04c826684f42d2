import { stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Bot } from '../bot/bot.js';
import { readSettingsFile, rulesOf } from '../config/load-rules.js';
import { parseSettingsFile, type SettingsFile } from '../config/settings-file.js';
import type { Settings } from '../config/settings.js';

/** Polled, because Kubernetes and editors replace the file, which ends a watch. */
const INTERVAL_MS = 1000;

/** Changes whenever the file does. Nothing for a pipe, which could not be read again. */
const stampOf = (path: string): Promise<string | undefined> =>
  stat(path).then(
    (file) => (file.isFile() ? [file.ino, file.size, file.ctimeMs].join() : undefined),
    () => 'missing',
  );

/** Gives the bot the settings file's rules whenever it changes, until the signal aborts. `inUse` is what it has now. */
export async function keepReloading(
  bot: Bot,
  settings: Settings,
  inUse: SettingsFile,
  signal: AbortSignal,
  onReload?: (file: SettingsFile) => void,
): Promise<void> {
  const { UNPEND_CONFIG: path } = settings;
  const { log, metrics } = bot;
  metrics.settingsValid.set(1);
  if (!path || path === '-') return;
  let seen: string | undefined;
  let loaded: string | undefined;
  // An empty file would lift every limit, and is as a rule an accident. It is harmless until there have been settings.
  let mayBeEmpty = isDeepStrictEqual(inUse, parseSettingsFile(''));
  while (await sleep(INTERVAL_MS, true, { signal }).catch(() => false)) {
    const before: string | undefined = seen;
    seen = await stampOf(path);
    // Half of a file that is being written may be valid, and lack a limit.
    if (seen !== before || seen === loaded) continue;
    loaded = seen;
    try {
      const file = await readSettingsFile(path, { mayBeEmpty });
      if ((await stampOf(path)) !== seen) continue;
      metrics.settingsValid.set(1);
      if (isDeepStrictEqual(file, inUse)) continue;
      onReload?.(file);
      bot.rules = rulesOf(settings, file, bot.rules.clusterName);
      inUse = file;
      mayBeEmpty = false;
      log.info('The settings file was reloaded');
    } catch (error) {
      metrics.settingsValid.set(0);
      log.error({ reason: (error as Error).message }, 'The settings file is wrong, so the last good one stays');
    }
  }
}
