import type { Language } from '../i18n/language.js';
import { Translator } from '../i18n/translator.js';
import { ask, printed } from './ask.js';
import { readDumpOrCluster, sayingIn, type DumpOptions } from './dump-or-cluster.js';
import { capacityJson } from './json.js';

export interface CapacityOptions extends DumpOptions {
  lang: Language;
  output: 'text' | 'json' | 'markdown';
}

export async function capacity(options: CapacityOptions, env: NodeJS.ProcessEnv, hasColour: boolean): Promise<string> {
  const translator = new Translator({ language: options.lang });
  const result = await readDumpOrCluster(options, env, translator)
    .then((source) => ask({ verb: 'capacity' }, source))
    .catch(sayingIn(translator));
  return options.output === 'json'
    ? JSON.stringify(capacityJson(result.capacity), undefined, 2)
    : printed(result, translator, options.output, hasColour);
}
