import { hasStatus } from '../../cluster/api/errors.js';
import { nameCluster } from '../../cluster/git-source.js';
import { holdStill } from '../../cluster/hold.js';
import type { Translator } from '../../i18n/translator.js';
import { cannotRead, connect, readDumpOrCluster, type Source, type SourceOptions } from '../explain/source.js';

/** The cluster as one call sees it. `namespace` is where kubectl would put an object that names none. */
export type HeldSource = Source & { namespace: string; staleSince?: number; release?: () => void };

/** Takes the namespace that the call gave, if any. */
type Cache = (namespace?: string) => Promise<HeldSource>;

async function watch(options: SourceOptions, env: NodeJS.ProcessEnv, translator: Translator): Promise<Cache> {
  const { client, home, destinations } = await connect(options, env);
  const [{ LiveCluster }, { pino }] = await Promise.all([import('../../cluster/api/live.js'), import('pino')]);
  const live = new LiveCluster(client, pino({ level: 'warn' }, process.stderr));
  try {
    await live.start();
  } catch (error) {
    live.stop();
    // Someone who may read only their own namespace cannot watch the whole cluster, so each call lists it afresh.
    return hasStatus(error, 403)
      ? (namespace) => readDumpOrCluster({ ...options, namespace }, env, translator)
      : cannotRead(client)(error);
  }
  return (namespace = home) => {
    nameCluster(live.cluster, destinations);
    return Promise.resolve({
      ...holdStill(live.cluster),
      from: client,
      destinations,
      namespace,
      staleSince: live.staleSince,
    });
  };
}

/** A dump is read now. A cluster is watched from now on, and if that cannot start, the next call tries again. */
export async function openCache(
  options: SourceOptions,
  env: NodeJS.ProcessEnv,
  translator: Translator,
): Promise<Cache> {
  if (options.dump) {
    const source = await readDumpOrCluster(options, env, translator);
    return (namespace = source.namespace) => Promise.resolve({ ...source, namespace });
  }
  let watching: Promise<Cache> | undefined;
  const start = (): Promise<Cache> => {
    const started = watch(options, env, translator);
    started.catch(() => (watching = undefined));
    return started;
  };
  watching = start();
  return async (namespace) => (await (watching ??= start()))(namespace);
}
