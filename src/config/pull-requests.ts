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

const secretFile = text('must be the full path of a file, such as /var/run/forge/token', /^\//);

const forge = strictSection({
  kind: z.enum(FORGE_KINDS, `must be one of ${FORGE_KINDS.join(', ')}`),
  url: address(/^https?:$/, 'https://github.com').refine(
    (url) => !/\/api\/v\d$|^https:\/\/api\.github\.com/.test(url),
    "must be the address of the forge's web pages, not of its API",
  ),
  tokenEnv: variable.optional(),
  tokenFile: secretFile.optional(),
  app: strictSection({
    id: word.pipe(z.string().regex(/^[\w.]+$/, "must be the App's id or client id")),
    privateKeyEnv: variable,
  }).optional(),
  repositories: listOf(repository).refine((names) => names.length > 0, 'must list a repository, such as acme/*'),
})
  .refine(({ kind, app }) => !app || kind === 'github', { path: ['app'], error: 'is only for GitHub. Use tokenEnv' })
  .refine(({ tokenEnv, tokenFile, app }) => tokenEnv ?? tokenFile ?? app, 'needs tokenEnv, or app for a GitHub App')
  .refine(({ tokenEnv, app }) => !(tokenEnv && app), 'takes tokenEnv or app, not both')
  .refine(
    ({ tokenEnv, tokenFile, app }) => !(tokenFile && (tokenEnv ?? app)),
    'takes tokenFile or another login, not both',
  );

const chartHost = z.preprocess(
  (host) => (typeof host === 'string' ? { url: host } : host),
  strictSection({
    url: address(/^(https?|oci):$/, 'https://charts.example.com or oci://registry.example.com/charts'),
    usernameEnv: variable.optional(),
    passwordEnv: variable.optional(),
    passwordFile: secretFile.optional(),
  })
    .refine(
      (host) => !host.usernameEnv === !(host.passwordEnv ?? host.passwordFile),
      'needs both usernameEnv and passwordEnv, or neither',
    )
    .refine((host) => !(host.passwordEnv && host.passwordFile), 'takes passwordEnv or passwordFile, not both'),
);

const BRANCH_PREFIX = /^(?=.{1,60}$)\w[\w-]*(\/\w[\w-]*)*\/?$/;

export const PULL_REQUESTS = optionalSection({
  forges: optionalList(forge),
  chartHosts: optionalList(chartHost),
  anyoneMayOpen: flag,
  branchPrefix: text('must be the beginning of a branch name, such as fix/unpend-', BRANCH_PREFIX).default('unpend/'),
  titlePrefix: text('must be a few words on one line, such as "fix(k8s):"', /^\P{Cc}{1,60}$/u).optional(),
  argoCdKubeconfig: z.string('must be the path of a kubeconfig').min(1, 'must be the path of a kubeconfig').optional(),
});

export type PullRequestSettings = z.infer<typeof PULL_REQUESTS>;

export const chartHostsOf = ({ chartHosts }: PullRequestSettings, env: NodeJS.ProcessEnv): ChartHost[] =>
  chartHosts.map(({ url, usernameEnv, passwordEnv, passwordFile }) => ({
    url,
    passwordFile,
    username: usernameEnv && env[usernameEnv]?.trim(),
    password: passwordEnv && env[passwordEnv]?.trim(),
  }));
