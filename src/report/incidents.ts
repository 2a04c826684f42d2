import { subjectKey } from '../cluster/model/workload.js';
import { groupBy, sortBy, sumBy, unique } from '../common/collections.js';
import { phrase, type Phrase, type Value } from '../i18n/phrase.js';
import { joinText, type Text } from '../i18n/text.js';
import { duration, type Translator } from '../i18n/translator.js';
import { isMixed, lengthOf, type Ending, type PastAlert } from './past-alert.js';
import { moreBlocks, plainPart, type Answer, type Block, type AnswerTable } from './answer.js';

const MOST = { listed: 12, ranked: 5, named: 2 };

export const endingSentence = (ending: Ending): Phrase =>
  phrase(`ending.${isMixed(ending) ? 'mixed' : ending.by}`, {
    node: 'node' in ending ? ending.node : '',
    users: 'users' in ending ? ending.users.map((slackId) => ({ slackId })) : [],
  });

/** With only the workloads that are in view, and only the alerts that have any. */
export const alertsIn = (alerts: readonly PastAlert[], isInView: (namespace: string) => boolean): PastAlert[] =>
  alerts
    .map((alert) => ({ ...alert, workloads: alert.workloads.filter(({ namespace }) => isInView(namespace)) }))
    .filter(({ workloads }) => workloads.length > 0);

const totalOf = (alerts: readonly PastAlert[]): number => sumBy(alerts, lengthOf);

/** An earlier release kept only the kind of ending, and not who approved a fix. */
function endedBy({ ending, endedBy: by }: PastAlert): Phrase {
  if (isMixed(ending)) return phrase('incidents.ended.mixed');
  if (ending?.by === 'fix')
    return phrase('incidents.ended.fix', { users: ending.users.map((slackId) => ({ slackId })) });
  return phrase(`incidents.ended.${by === 'fix' ? 'some-fix' : (by ?? 'unknown')}`);
}

/** The facts in each of a row's two cells, since a phone has no room for a third. Together they are the alert's line. */
function factsOf(alert: PastAlert, workloads: Value, translator: Translator): Text[][] {
  const causes = unique(alert.workloads.map(({ cause = 'unknown' }) => cause)).map((cause) => phrase(`cause.${cause}`));
  const [lasted, count] = [duration(lengthOf(alert)), alert.spells?.length ?? 1];
  const length = count > 1 ? phrase('incidents.spells', { duration: lasted, count }) : lasted;
  const link = alert.url ? [[{ words: translator.plain('incidents.thread'), url: alert.url }]] : [];
  return [
    [translator.show(workloads), translator.show(causes), [{ time: alert.since }]],
    [translator.show(length), translator.show(alert.isBack ? phrase('incidents.is-back') : endedBy(alert)), ...link],
  ];
}

/** What cost the most time, then the latest alerts. `periodMs` is how far back they go. */
export function incidentsPage(
  alerts: readonly PastAlert[],
  periodMs: number,
  translator: Translator,
  isSummary = false,
): Answer {
  const isFleet = unique(alerts.map(({ cluster }) => cluster)).length > 1;
  const placed = (cluster: string, what: Value): Value =>
    isFleet ? phrase('incidents.in-cluster', { what, cluster }) : what;
  const ranking = (shares: { key: string; label: Value; alert: PastAlert }[]): Block[] => {
    const groups = Array.from(groupBy(shares, ({ key }) => key).values(), (alike) => ({
      label: alike[0].label,
      own: unique(alike.map(({ alert }) => alert)),
    }));
    const rows = sortBy(groups, ({ own }) => [-totalOf(own)])
      .slice(0, MOST.ranked)
      .map(({ label, own }) => ({
        label: translator.show(label),
        text: translator.say('incidents.cost', { duration: duration(totalOf(own)), count: own.length }),
      }));
    return [{ type: 'rows', rows }];
  };
  const each = alerts.flatMap((alert) =>
    alert.workloads.map((workload) => ({ alert, workload, cause: workload.cause ?? 'unknown' })),
  );
  const latest = sortBy(alerts, ({ resolvedAt }) => [-resolvedAt])
    .slice(0, MOST.listed)
    .map((alert) =>
      factsOf(alert, placed(alert.cluster, { spans: translator.list(alert.workloads, MOST.named) }), translator),
    );
  const lines: Block[] = [
    ...latest.map((facts): Block => ({ type: 'text', text: joinText(facts.flat(), ' · '), isInTable: true })),
    ...moreBlocks('incidents.more', alerts.length - latest.length, translator),
  ];
  const table: AnswerTable = {
    partId: 'latest',
    title: translator.say('incidents.latest'),
    head: [translator.say('incidents.table.alert'), translator.say('incidents.table.outcome')],
    rows: latest.map((facts) => facts.map((cell) => joinText(cell, '\n'))),
  };
  const byCause = each.map(({ alert, cause }) => ({ key: cause, label: phrase(`cause.${cause}`), alert }));
  const byWorkload = each.map(({ alert, workload }) => ({
    key: `${alert.cluster} ${subjectKey(workload)}`,
    label: placed(alert.cluster, workload),
    alert,
  }));
  const parts = [
    ...plainPart('causes', translator.say('incidents.causes'), ranking(byCause)),
    ...plainPart('workloads', translator.say('incidents.workloads'), ranking(byWorkload)),
    ...plainPart('latest', table.title, isSummary ? [] : lines),
  ];
  return {
    mark: 'plain',
    title: translator.say('incidents.title', { period: duration(periodMs) }),
    headline: translator.say(alerts.length > 0 ? 'incidents.total' : 'incidents.none', {
      count: alerts.length,
      duration: duration(totalOf(alerts)),
    }),
    parts: alerts.length > 0 ? parts : [],
    table: alerts.length > 0 && !isSummary ? table : undefined,
  };
}
