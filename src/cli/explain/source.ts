import type { KubernetesObject } from '@kubernetes/client-node';
import type { KubeClient } from '../../cluster/api/client.js';
import type { Cluster } from '../../cluster/cluster.js';
import { nameCluster } from '../../cluster/git-source.js';
import { blaming } from '../../common/errors.js';
import { kubeTargetOf } from '../../config/settings.js';
import type { Translator } from '../../i18n/translator.js';
import { readFiles } from './files.js';

export interface SourceOptions {
  namespace?: string;
  allNamespaces?: boolean;
  kubeconfig?: string;
  context?: string;
  dump?: string[];
}

export interface Source {
  cluster: Cluster;
  /** Absent when every namespace is in scope. */
  namespace?: string;
  /** A dump is judged as of when it was taken: a cordon that was new then is not old now. */
  takenAt?: number;
  /** Where whole objects can be read. */
  from: KubeClient | readonly KubernetesObject[];
  /** What an Application's `destination` may call the cluster. */
  destinations: readonly string[];
}

/** A client for the cluster that the options name. `home` is where kubectl would put an object that names no namespace. */
export async function connect(
  options: SourceOptions,
  env: NodeJS.ProcessEnv,
): Promise<{ client: KubeClient; home: string; destinations: string[] }> {
  // The client takes half a second to load, and files do not need it.
  const [{ loadKubeConfig }, api] = await Promise.all([
    import('../../cluster/api/kubeconfig.js'),
    import('../../cluster/api/client.js'),
  ]);
  const fromEnv = kubeTargetOf(env);
  const client = new api.KubeClient(
    loadKubeConfig({ ...fromEnv, kubeconfig: options.kubeconfig ?? fromEnv.kubeconfig, context: options.context }),
    api.RETRIES_WHEN_BUSY,
  );
  const { config, server } = client;
  return {
    client,
    home: options.namespace ?? config.getContextObject(config.currentContext)?.namespace ?? 'default',
    destinations: [server, config.currentContext, env['UNPEND_CLUSTER_NAME'] ?? []].flat(),
  };
}

export const cannotRead = ({ server }: KubeClient): ((error: unknown) => never) =>
  blaming(`The cluster at ${server} cannot be read`);

export async function readCluster(
  options: SourceOptions,
  target: string | undefined,
  env: NodeJS.ProcessEnv,
): Promise<Source> {
  const { client, home, destinations } = await connect(options, env);
  const { listCluster } = await import('../../cluster/api/listing.js');
  const cluster = await listCluster(client, home).catch(cannotRead(client));
  nameCluster(cluster, destinations);
  // As with kubectl the context's namespace is the default, but a name is looked for everywhere, as in Slack.
  return {
    cluster,
    from: client,
    destinations,
    namespace: options.namespace ?? (options.allNamespaces || target ? undefined : home),
  };
}

/** For a command that needs a whole cluster. `namespace` is where kubectl would put what names none. */
export async function readDumpOrCluster(
  options: SourceOptions,
  env: NodeJS.ProcessEnv,
  translator: Translator,
): Promise<Source & { namespace: string }> {
  const source = options.dump ? await readFiles(options.dump, translator) : await readCluster(options, undefined, env);
  if ('pasted' in source) throw new Error(translator.plain('cli.not-a-dump', { files: options.dump! }));
  return { ...source, namespace: options.namespace ?? source.namespace ?? 'default' };
}
