import type { KubernetesObject } from '@kubernetes/client-node';
import type { KubeClient } from '../../cluster/api/client.js';
import type { Cluster } from '../../cluster/cluster.js';
import { nameCluster } from '../../cluster/git-source.js';
import { blaming } from '../../common/errors.js';
import { kubeTargetOf } from '../../config/settings.js';

export interface SourceOptions {
  namespace?: string;
  allNamespaces?: boolean;
  kubeconfig?: string;
  context?: string;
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

export async function readCluster(
  options: SourceOptions,
  target: string | undefined,
  env: NodeJS.ProcessEnv,
): Promise<Source> {
  // The client takes half a second to load, and files do not need it.
  const [{ loadKubeConfig }, api, { listCluster }] = await Promise.all([
    import('../../cluster/api/kubeconfig.js'),
    import('../../cluster/api/client.js'),
    import('../../cluster/api/listing.js'),
  ]);
  const fromEnv = kubeTargetOf(env);
  const client = new api.KubeClient(
    loadKubeConfig({ ...fromEnv, kubeconfig: options.kubeconfig ?? fromEnv.kubeconfig, context: options.context }),
    api.RETRIES_WHEN_BUSY,
  );
  const home =
    options.namespace ?? client.config.getContextObject(client.config.currentContext)?.namespace ?? 'default';
  const cluster = await listCluster(client, home).catch(blaming(`The cluster at ${client.server} cannot be read`));
  const destinations = [client.server, client.config.currentContext, env['UNPEND_CLUSTER_NAME'] ?? []].flat();
  nameCluster(cluster, destinations);
  // As with kubectl the context's namespace is the default, but a name is looked for everywhere, as in Slack.
  return {
    cluster,
    from: client,
    destinations,
    namespace: options.namespace ?? (options.allNamespaces || target ? undefined : home),
  };
}
