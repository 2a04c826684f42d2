import type { Translator } from '../i18n/translator.js';
import { readFiles } from './explain/files.js';
import { readCluster, type Source, type SourceOptions } from './explain/source.js';

export interface DumpOptions extends SourceOptions {
  dump?: string[];
}

/** For a command that needs a whole cluster. `namespace` is where kubectl would put what names none. */
export async function readDumpOrCluster(
  options: DumpOptions,
  env: NodeJS.ProcessEnv,
  translator: Translator,
): Promise<Source & { namespace: string }> {
  const source = options.dump ? await readFiles(options.dump, translator) : await readCluster(options, undefined, env);
  if ('pasted' in source) throw new Error(translator.plain('cli.not-a-dump', { files: options.dump! }));
  return { ...source, namespace: options.namespace ?? source.namespace ?? 'default' };
}
