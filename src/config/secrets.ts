import type { SettingsFile } from './settings-file.js';

type NamesSecrets = Pick<SettingsFile, 'pullRequests' | 'runbooks'>;

const passwordIn = (url = ''): string | undefined => /^(?:[\w+]+:\/\/)?[^:/]*:(.*)@/.exec(url)?.[1];

/** A key is taken line by line, since a log has its line ends escaped. */
const namedBy = ({ pullRequests: { forges, chartHosts }, runbooks }: NamesSecrets, env: NodeJS.ProcessEnv): string[] =>
  [
    ...forges.map(({ tokenEnv, app }) => tokenEnv ?? app?.privateKeyEnv),
    ...chartHosts.map(({ passwordEnv }) => passwordEnv),
    ...runbooks.map(({ secretEnv }) => secretEnv),
  ]
    .flatMap((name) => (name && env[name]) || [])
    .flatMap((secret) => secret.split(/\n|\\n/));

/** What must never reach a log or the terminal. */
export const secretsIn = (env: NodeJS.ProcessEnv, file?: NamesSecrets): string[] =>
  [
    env['SLACK_BOT_TOKEN'],
    env['SLACK_APP_TOKEN'],
    env['SLACK_SIGNING_SECRET'],
    ...['REDIS_URL', 'HTTPS_PROXY', 'HTTP_PROXY', 'https_proxy', 'http_proxy'].map((name) => passwordIn(env[name])),
    env['UNPEND_SIGNING_KEY'],
    env['UNPEND_SEAL_KEY'],
    env['REDIS_SENTINEL_PASSWORD'],
    env['REDIS_PASSWORD'],
    ...(file ? namedBy(file, env) : []),
  ]
    .map((secret) => secret?.trim() ?? '')
    .filter((secret) => secret.length >= 8);

export const redact = (text: string, secrets: readonly string[]): string =>
  secrets.reduce((clean, secret) => clean.replaceAll(secret, '[redacted]'), text);
