import type { KubernetesObject } from '@kubernetes/client-node';
import { MIB } from '../../common/read-text.js';
import { ForecastError } from '../../forecast/errors.js';
import { draftsIn, manifestOf, objectsInManifest, type Draft } from '../../forecast/manifest.js';
import { isKustomization } from '../../gitops/repository/tree.js';
import type { Language } from '../../i18n/language.js';
import { Translator } from '../../i18n/translator.js';
import type { QuestionResult } from '../../queries/inquiry.js';
import type { QuestionOf } from '../../queries/question.js';
import type { ForecastResult } from '../../queries/questions/forecasts.js';
import { ask, printed, readPolicy, sayingIn } from '../ask.js';
import { filesAt } from '../explain/folders.js';
import { readDumpOrCluster, type Source, type SourceOptions } from '../explain/source.js';
import { capacityJson, forecastJson } from '../json.js';
import { Terminal, UsageError } from '../terminal.js';

export const LARGEST_MANIFEST = { bytes: 20 * MIB, of: 'a manifest' };
const STUCK_EXIT_CODE = 3;

export interface PageOptions extends SourceOptions {
  lang: Language;
  output: 'text' | 'json' | 'markdown';
}

export interface CheckOptions extends PageOptions {
  filename?: string[];
  drain?: string[];
  oneAtATime?: boolean;
  strict?: boolean;
}

async function applyingFiles(paths: readonly string[], translator: Translator): Promise<ReturnType<typeof applying>> {
  const links: string[] = [];
  const onLink = (link: string): number => links.push(link);
  const objects: KubernetesObject[] = [];
  for (const path of paths) {
    const files = await filesAt(path, () => LARGEST_MANIFEST, { onLink }).catch(sayingIn(translator, path));
    // A kustomization need not name its kind, and the files beside it are not what would be applied.
    const kustomization = files.find((file) => isKustomization(file.path));
    if (kustomization) sayingIn(translator, kustomization.path)(new ForecastError('forecast.error.unbuilt'));
    for (const { path: file, text } of files)
      objects.push(...(await Promise.resolve(text).then(objectsInManifest).catch(sayingIn(translator, file))));
  }
  return applying(objects, links.filter((link) => !paths.includes(link)).sort());
}

/** Checks the objects at once, so that a mistake is told before the cluster is read. The cluster then completes the question. */
export function applying(
  objects: readonly KubernetesObject[],
  links: string[] = [],
): (source: Source & { namespace: string }) => Promise<QuestionOf<'apply'>> {
  const written = draftsIn(objects);
  const manifest = manifestOf(objects, written.keys());
  return async (source) => {
    const { withLiveFacts } = await import('./live.js');
    const drafts: Draft[] = [];
    for (const [draft, object] of written) drafts.push(await withLiveFacts(draft, object, objects, source));
    return { verb: 'apply', manifest: { ...manifest, drafts, links }, namespace: source.namespace };
  };
}

export const draining = (names: string[], isOneAtATime?: boolean): QuestionOf<'drain'> => ({
  verb: 'drain',
  names: names.flatMap((name) => name.split(/,(?=.)/)),
  order: isOneAtATime ? 'in-turn' : 'at-once',
});

async function forecast(
  options: CheckOptions,
  env: NodeJS.ProcessEnv,
  translator: Translator,
): Promise<ForecastResult> {
  const { filename, drain, dump = [], oneAtATime } = options;
  if (!filename === !drain) throw new UsageError(translator.plain('cli.check.what'));
  if ([...(filename ?? []), ...dump].filter((path) => path === '-').length > 1)
    throw new UsageError(translator.plain('cli.check.stdin-twice'));
  const applyingTo = filename && (await applyingFiles(filename, translator));
  const policy = await readPolicy(env);
  const source = await readDumpOrCluster(options, env, translator);
  return ask<'apply' | 'drain'>(applyingTo ? await applyingTo(source) : draining(drain!, oneAtATime), source, policy);
}

const print = (result: QuestionResult, json: () => object, { output }: PageOptions, translator: Translator): string =>
  output === 'json'
    ? JSON.stringify(json(), undefined, 2)
    : printed(result, translator, new Terminal(), output === 'markdown');

/** Changes nothing anywhere. */
export async function check(
  options: CheckOptions,
  env: NodeJS.ProcessEnv,
): Promise<{ output: string; exitCode: number }> {
  const translator = new Translator({ language: options.lang });
  const result = await forecast(options, env, translator).catch(sayingIn(translator));
  const answer = result.forecasts[0]!;
  const { outcome } = answer.forecast;
  return {
    output: print(result, () => forecastJson(answer, translator), options, translator),
    exitCode: outcome === 'stuck' || (outcome === 'unsure' && options.strict) ? STUCK_EXIT_CODE : 0,
  };
}

export interface CapacityOptions {
  names?: string[];
  cpu?: string | number;
  memory?: string;
  gpu?: string | number;
  pods?: number;
  workload?: string;
  namespace?: string;
}

/** What the flags of `unpend capacity`, or the arguments of its tool, ask. */
export function capacityQuestion(
  { names = [], cpu, memory, gpu, pods, workload, namespace }: CapacityOptions,
  translator: Translator,
): QuestionOf<'capacity' | 'fit' | 'headroom'> {
  const amounts = Object.entries({ cpu, memory, gpu }).filter(([, amount]) => amount !== undefined);
  const isSized = amounts.length > 0 || pods !== undefined;
  if (workload && (isSized || names.length > 0)) throw new UsageError(translator.plain('cli.capacity.what'));
  if (workload) return { verb: 'headroom', target: workload, namespace };
  const requests = Object.fromEntries(amounts.map(([resource, amount]) => [resource, String(amount)]));
  return isSized ? { verb: 'fit', requests, count: pods, names } : { verb: 'capacity', names, namespace };
}

export async function checkCapacity(options: PageOptions & CapacityOptions, env: NodeJS.ProcessEnv): Promise<string> {
  const translator = new Translator({ language: options.lang });
  const question = capacityQuestion(options, translator);
  const policy = await readPolicy(env);
  const result = await readDumpOrCluster(options, env, translator)
    .then((source) => ask(question, source, policy))
    .catch(sayingIn(translator));
  return print(result, () => capacityJson(result, translator), options, translator);
}
