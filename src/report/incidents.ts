import { subjectKey } from '../cluster/model/workload.js';
import { groupBy, sortBy, unique } from '../common/collections.js';
import { phrase, type Phrase, type Value } from '../i18n/phrase.js';
import { duration, type Translator } from '../i18n/translator.js';
import type { Ending, PastAlert } from './past-alert.js';
import { plainPart, type Answer, type Block } from './answer.js';

const MOST = { listed: 12, ranked: 5 };

export const endingSentence = (ending: Ending): Phrase =>
  phrase(`ending.${ending.by}`, {
    node: 'node' in ending ? ending.node : '',
    users: 'users' in ending ? ending.users.map((slackId) => ({ slackId })) : [],
  });

/** With only the workloads that are in view, and only the alerts that have any. */
export const alertsIn = (alerts: readonly PastAlert[], isInView: (namespace: string) => boolean): PastAlert[] =>
  alerts
    .map((alert) => ({ ...alert, workloads: alert.workloads.filter(({ namespace }) => isInView(namespace)) }))
    .filter(({ workloads }) => workloads.length > 0);

const lengthOf = ({ since, resolvedAt }: PastAlert): number => resolvedAt - since;
const totalOf = (alerts: readonly PastAlert[]): number => alerts.reduce((sum, alert) => sum + lengthOf(alert), 0);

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
    .map((alert): Block => ({
      type: 'text',
      text: translator.say('incidents.row', {
        since: { time: alert.since },
        workloads: placed(alert.cluster, alert.workloads),
        causes: unique(alert.workloads.map(({ cause = 'unknown' }) => cause)).map((cause) => phrase(`cause.${cause}`)),
        duration: duration(lengthOf(alert)),
      }),
    }));
  const byCause = each.map(({ alert, cause }) => ({ key: cause, label: phrase(`cause.${cause}`), alert }));
  const byWorkload = each.map(({ alert, workload }) => ({
    key: `${alert.cluster} ${subjectKey(workload)}`,
    label: placed(alert.cluster, workload),
    alert,
  }));
  const parts = [
    ...plainPart('causes', translator.say('incidents.causes'), ranking(byCause)),
    ...plainPart('workloads', translator.say('incidents.workloads'), ranking(byWorkload)),
    ...plainPart('latest', translator.say('incidents.latest'), isSummary ? [] : latest),
  ];
  return {
    mark: 'plain',
    title: translator.say('incidents.title', { period: duration(periodMs) }),
    headline: translator.say(alerts.length > 0 ? 'incidents.total' : 'incidents.none', {
      count: alerts.length,
      duration: duration(totalOf(alerts)),
    }),
    parts: alerts.length > 0 ? parts : [],
  };
}
