import { z } from 'zod';
import { FORGE_KINDS } from '../gitops/forges/driver.js';
import type { ChartHost } from '../gitops/render/chart-hosts.js';
import { flag, listOf, optionalList, optionalSection, strictSection, text, word } from './fields.js';

/** Messages never repeat a value, since a token may have been written in place of its variable. */
const NOT_A_VARIABLE = 'must be the name of an environment variable, in capitals, such as FORGE_TOKEN';
export const variable = z.string(NOT_A_VARIABLE).regex(/^[A-Z_][A-Z\d_]*$/, NOT_A_VARIABLE);

export function plainAddress(schemes: RegExp, example: string): z.ZodType<string> {
  const expected = `must be an address such as ${example}, with no login or query in it`;
  const isPlain = (url: URL | null): boolean =>
    url !== null && schemes.test(url.protocol) && url.host !== '' && !url.username && !url.password;
  return z
    .string(expected)
    .trim()
    .refine((url) => isPlain(URL.parse(url)) && !/[?#*]/.test(url), expected);
}

const address = (schemes: RegExp, example: string): z.ZodType<string> =>
  plainAddress(schemes, example).transform((url) => new URL(url).href.replace(/\/+$/, ''));

const repository = text(
  'must be a name with its owner, such as acme/deploy or acme/*',
  /^(?!.*\.git$)(\*|[\w.*-]+(\/[\w.*-]+)+)$/,
);

const forge = strictSection({
  kind: z.enum(FORGE_KINDS, `must be one of ${FORGE_KINDS.join(', ')}`),
  url: address(/^https?:$/, 'https://github.com').refine(
    (url) => !/\/api\/v\d$|^https:\/\/api\.github\.com/.test(url),
    "must be the address of the forge's web pages, not of its API",
  ),
  tokenEnv: variable.optional(),
  app: strictSection({
    id: word.pipe(z.string().regex(/^[\w.]+$/, "must be the App's id or client id")),
    privateKeyEnv: variable,
  }).optional(),
  repositories: listOf(repository).refine((names) => names.length > 0, 'must list a repository, such as acme/*'),
})
  .refine(({ kind, app }) => !app || kind === 'github', { path: ['app'], error: 'is only for GitHub. Use tokenEnv' })
  .refine(({ tokenEnv, app }) => tokenEnv || app, 'needs tokenEnv, or app for a GitHub App')
  .refine(({ tokenEnv, app }) => !(tokenEnv && app), 'takes tokenEnv or app, not both');

const chartHost = z.preprocess(
  (host) => (typeof host === 'string' ? { url: host } : host),
  strictSection({
    url: address(/^(https?|oci):$/, 'https://charts.example.com or oci://registry.example.com/charts'),
    usernameEnv: variable.optional(),
    passwordEnv: variable.optional(),
  }).refine((host) => !host.usernameEnv === !host.passwordEnv, 'needs both usernameEnv and passwordEnv, or neither'),
);

export const PULL_REQUESTS = optionalSection({
  forges: optionalList(forge),
  chartHosts: optionalList(chartHost),
  anyoneMayOpen: flag,
  argoCdKubeconfig: z.string('must be the path of a kubeconfig').min(1, 'must be the path of a kubeconfig').optional(),
});

export type PullRequestSettings = z.infer<typeof PULL_REQUESTS>;

export const chartHostsOf = ({ chartHosts }: PullRequestSettings, env: NodeJS.ProcessEnv): ChartHost[] =>
  chartHosts.map(({ url, usernameEnv, passwordEnv }) => ({
    url,
    username: usernameEnv && env[usernameEnv]?.trim(),
    password: passwordEnv && env[passwordEnv]?.trim(),
  }));
