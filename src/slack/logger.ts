import { LogLevel, type Logger as BoltLogger } from '@slack/bolt';
import type { Logger } from 'pino';

/** Passes on Bolt's warnings, and only their first argument: the rest, like its debug output, holds whole payloads. */
export function boltLogger(log?: Logger): BoltLogger {
  const forward = (first: unknown): void =>
    log?.warn({ reason: first instanceof Error ? first.message : String(first) }, 'Slack client');
  const ignore = (): void => {};
  return {
    debug: ignore,
    info: ignore,
    warn: forward,
    error: forward,
    setLevel: ignore,
    setName: ignore,
    getLevel: () => LogLevel.WARN,
  };
}
