import type { KubernetesObject } from '@kubernetes/client-node';
import type { KubeClient, ListOptions } from '../../cluster/api/client.js';
import { listCluster, listInto } from '../../cluster/api/listing.js';
import type { Cluster } from '../../cluster/cluster.js';
import { nameCluster } from '../../cluster/git-source.js';
import { blaming } from '../../common/errors.js';
import type { Translator } from '../../i18n/translator.js';
import { withProgress } from '../progress.js';
import { readFiles } from './files.js';
import { firstPodsFor, listNeighbours } from './neighbours.js';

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
  // The client is slow to load, and files do not need it.
  const [{ kubeTargetOf, loadKubeConfig }, api] = await Promise.all([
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

/** For a target that has a node, only the pods that its answer reads are listed. `tryAnswer` shows which those are. */
export async function readCluster(
  options: SourceOptions,
  env: NodeJS.ProcessEnv,
  translator: Translator,
  sought?: { target: string; tryAnswer: (source: Source) => void },
): Promise<Source> {
  const { client, home, destinations } = await connect(options, env);
  // As with kubectl the context's namespace is the default, but a name is looked for everywhere, as in Slack.
  const namespace = options.namespace ?? (options.allNamespaces || sought ? undefined : home);
  let objects = 0;
  const onRead = (count: number): void => void (objects += count);
  async function read(): Promise<Source> {
    const pods = sought && firstPodsFor(sought.target, client);
    const cluster = await listCluster(client, home, { pods, onRead });
    nameCluster(cluster, destinations);
    const source = { cluster, from: client, destinations, namespace };
    if (!sought || !(await pods) || cluster.hidden.has('Pod')) return source;
    // The answer must be of the same moment as its trial, or it could read other pods.
    const tried = { ...source, takenAt: Date.now() };
    const listPods = (selection?: ListOptions): Promise<unknown> => listInto(cluster, client, 'Pod', selection, onRead);
    if (await listNeighbours(cluster, (some) => sought.tryAnswer({ ...tried, cluster: some }), listPods)) return tried;
    for (const key of cluster.pods.keys()) cluster.pods.delete(key);
    await listPods();
    return source;
  }
  const status = (): string | undefined =>
    objects ? translator.plain('cli.progress.listing', { objects }) : undefined;
  return withProgress(read(), status).catch(cannotRead(client));
}

/** For a command that needs a whole cluster. `namespace` is where kubectl would put what names none. */
export async function readDumpOrCluster(
  options: SourceOptions,
  env: NodeJS.ProcessEnv,
  translator: Translator,
): Promise<Source & { namespace: string }> {
  const source = options.dump ? await readFiles(options.dump, translator) : await readCluster(options, env, translator);
  if ('pasted' in source) throw new Error(translator.plain('cli.not-a-dump', { files: options.dump! }));
  return { ...source, namespace: options.namespace ?? source.namespace ?? 'default' };
}
