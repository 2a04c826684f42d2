import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { dirname, delimiter } from 'node:path';
import { expect, test } from '@jest/globals';
import { startBot } from '../../sandbox/bot.js';
import { createTempFolder, freePort } from '../../sandbox/processes.js';
import { Lab } from '../support/lab.js';
import { describeWithServers } from '../support/servers.js';

describeWithServers('start-up', (servers) => {
  const lab = new Lab(servers);

  test('a wrong setting ends it with one line that names the setting', async () => {
    const running = await lab.start();
    // The port is held, since a free one could go to another test's Redis before the bot tries it.
    const notRedis = createServer((socket) => socket.destroy()).listen(await freePort(), '127.0.0.1');
    lab.onCleanUp(async () => notRedis.close());
    await once(notRedis, 'listening');
    const mistakes = {
      SLACK_BOT_TOKEN: 'xoxb-not-the-right-one',
      SLACK_APP_TOKEN: 'xapp-not-the-right-one',
      REDIS_URL: `redis://:not-the-right-one@127.0.0.1:${(notRedis.address() as AddressInfo).port}`,
      KUBECONFIG: lab.cluster.kubeconfigFor({ token: 'not-the-right-one' }),
      UNPEND_CONFIG: '/nonexistent.yaml',
      PORT: String(running.port),
    };
    await Promise.all(
      Object.entries(mistakes).map(async ([name, value]) => {
        const bot = await startBot({ ...lab.env, [name]: value }, { waitUntilReady: false });
        lab.onCleanUp(() => bot.kill());
        expect(await bot.exited).toBe(1);
        expect(bot.output().replace(/^\{.*\n/gm, '')).toMatch(new RegExp(`^unpend: .*${name}.*\n$`));
        expect(bot.output()).not.toContain('not-the-right-one');
      }),
    );
    lab.expectRejections();
  });

  test("without REDIS_URL the bot's own Redis keeps a posted button across a restart", async () => {
    const state = createTempFolder('state');
    lab.onCleanUp(() => state.remove());
    await lab.given('cordoned', 3);
    const PATH = [dirname(servers['redis-server']), process.env.PATH].join(delimiter);
    const first = await lab.start({ REDIS_URL: '', XDG_STATE_HOME: state.path, PATH });
    const thread = await lab.ask('api');
    await first.stop();
    expect(await first.exited).toBe(0);

    const second = await lab.addBot();
    await thread.click('approve');
    await thread.says('All 3 pods were scheduled');
    await second.stop();
  });
});
