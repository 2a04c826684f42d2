import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterEach, beforeEach, describe, expect, jest, test } from '@jest/globals';
import { Redis } from 'ioredis';
import { startBot } from '../../sandbox/bot.js';
import { projectRoot } from '../../sandbox/paths.js';
import { answersOk, createTempFolder, freePort, type TempFolder } from '../../sandbox/processes.js';
import { startRedis } from '../../sandbox/redis.js';
import { findServers } from '../../sandbox/servers.js';
import { eventually, until } from '../../sandbox/wait.js';
import { describeWithServers } from '../support/servers.js';

const WEB_SERVER = `require('node:http').createServer((_, reply) => reply.end()).listen(process.env.PORT, '127.0.0.1')`;

let folder: TempFolder;
beforeEach(() => {
  folder = createTempFolder('test');
});
afterEach(async () => {
  jest.restoreAllMocks();
  await folder.remove();
});

function writeScript(name: string, source: string) {
  const file = join(folder.path, name);
  writeFileSync(file, source);
  chmodSync(file, 0o755);
  return file;
}

describe('a parent takes its servers and folders with it', () => {
  test.each(['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGKILL', 'process.exit()', 'throw new Error()'])('%s', async (ending) => {
    const port = await freePort();
    const source = `
      import * as sandbox from '${pathToFileURL(join(projectRoot, 'dist/sandbox/processes.js')).href}';
      const { path } = sandbox.createTempFolder('test');
      const options = { env: { PORT: '${port}' }, logFile: path + '/log' };
      sandbox.startProcess(process.execPath, ['-e', ${JSON.stringify(WEB_SERVER)}], options);
      process.stdin.on('data', (code) => eval(String(code)));
      process.stdout.write(path);`;
    const parent = spawn(process.execPath, [writeScript('parent.mjs', source)]);
    const [path] = await once(parent.stdout, 'data');
    await until(() => answersOk(`http://127.0.0.1:${port}`));

    if (ending.startsWith('SIG')) parent.kill(ending as NodeJS.Signals);
    else parent.stdin.write(ending);

    await eventually(() => expect(answersOk(`http://127.0.0.1:${port}`)).rejects.toBeDefined());
    await until(() => !existsSync(path));
  });
});

describe('finding the servers', () => {
  beforeEach(() => {
    jest.replaceProperty(process, 'env', { PATH: folder.path, XDG_CACHE_HOME: join(folder.path, 'cache') });
  });

  test('says what to install when there is no installer', async () => {
    await expect(findServers()).rejects.toMatchObject({
      name: 'MissingServers',
      message: expect.stringMatching(/needs etcd, kube-apiserver.*Install micromamba, mamba or conda/),
    });
  });

  test('takes a program from PATH, unless a version is asked for', async () => {
    const redis = writeScript('redis-server', '');
    expect(await findServers({ programs: ['redis-server'] })).toMatchObject({ 'redis-server': redis });
    await expect(findServers({ programs: ['redis-server'], kubernetesVersion: '1.29.4' })).rejects.toBeDefined();
  });

  test('does not pair a stray kubectl with cached servers', async () => {
    writeScript('kubectl', '');
    mkdirSync(join(folder.path, 'cache/unpend/servers-1.34.3/bin'), { recursive: true });
    writeScript('cache/unpend/servers-1.34.3/bin/kube-apiserver', '');
    const kubectl = writeScript('cache/unpend/servers-1.34.3/bin/kubectl', '');
    expect(await findServers({ programs: ['kubectl', 'kube-apiserver'] })).toMatchObject({ kubectl });
  });

  test('leaves nothing of a failed install', async () => {
    jest.spyOn(process.stderr, 'write').mockReturnValue(true);
    writeScript('micromamba', '#!/bin/sh\n/bin/mkdir -p "$4/bin"; exit 1');
    await expect(findServers()).rejects.toThrow('micromamba could not install them');
    expect(readdirSync(join(folder.path, 'cache/unpend'))).toEqual([]);
  });
});

describe('starting the bot', () => {
  const SLACK_API_URL = 'http://127.0.0.1:1/api/';

  test('is refused without a local Slack', async () => {
    await expect(startBot({}, { script: writeScript('bot.cjs', '') })).rejects.toThrow('loopback SLACK_API_URL');
  });

  test('passes on no inherited setting, and keeps the output after the exit', async () => {
    jest.replaceProperty(process, 'env', { ...process.env, SLACK_BOT_TOKEN: 'inherited' });
    const script = writeScript('bot.cjs', `console.log(process.argv[2], process.env.SLACK_BOT_TOKEN); ${WEB_SERVER}`);
    const bot = await startBot({ SLACK_API_URL }, { script });
    await bot.stop();
    expect(bot.output()).toBe('serve undefined\n');
  });

  test('fails with the end of the log', async () => {
    const script = writeScript('bot.cjs', `console.error('A setting is wrong'); process.exit(2)`);
    await expect(startBot({ SLACK_API_URL }, { script })).rejects.toThrow(/exited with 2\nA setting is wrong/);
  });
});

describeWithServers('the sandbox Redis', (servers) => {
  test('freezes, keeps its data through a crash, and can come back empty', async () => {
    const server = await startRedis(servers);
    const redis = new Redis(server.url).on('error', () => undefined);
    try {
      await redis.set('key', 'kept');
      server.freeze();
      const answer = redis.get('key');
      const silence = new Promise((resolve) => setTimeout(resolve, 200, 'silence'));
      expect(await Promise.race([answer, silence])).toBe('silence');
      server.thaw();
      expect(await answer).toBe('kept');

      await server.kill();
      await server.restart();
      expect(await redis.get('key')).toBe('kept');
      await server.restart({ empty: true });
      expect(await redis.get('key')).toBeNull();
    } finally {
      redis.disconnect();
      await server.stop();
    }
  });
});
