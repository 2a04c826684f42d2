import { subjectKey, type Subject } from '../../cluster/model/workload.js';
import { hashOf } from '../../common/ids.js';
import { findStuck } from '../../diagnosis/stuck.js';
import { phrase } from '../../i18n/phrase.js';
import type { Click } from '../../queue/request.js';
import { asInButton, type ButtonOf } from '../../slack/buttons.js';
import { note, type Message } from '../../slack/views/blocks.js';
import { translatorFor, type Bot } from '../bot.js';
import { askFleet } from '../fleet/ask-fleet.js';
import { selectClusters, selectOwnCluster } from '../fleet/clusters.js';
import { showHistory } from '../overview/history.js';

export async function turnHistoryPage(bot: Bot, { from }: Click, button: ButtonOf<'history'>): Promise<Message> {
  const translator = await translatorFor(bot, from, button.language);
  const choice = await selectClusters(bot, from, button.cluster);
  return 'phrase' in choice
    ? note(translator, choice)
    : showHistory(bot, from, choice.clusters, translator.audience.language, button);
}

function subjectMeantBy({ live }: Bot, named: Subject): Subject {
  const subjects = Array.from(findStuck(live.cluster).values(), ({ subject }) => subject);
  return subjects.find((subject) => subjectKey(asInButton(subject)) === subjectKey(named)) ?? named;
}

/** Handles Explain, beside a workload in a list. */
export async function explainRow(
  bot: Bot,
  click: Click,
  { subject: named, language, cluster }: ButtonOf<'explain'>,
): Promise<Message | undefined> {
  const subject = subjectMeantBy(bot, named);
  const translator = await translatorFor(bot, click.from, language);
  if (cluster && cluster !== bot.rules.clusterName) return note(translator, phrase('fleet.forgotten', { cluster }));
  // The first release's buttons name no cluster, so every cluster is asked.
  const isForAny = !cluster && !click.cluster && bot.fleet.others.length > 0;
  const choice = await (isForAny ? selectClusters(bot, click.from, 'all') : selectOwnCluster(bot, click.from));
  if ('phrase' in choice) return note(translator, choice);
  const { user, channel, threadTs } = click.from;
  const isFirst = await bot.store.recentClicks.claim(hashOf([user, channel, threadTs, subjectKey(subject)]), click.id);
  return isFirst
    ? askFleet(bot, click, { verb: 'explain', target: subject.name, subject }, choice, translator)
    : undefined;
}
