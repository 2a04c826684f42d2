import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, expect, test } from '@jest/globals';
import { until } from '../../sandbox/wait.js';
import { keepReloading } from '../../src/app/reload-settings.js';
import { readSettingsFile, rulesOf } from '../../src/config/load-rules.js';
import { readSettings } from '../../src/config/settings.js';
import { tempFile } from '../support/temp-files.js';

const LIMITED = 'channels: { C0TEAM: { namespaces: [shop] } }';

let stopping: AbortController;
afterEach(() => stopping.abort());

/** Returns a function that rewrites the file, and tells what the bot made of it. */
async function startWith(text: string) {
  const path = tempFile('reloaded.yaml', text);
  const settings = readSettings({ SLACK_BOT_TOKEN: 'xoxb-1', SLACK_APP_TOKEN: 'xapp-1', UNPEND_CONFIG: path });
  const file = await readSettingsFile(path);
  const [verdicts, reasons] = [[] as number[], [] as string[]];
  const bot: any = {
    rules: rulesOf(settings, file, 'lab'),
    log: { info() {}, error: ({ reason }: any) => reasons.push(reason) },
    metrics: { settingsValid: { set: (value: number) => verdicts.push(value) } },
  };
  stopping = new AbortController();
  void keepReloading(bot, settings, file, stopping.signal);
  return async (next?: string) => {
    verdicts.length = reasons.length = 0;
    if (next !== undefined) writeFileSync(path, next);
    await until(() => verdicts.length > 0);
    await sleep(0);
    return { valid: verdicts[0], limited: Object.keys(bot.rules.channels), reason: reasons[0] };
  };
}

const KEPT = { valid: 0, limited: ['C0TEAM'], reason: expect.stringMatching(/empty, or only comments.*\{\}/) };

test('a file that becomes empty keeps the last good settings, and {} drops them', async () => {
  const reload = await startWith(LIMITED);
  for (const empty of ['', `# ${LIMITED}\n`, '---\n']) expect(await reload(empty)).toEqual(KEPT);
  expect(await reload('{}')).toEqual({ valid: 1, limited: [] });
});

test('a file that is empty at start-up is valid until it has held settings', async () => {
  const reload = await startWith('# nothing yet\n');
  expect(await reload()).toEqual({ valid: 1, limited: [] });
  expect(await reload(LIMITED)).toEqual({ valid: 1, limited: ['C0TEAM'] });
  expect(await reload('')).toEqual(KEPT);
});
