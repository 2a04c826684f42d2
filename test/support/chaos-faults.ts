import { setTimeout as sleep } from 'node:timers/promises';
import { answerGone, isWrite, isPodWatch } from '../../sandbox/cluster/api-proxy.js';
import { fail, type ForgeProxy, hangUp, loseAnswer, rateLimit } from '../../sandbox/gitops/forge-proxy.js';
import type { Fault } from '../../sandbox/slack/index.js';
import { eventually, until } from '../../sandbox/wait.js';
import type { ChaosCase } from './chaos-case.js';
import type { Lab } from './lab.js';
import type { Random } from './random.js';

const SLACK_FAULTS: Fault[] = [{ status: 429, retryAfter: 1 }, { status: 500 }, { hang: true }, { loseAnswer: true }];

interface Targets {
  lab: Lab;
  /** Has a bot only when `lab`'s are an agent. */
  receiverLab: Lab;
  proxy: Awaited<ReturnType<Lab['proxy']>>;
  forge: ForgeProxy;
  /** Grows as the run goes on. */
  cases: readonly ChaosCase[];
}

/** What can go wrong, by name. */
export function faultsFor({ lab, receiverLab, proxy, forge, cases }: Targets, r: Random) {
  const alive = [lab, receiverLab].flatMap((home) => home.bots.map((bot) => ({ bot, home })));
  const replace = async (how: 'kill' | 'stop') => {
    const victim = r.pick(alive);
    await victim.bot[how]();
    victim.bot = await eventually(() => victim.home.addBot());
  };
  const briefly = async (fail: () => unknown, recover: () => unknown) => {
    await fail();
    await sleep(r.int(200, 4000));
    await recover();
  };
  const deleteOne = async (which: 'head' | 'detail') => {
    const withAlert = () => cases.filter((one) => one.alerts()[0]?.detail);
    const hasOne = async () => {
      // The only alert so far may be one that was deleted before.
      if (withAlert().length === 0) await Promise.all(cases.map((one) => one.skipToNextCheck()));
      return withAlert().length > 0;
    };
    await until(hasOne, { timeoutMs: 120_000, intervalMs: 1000, what: 'an alert to delete' });
    // One of the latest, which are still being decided.
    r.pick(withAlert().slice(-4)).delete(which);
  };
  return {
    sigkill: () => replace('kill'),
    sigterm: () => replace('stop'),
    redisCrash: () =>
      briefly(
        () => lab.redis.kill(),
        () => lab.redis.restart(),
      ),
    redisFreeze: () =>
      briefly(
        () => lab.redis.freeze(),
        () => lab.redis.thaw(),
      ),
    slackPost: () => lab.slack.fail('chat.postMessage', r.pick(SLACK_FAULTS)),
    slackEdit: () => lab.slack.fail('chat.update', r.pick(SLACK_FAULTS)),
    socketDrop: () => (lab.slack.fail('apps.connections.open', { status: 500 }), lab.slack.dropSockets()),
    apiOutage: () =>
      briefly(
        () => (
          (proxy.handle = async ({ response }) => response.writeHead(r.pick([429, 503])).end()),
          proxy.cutWatches()
        ),
        () => proxy.heal(),
      ),
    apiGone: () => (proxy.next(isPodWatch, answerGone), proxy.cutWatches()),
    writeAnswerLost: () => proxy.next(isWrite, ({ send, response }) => send().then(() => response.destroy())),
    forgeOutage: () =>
      briefly(
        () => forge.always(/./, r.pick([fail(503), rateLimit(1), hangUp])),
        () => forge.heal(),
      ),
    forgeAnswerLost: () => forge.next(r.pick([/^POST .*\/pulls$/, /^(POST|PUT) /]), loseAnswer),
    alertDeleted: () => deleteOne('head'),
    replyDeleted: () => deleteOne('detail'),
  };
}
