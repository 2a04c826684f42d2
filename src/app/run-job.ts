import { apply } from '../bot/approvals/apply.js';
import { verify } from '../bot/approvals/verify.js';
import type { Bot } from '../bot/bot.js';
import { showHome } from '../bot/fleet/home.js';
import { runClick } from '../bot/requests/click.js';
import { runCommand } from '../bot/requests/command.js';
import { runPaste } from '../bot/requests/paste.js';
import { scheduleRetry } from '../bot/threads/next-look.js';
import { refreshThread } from '../bot/threads/refresh.js';
import { phrase } from '../i18n/phrase.js';
import { Translator } from '../i18n/translator.js';
import type { Job, JobRunner, Outcome } from '../queue/job.js';
import type { Person } from '../queue/request.js';
import { lastingError, TooSoon } from '../slack/errors.js';
import { note, type Message } from '../slack/views/blocks.js';

const UNKNOWN_JOB_WAIT_MS = 10_000;

async function runJob(bot: Bot, job: Job): Promise<Outcome> {
  const replyPrivately = async (to: Person, answer: Message | undefined): Promise<void> =>
    answer && bot.slack.replyPrivately(to, answer);
  await bot.fleet.sync();
  switch (job.type) {
    case 'refresh':
      return refreshThread(bot, job.threadId, { priority: job.urgent ? 'urgent' : 'background', recheck: job.recheck });
    case 'apply':
      return apply(bot, job.offerId);
    case 'verify':
      return verify(bot, job.offerId);
    case 'command':
      return replyPrivately(job.from, await runCommand(bot, job));
    case 'click':
      return replyPrivately(job.from, await runClick(bot, job));
    case 'paste':
      return replyPrivately(job.from, await runPaste(bot, job));
    case 'home':
      return showHome(bot, job.from);
    default:
      // A later release has queued it, and will run it.
      return { laterMs: UNKNOWN_JOB_WAIT_MS };
  }
}

/** Someone who asked is never left without a word. */
async function apologise({ slack, rules }: Bot, job: Job): Promise<void> {
  if ('from' in job && job.type !== 'home')
    await slack.replyPrivately(
      job.from,
      note(new Translator({ language: slack.likelyLanguage(job.from.user) ?? rules.language }), phrase('reply.failed')),
    );
}

export const jobRunner = (bot: Bot): JobRunner => ({
  run: (job) =>
    runJob(bot, job).catch((error: unknown) => {
      if (error instanceof TooSoon) return { laterMs: error.waitMs };
      throw error;
    }),
  isLasting: (error) => Boolean(lastingError(error)),
  onGiveUp: (job) => (job.type === 'refresh' ? scheduleRetry(bot, job.threadId) : apologise(bot, job)),
});
