import { setTimeout as sleep } from 'node:timers/promises';
import { textOf, type LocalSlack } from '../sandbox/slack/index.js';
import { until } from '../sandbox/wait.js';

const QUESTIONS = 21;
const ANSWERS_TIMEOUT_MS = 90_000;
const COMMAND_INTERVAL_MS = 200;

const percentile = (values: number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1]!;

/** From sending the command to Slack's receiving the first message. Endless if the answers outlast the time-out. */
export async function medianAnswerMs(slack: LocalSlack, target: string, expected: string): Promise<number> {
  const giveUpAt = Date.now() + ANSWERS_TIMEOUT_MS;
  const inTime = <T>(find: () => T): Promise<T | undefined> =>
    until(find, { timeoutMs: giveUpAt - Date.now() }).catch(() => undefined);
  const times = [];
  for (let at = 0; at < QUESTIONS; at++) {
    const [posted, askedAt] = [slack.messages().length, Date.now()];
    // Each from another person, who may ask only so often.
    const user = `U${posted}`;
    slack.directory.setUser(user);
    // A late acknowledgement is measured elsewhere, and the answer still comes.
    await slack.command(target, { user }).catch(() => {});
    const head = await inTime(() => slack.messages()[posted]);
    const detail = head && (await inTime(() => slack.replies(head)[0]));
    if (!head || !detail) return Infinity;
    if (!textOf(detail).includes(expected)) throw new Error(`The answer about ${target} lacks "${expected}".`);
    times.push(slack.calls.find(({ result }) => result.ts === head.ts)!.time - askedAt);
  }
  return percentile(times, 0.5);
}

/**
 * Five questions a second, each from another person, whether or not the last has been acknowledged.
 * One that Slack gives up on counts as endless.
 */
export async function ackP99Ms(
  slack: LocalSlack,
  target: (at: number) => string,
  during: Promise<unknown>,
): Promise<number> {
  const acks: Promise<number>[] = [];
  const ended = during.then(() => true);
  do {
    const user = `U${acks.length}`;
    slack.directory.setUser(user);
    acks.push(
      slack.command(target(acks.length), { user }).then(
        ({ ackMs }) => ackMs,
        () => Infinity,
      ),
    );
  } while (!(await Promise.race([ended, sleep(COMMAND_INTERVAL_MS, false)])));
  return percentile(await Promise.all(acks), 0.99);
}
