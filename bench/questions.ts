import { setTimeout as sleep } from 'node:timers/promises';
import { CHANNELS, type LocalSlack } from '../sandbox/slack/index.js';
import { until } from '../sandbox/wait.js';

const QUESTIONS = 21;
const ANSWER_TIMEOUT_MS = 60_000;
const COMMAND_INTERVAL_MS = 200;

export const percentile = (values: number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1]!;

export const median = (values: number[]): number => percentile(values, 0.5);

let askers = 0;

/** Each comes from another person, who may ask only so often. One that Slack gives up on counts as endless. */
function acknowledgementMs(slack: LocalSlack, text: string): Promise<number> {
  const user = `U${++askers}`;
  slack.directory.setUser(user);
  return slack.command(text, { user }).then(
    ({ ackMs }) => ackMs,
    () => Infinity,
  );
}

/** From sending the command to Slack's receiving the first message, and the reply. A private answer is both. */
export interface Timing {
  ackMs: number;
  firstMs: number;
  lastMs: number;
}

/** A forecast may need no reply, and its one message then has the buttons. */
const isLast = ({ method, arguments: sent }: LocalSlack['calls'][number]): boolean =>
  method === 'response_url' || Boolean(sent['thread_ts']) || JSON.stringify(sent).includes('language_');

/** It fails on an answer that lacks `expected`, so that nothing can be quick by giving up. */
export async function askOften(slack: LocalSlack, text: string, expected: string, times: number): Promise<Timing[]> {
  const timings = [];
  while (timings.length < times) {
    const [callsBefore, askedAt] = [slack.calls.length, Date.now()];
    const ackMs = await acknowledgementMs(slack, text);
    const posts = (): LocalSlack['calls'] =>
      slack.calls
        .slice(callsBefore)
        .filter(({ method, arguments: { channel } }) =>
          method === 'chat.postMessage' ? channel === CHANNELS.ops : method === 'response_url',
        );
    const last = await until(() => posts().find(isLast), { timeoutMs: ANSWER_TIMEOUT_MS });
    const said = JSON.stringify(posts().map((call) => call.arguments));
    if (!said.includes(expected)) throw new Error(`The answer to "${text}" lacks "${expected}": ${said}`);
    timings.push({ ackMs, firstMs: posts()[0]!.time - askedAt, lastMs: last.time - askedAt });
  }
  return timings;
}

export const medianAnswerMs = async (slack: LocalSlack, target: string, expected: string): Promise<number> =>
  median((await askOften(slack, target, expected, QUESTIONS)).map(({ firstMs }) => firstMs));

/** Five questions a second, whether or not the last has been acknowledged. */
export async function ackP99Ms(
  slack: LocalSlack,
  target: (at: number) => string,
  during: Promise<unknown>,
): Promise<number> {
  const acks: Promise<number>[] = [];
  const ended = during.then(() => true);
  do acks.push(acknowledgementMs(slack, target(acks.length)));
  while (!(await Promise.race([ended, sleep(COMMAND_INTERVAL_MS, false)])));
  return percentile(await Promise.all(acks), 0.99);
}
