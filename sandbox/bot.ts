import { join } from 'node:path';
import { projectRoot } from './paths.js';
import { answersOk, createTempFolder, freePort, LOOPBACK, startProcess, type TempFolder } from './processes.js';

export interface Bot {
  url: string;
  port: number;
  pid: number;
  /** Standard output and error so far; still there after the exit. */
  output(): string;
  /** The exit code, or null after a signal. */
  exited: Promise<number | null>;
  /** Sends SIGTERM and waits. */
  stop(): Promise<void>;
  /** Sends SIGKILL and waits. */
  kill(): Promise<void>;
}

export interface BotOptions {
  waitUntilReady?: boolean;
  /** Another copy of the command line, such as an installed package's. */
  script?: string;
}

/** Shared by the bots of this process, as a restarted bot finds its folder again. */
let state: TempFolder | undefined;

/** Runs the unmodified `unpend serve`. It inherits only PATH and HOME, so no real token or setting can reach it. */
export async function startBot(env: Record<string, string>, options: BotOptions = {}): Promise<Bot> {
  const { waitUntilReady = true, script = join(projectRoot, 'dist/src/cli/main.js') } = options;
  if (!isLoopback(env.SLACK_API_URL)) {
    throw new Error('The sandbox starts the bot only with a loopback SLACK_API_URL, so that it never reaches Slack.');
  }

  const port = env.PORT ? Number(env.PORT) : await freePort();
  const url = `http://${LOOPBACK}:${port}`;
  const folder = createTempFolder('bot');
  state ??= createTempFolder('state');
  const child = startProcess(process.execPath, [script, 'serve'], {
    name: 'The bot',
    logFile: join(folder.path, 'bot.log'),
    env: { PATH: process.env.PATH, HOME: process.env.HOME, XDG_STATE_HOME: state.path, PORT: String(port), ...env },
  });

  let lastOutput: string | undefined;
  const cleanUpAfterExit = async (): Promise<number | null> => {
    const code = await child.exited;
    lastOutput = child.output();
    await folder.remove();
    return code;
  };
  if (waitUntilReady) {
    await child
      .waitUntilReady(() => answersOk(`${url}/readyz`))
      .catch(async (failure: unknown) => {
        await cleanUpAfterExit();
        throw failure;
      });
  }

  const exited = cleanUpAfterExit();
  const end = async (signal: NodeJS.Signals): Promise<void> => {
    child.signal(signal);
    await exited;
  };
  return {
    url,
    port,
    pid: child.pid,
    exited,
    output: () => lastOutput ?? child.output(),
    stop: () => end('SIGTERM'),
    kill: () => end('SIGKILL'),
  };
}

function isLoopback(url = ''): boolean {
  return URL.canParse(url) && [LOOPBACK, 'localhost', '[::1]'].includes(new URL(url).hostname);
}
