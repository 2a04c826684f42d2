import { blaming } from '../common/errors.js';
import { ForecastError } from '../forecast/errors.js';
import { plainText } from '../i18n/text.js';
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

/** Throws an error again, in the reader's language if it is about their question. */
export const sayingIn =
  (translator: Translator, file?: string) =>
  (error: unknown): never => {
    const said = error instanceof ForecastError ? new Error(plainText(translator.show(error.says))) : error;
    if (file !== undefined) blaming(file)(said);
    throw said;
  };
