import { phrase } from '../diagnosis/phrase.js';
import { Voice } from '../report/voice.js';
import type { Person } from '../slack/requests.js';
import { note, type Message } from '../slack/views/blocks.js';
import { apply } from './apply.js';
import type { Bot } from './bot.js';
import { runClick } from './click.js';
import { runCommand } from './command.js';
import type { Job, Outcome } from './job.js';
import { runPaste } from './paste.js';
import { refreshThread } from './refresh.js';
import { verify } from './verify.js';

export async function runJob(bot: Bot, job: Job): Promise<Outcome> {
  const whisper = async (to: Person, answer: Message | undefined): Promise<void> =>
    answer && bot.slack.whisper(to, answer);
  switch (job.type) {
    case 'refresh':
      return refreshThread(bot, job.threadId, { haste: job.urgent ? 'urgent' : 'background', recheck: job.recheck });
    case 'apply':
      return apply(bot, job.offerId);
    case 'verify':
      return verify(bot, job.offerId);
    case 'command':
      return whisper(job.from, await runCommand(bot, job));
    case 'click':
      return whisper(job.from, await runClick(bot, job));
    case 'paste':
      return whisper(job.from, await runPaste(bot, job));
    default:
      throw new TypeError('The job is of no known type');
  }
}

/** Someone who asked is never left without a word. */
export async function apologise({ slack, rules }: Bot, job: Job): Promise<void> {
  if ('from' in job)
    await slack.whisper(
      job.from,
      note(new Voice({ language: slack.likelyLanguage(job.from.user) ?? rules.language }), phrase('reply.failed')),
    );
}
