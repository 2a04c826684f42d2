import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import { uniqueBy } from '../../common/collections.js';

export interface KubeTarget {
  /** One path, or several joined as in PATH. */
  kubeconfig?: string;
  context?: string;
  inCluster?: boolean;
}

function readFile(path: string): KubeConfig {
  const config = new KubeConfig();
  try {
    config.loadFromFile(path);
  } catch (error) {
    // A YAML error goes on to quote the file, tokens and all.
    throw new Error(`The kubeconfig ${path} cannot be read: ${(error as Error).message.split('\n')[0]}`);
  }
  return config;
}

/** As kubectl loads it. The client's own default would settle for localhost:8080 and refuses repeated names. */
export function loadKubeConfig({ kubeconfig, context, inCluster }: KubeTarget): KubeConfig {
  const config = new KubeConfig();
  if (!kubeconfig && inCluster) {
    config.loadFromCluster();
    return config;
  }
  const paths = kubeconfig?.split(delimiter).filter(Boolean) ?? [join(homedir(), '.kube', 'config')];
  const files = paths.filter((path) => existsSync(path)).map(readFile);
  if (files.length === 0) throw new Error(`There is no kubeconfig at ${paths.join(' or ')}. Set KUBECONFIG to one.`);

  const firstOfEach = <T extends { name: string }>(pick: (file: KubeConfig) => T[]): T[] =>
    uniqueBy(files.flatMap(pick), ({ name }) => name);
  config.loadFromOptions({
    // The client refuses plain HTTP, as from `kubectl proxy`, unless told not to verify.
    clusters: firstOfEach((file) => file.clusters).map((one) =>
      one.server.startsWith('http:') ? { ...one, skipTLSVerify: true } : one,
    ),
    users: firstOfEach((file) => file.users),
    contexts: firstOfEach((file) => file.contexts),
    currentContext: context ?? files.find((file) => file.currentContext)?.currentContext ?? '',
  });
  if (!config.getCurrentCluster()) {
    const known = config.contexts.map(({ name }) => name).join(', ') || 'none';
    throw new Error(`The kubeconfig has no usable context "${config.currentContext}". Its contexts: ${known}.`);
  }
  return config;
}
