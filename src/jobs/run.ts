import { phrase } from '../diagnosis/phrase.js';
import { Voice } from '../report/voice.js';
import { note } from '../slack/views/blocks.js';
import { apply } from './apply.js';
import type { Bot } from './bot.js';
import { runClick } from './click.js';
import { runCommand } from './command.js';
import type { Job, Outcome } from './job.js';
import { refreshThread } from './refresh.js';
import { verify } from './verify.js';

export async function runJob(bot: Bot, job: Job): Promise<Outcome> {
  switch (job.type) {
    case 'refresh':
      return refreshThread(bot, job.threadId, { haste: job.urgent ? 'urgent' : 'background', recheck: job.recheck });
    case 'apply':
      return apply(bot, job.offerId);
    case 'verify':
      return verify(bot, job.offerId);
    case 'command':
    case 'click': {
      const answer = job.type === 'command' ? await runCommand(bot, job) : await runClick(bot, job);
      return answer && bot.slack.whisper(job.from, answer);
    }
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
