import { reasonOf } from '../../common/errors.js';
import { readSettingsFile } from '../../config/load-rules.js';
import { kubeTargetOf, readSettings, redact, secretsIn } from '../../config/settings.js';
import { printable, Terminal } from '../terminal.js';
import { failure, ok, type Check } from './check.js';
import { checkKubernetes } from './kubernetes.js';
import { checkRedis } from './redis.js';
import { approversIn, checkSlack } from './slack.js';

const MARKS = { ok: ['green', '✓'], warning: ['yellow', '!'], failure: ['red', '✗'] } as const;

async function checkAll(env: NodeJS.ProcessEnv): Promise<Record<string, Check[]>> {
  const read = async (): Promise<Parameters<typeof checkSlack>> => [
    readSettings(env),
    await readSettingsFile(env['UNPEND_CONFIG']),
  ];
  const settings = await read().catch((error: unknown) =>
    failure(reasonOf(error), 'Correct it and run this again, to have Slack checked too.'),
  );
  const isValid = Array.isArray(settings);
  const [slack, kubernetes, redis] = await Promise.all([
    isValid ? checkSlack(...settings) : [],
    checkKubernetes(kubeTargetOf(env), isValid && approversIn(...settings).length > 0 ? settings[1].fixes : undefined),
    checkRedis(env),
  ]);
  return { Settings: [isValid ? ok('valid') : settings], Slack: slack, Kubernetes: kubernetes, Redis: redis };
}

/** Checks everything that `serve` will need, and changes nothing. */
export async function doctor(
  env: NodeJS.ProcessEnv,
  hasColour: boolean,
): Promise<{ report: string; isHealthy: boolean }> {
  const terminal = new Terminal(hasColour);
  const parts = Object.entries(await checkAll(env)).filter(([, checks]) => checks.length > 0);
  const line = ({ state, finding, remedy }: Check): string =>
    `  ${terminal.style(MARKS[state][0], MARKS[state][1])} ${printable(redact(finding, secretsIn(env)))}${remedy ? `\n    ${remedy}` : ''}`;
  return {
    report: parts
      .map(([title, checks]) => [terminal.style('bold', title), ...checks.map(line)].join('\n'))
      .join('\n\n'),
    isHealthy: parts.every(([, checks]) => checks.every(({ state }) => state !== 'failure')),
  };
}
