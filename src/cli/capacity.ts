import { finish } from '../common/work.js';
import type { Language } from '../i18n/language.js';
import { Translator } from '../i18n/translator.js';
import { capacityOf } from '../forecast/capacity.js';
import { withinBudget } from '../queries/forecast.js';
import { capacityPage } from '../report/capacity.js';
import { readDumpOrCluster, sayingIn, type DumpOptions } from './dump-or-cluster.js';
import { asMarkdown } from './markdown.js';
import { Terminal } from './terminal.js';

export interface CapacityOptions extends DumpOptions {
  lang: Language;
  output: 'text' | 'markdown';
}

export async function capacity(options: CapacityOptions, env: NodeJS.ProcessEnv, hasColour: boolean): Promise<string> {
  const translator = new Translator({ language: options.lang });
  const page = await readDumpOrCluster(options, env, translator)
    .then(({ cluster }) => capacityPage(finish(withinBudget({}, capacityOf(cluster))), translator))
    .catch(sayingIn(translator));
  return options.output === 'markdown' ? asMarkdown(page) : new Terminal(hasColour).answer(page);
}
