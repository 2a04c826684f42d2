import { reasonOf } from '../../common/errors.js';
import { anyPattern } from '../../common/patterns.js';
import { approversIn, readSettingsFile } from '../../config/load-rules.js';
import type { Runbook } from '../../config/runbooks.js';
import { redact, secretsIn } from '../../config/secrets.js';
import type { SettingsFile } from '../../config/settings-file.js';
import { readSettings, type Settings } from '../../config/settings.js';
import { printable } from '../../i18n/text.js';
import { useProxy } from '../../slack/client.js';
import { Terminal } from '../terminal.js';
import { failure, ok, warning, type Check } from './check.js';
import { checkFleet } from './fleet.js';
import { checkForges } from './forges.js';
import { checkKubernetes } from './kubernetes.js';
import { checkRedis } from './redis.js';
import { checkSlack } from './slack.js';

const REMEDY = "Add the namespace to the channel's `namespaces` in the settings file, or route it elsewhere.";

/** An alert is never sent to a channel that may not see its namespace, so such a route does nothing. */
function checkRoutes({ routes, channels }: SettingsFile): Check[] {
  return routes.flatMap(({ channel, namespaces }, at): Check[] => {
    const visible = channels[channel]?.namespaces;
    if (!visible || !namespaces) return [];
    const unseen = namespaces.filter((name) => !anyPattern(visible)(name));
    if (unseen.length === 0) return [];
    const overlaps = unseen.every((pattern) => visible.some(anyPattern([pattern])));
    const route = `routes[${at}] sends ${unseen.join(', ')} to ${channel}`;
    return [
      overlaps
        ? warning(`${route}, which may see only part of that`, REMEDY)
        : failure(`${route}, which may not see that`, REMEDY),
    ];
  });
}

/** The address is not tried, since any call may add nodes. */
const checkRunbooks = (runbooks: readonly Runbook[], env: NodeJS.ProcessEnv): Check[] =>
  runbooks.map(({ name, secretEnv }) =>
    env[secretEnv]?.trim()
      ? ok(`runbook ${name} has its secret`)
      : failure(
          `runbook ${name}: ${secretEnv} is not set`,
          'Set it to the secret that the runbook checks requests with.',
        ),
  );

const MARKS = { ok: ['green', '✓'], warning: ['yellow', '!'], failure: ['red', '✗'] } as const;

async function readAll(env: NodeJS.ProcessEnv): Promise<{ settings: Settings; file: SettingsFile }> {
  useProxy(env);
  return { settings: readSettings(env), file: await readSettingsFile(env['UNPEND_CONFIG']) };
}

async function checkAll(env: NodeJS.ProcessEnv, postIn: string | undefined): Promise<Record<string, Check[]>> {
  const read = await readAll(env).catch((error: unknown) =>
    failure(reasonOf(error), 'Correct it and run this again, to have Slack checked too.'),
  );
  if ('state' in read)
    return {
      Settings: [read],
      Kubernetes: (await checkKubernetes(env, undefined)).checks,
      Redis: (await checkRedis(env, undefined)).checks,
    };

  const { settings, file } = read;
  const mayWrite = approversIn(settings, file).length > 0;
  const [{ checks: slack, app, posts = [] }, { checks: kubernetes, cluster }] = await Promise.all([
    checkSlack(settings, file, postIn),
    checkKubernetes(env, mayWrite ? file.fixes : undefined),
  ]);
  const claimant =
    app && cluster
      ? {
          clusterName: settings.UNPEND_CLUSTER_NAME ?? cluster.context,
          owner: { app, cluster: cluster.id },
          replaces: settings.UNPEND_REPLACES,
        }
      : undefined;
  const { checks: redis, others } = await checkRedis(env, claimant);
  return {
    Settings: [ok('valid'), ...checkRoutes(file), ...checkRunbooks(file.runbooks, env)],
    Slack: slack,
    'Posted, edited and deleted': posts,
    Kubernetes: kubernetes,
    Redis: redis,
    Fleet: checkFleet(settings, mayWrite, others),
    'Pull requests': await checkForges(file.pullRequests, env),
  };
}

/** Checks everything that `serve` will need, and leaves nothing behind. */
export async function doctor(env: NodeJS.ProcessEnv, postIn?: string): Promise<{ report: string; isHealthy: boolean }> {
  const terminal = new Terminal();
  const parts = Object.entries(await checkAll(env, postIn)).filter(([, checks]) => checks.length > 0);
  const line = ({ state, finding, remedy }: Check): string =>
    `  ${terminal.style(MARKS[state][0], MARKS[state][1])} ${printable(redact(finding, secretsIn(env)))}${remedy ? `\n    ${printable(remedy)}` : ''}`;
  return {
    report: parts
      .map(([title, checks]) => [terminal.style('bold', title), ...checks.map(line)].join('\n'))
      .join('\n\n'),
    isHealthy: parts.every(([, checks]) => checks.every(({ state }) => state !== 'failure')),
  };
}
