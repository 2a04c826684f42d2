import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { KubeConfig, type User } from '@kubernetes/client-node';
import { load } from 'js-yaml';
import { uniqueBy } from '../../common/collections.js';
import { proxiesIn, type Proxies } from '../../common/proxies.js';
import { yamlMistake } from '../../common/yaml.js';
import type { ExecConfig } from './exec-plugin.js';
import { proxyFor } from './proxy.js';

export interface KubeTarget {
  /** One path, or several joined as in PATH. */
  kubeconfig?: string;
  context?: string;
  inCluster?: boolean;
  proxies?: Proxies;
}

export const kubeTargetOf = (env: NodeJS.ProcessEnv): KubeTarget => ({
  kubeconfig: env['KUBECONFIG'] || undefined,
  inCluster: Boolean(env['KUBERNETES_SERVICE_HOST']),
  proxies: proxiesIn(env),
});

/** How the library describes the token of a pod's ServiceAccount. */
export interface TokenFileProvider {
  config?: { tokenFile?: string };
}

interface RawUsers {
  users?: { name: string; user?: { tokenFile?: string } }[];
}

/** Adds what the library leaves out: `tokenFile`, and that a plugin's path is relative to the kubeconfig. */
function completed(user: User, raw: RawUsers, folder: string): User {
  const tokenFile = raw.users?.find(({ name }) => name === user.name)?.user?.tokenFile;
  const exec = user.exec as ExecConfig | undefined;
  return {
    ...user,
    ...(tokenFile && {
      authProvider: { config: { tokenFile: resolve(folder, tokenFile) } } satisfies TokenFileProvider,
    }),
    ...(exec?.command?.includes('/') && { exec: { ...exec, command: resolve(folder, exec.command) } }),
  };
}

function readFile(path: string): KubeConfig {
  const config = new KubeConfig();
  try {
    const text = readFileSync(path, 'utf8');
    // kubectl passes over an empty file.
    if (!text.trim()) return config;
    config.loadFromFile(path);
    // Names must read as they do to the library, whose own `loadYaml` would load a model of every kind.
    const raw = load(text) as RawUsers;
    config.users = config.users.map((user) => completed(user, raw, dirname(path)));
  } catch (error) {
    throw new Error(`The kubeconfig ${path} cannot be read: ${yamlMistake(error) ?? (error as Error).message}`);
  }
  return config;
}

/** Loads it as kubectl does. The client's own default would settle for localhost:8080 and refuses repeated names. */
export function loadKubeConfig({ kubeconfig, context, inCluster, proxies }: KubeTarget): KubeConfig {
  const config = new KubeConfig();
  if (!kubeconfig && inCluster) {
    // Its own cluster's address is never behind the proxy that leads to Slack.
    config.loadFromCluster();
    return config;
  }
  const paths = kubeconfig?.split(delimiter).filter(Boolean) ?? [join(homedir(), '.kube', 'config')];
  const files = paths.filter((path) => existsSync(path)).map(readFile);
  if (files.length === 0) throw new Error(`There is no kubeconfig at ${paths.join(' or ')}. Set KUBECONFIG to one.`);

  const firstOfEach = <T extends { name: string }>(pick: (file: KubeConfig) => T[]): T[] =>
    uniqueBy(files.flatMap(pick), ({ name }) => name);
  config.loadFromOptions({
    clusters: firstOfEach((file) => file.clusters).map((one) => ({
      ...one,
      // The client refuses plain HTTP, as from `kubectl proxy`, unless told not to verify.
      skipTLSVerify: one.skipTLSVerify || one.server.startsWith('http:'),
      proxyUrl: one.proxyUrl ?? (proxies && proxyFor(one.server, proxies)),
    })),
    users: firstOfEach((file) => file.users),
    contexts: firstOfEach((file) => file.contexts),
    currentContext: context ?? files.find((file) => file.currentContext)?.currentContext ?? '',
  });
  if (!config.getCurrentCluster()) {
    const { cluster } = config.getContextObject(config.currentContext) ?? {};
    if (cluster)
      throw new Error(`The kubeconfig lacks the cluster "${cluster}" of its context "${config.currentContext}".`);
    const known = config.contexts.map(({ name }) => name).join(', ') || 'none';
    throw new Error(`The kubeconfig has no usable context "${config.currentContext}". Its contexts: ${known}.`);
  }
  return config;
}
