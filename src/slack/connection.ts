import type { RequestListener } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { HTTPReceiver, SocketModeReceiver, type Logger, type Receiver } from '@slack/bolt';
import { clientOptions } from './api.js';

const HELLO_TIMEOUT_MS = 15_000;
const LONGEST_BACKOFF_MS = 10_000;

/** How Slack's requests reach the bot. */
export interface Connection {
  receiver: Receiver;
  /** Present in HTTP mode, for `/slack/events`. */
  requestListener?: RequestListener;
  start(): Promise<void>;
  stop(): Promise<void>;
  isUp(): boolean;
}

export function httpConnection(signingSecret: string, logger: Logger): Connection {
  const receiver = new HTTPReceiver({ signingSecret, logger });
  const nothing = (): Promise<void> => Promise.resolve();
  return { receiver, requestListener: receiver.requestListener, start: nothing, stop: nothing, isUp: () => true };
}

/** Reconnects for as long as it runs. Bolt's own reconnection ends for good, unnoticed, at the first refusal. */
export function socketConnection(appToken: string, apiUrl: string | undefined, logger: Logger): Connection {
  const receiver = new SocketModeReceiver({
    appToken,
    logger,
    autoReconnectEnabled: false,
    installerOptions: { clientOptions: clientOptions(apiUrl) },
  });
  const { client } = receiver;
  let state: 'starting' | 'up' | 'down' | 'stopped' = 'starting';

  const connect = async (): Promise<void> => {
    const noHello = sleep(HELLO_TIMEOUT_MS, undefined, { ref: false }).then(() =>
      Promise.reject(new Error('Slack did not greet the socket')),
    );
    await Promise.race([client.start(), noHello]);
    if (state !== 'stopped') state = 'up';
  };
  const reconnect = async (): Promise<void> => {
    for (let failures = 0; state === 'down'; failures++) {
      await sleep(Math.min(LONGEST_BACKOFF_MS, 100 * 2 ** failures));
      if (state === 'down') await connect().catch(() => logger.warn('The socket could not be reopened; trying again'));
    }
  };
  client.on('disconnected', () => {
    if (state !== 'up') return;
    state = 'down';
    void reconnect();
  });

  return {
    receiver,
    start: connect,
    async stop() {
      state = 'stopped';
      await Promise.race([client.disconnect(), sleep(1000)]);
    },
    isUp: () => state === 'up',
  };
}
