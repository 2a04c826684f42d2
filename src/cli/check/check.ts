import type { KubernetesObject } from '@kubernetes/client-node';
import { unique } from '../../common/collections.js';
import { MIB } from '../../common/read-text.js';
import { finish } from '../../common/work.js';
import { readSettingsFile } from '../../config/load-rules.js';
import { forecastDeploy } from '../../forecast/deploy.js';
import { refuseIfBlind } from '../../forecast/doubts.js';
import { forecastDrain } from '../../forecast/drain.js';
import { ForecastError } from '../../forecast/errors.js';
import { draftsIn, manifestOf, objectsInManifest, type Draft } from '../../forecast/manifest.js';
import { isKustomization } from '../../gitops/tree.js';
import type { Language } from '../../i18n/language.js';
import type { Phrase } from '../../i18n/phrase.js';
import { plainText } from '../../i18n/text.js';
import { Translator } from '../../i18n/translator.js';
import { drainTarget, unknownNode } from '../../queries/forecast-targets.js';
import { deployTitle, drainTitle, ForecastAnswer, withinBudget } from '../../queries/forecast.js';
import type { Inquiry } from '../../queries/inquiry.js';
import { fixPolicy } from '../../remedies/policy.js';
import { readDumpOrCluster, sayingIn, type DumpOptions } from '../dump-or-cluster.js';
import { filesAt } from '../explain/folders.js';
import type { Source } from '../explain/source.js';
import { asMarkdown } from '../markdown.js';
import { Terminal } from '../terminal.js';
import { UsageError } from '../usage-error.js';

const LARGEST_MANIFEST = { bytes: 20 * MIB, of: 'a manifest' };
const STUCK_EXIT_CODE = 3;

export interface CheckOptions extends DumpOptions {
  filename?: string[];
  drain?: string[];
  oneAtATime?: boolean;
  strict?: boolean;
  lang: Language;
  output: 'text' | 'json' | 'markdown';
}

type Question = (source: Source & { namespace: string }, inquiry: Inquiry) => ForecastAnswer | Promise<ForecastAnswer>;

/** Reads the manifests at once, so that a mistake in them is told before the cluster is listed. */
async function deployQuestion(paths: readonly string[], translator: Translator): Promise<Question> {
  const objects: KubernetesObject[] = [];
  for (const path of paths) {
    const files = await filesAt(path, () => LARGEST_MANIFEST).catch(sayingIn(translator, path));
    // It need not name its kind, and the files beside it are not what would be applied.
    const kustomization = files.find((file) => isKustomization(file.path));
    if (kustomization) sayingIn(translator, kustomization.path)(new ForecastError('forecast.error.unbuilt'));
    for (const { path: file, text } of files)
      objects.push(...(await Promise.resolve(text).then(objectsInManifest).catch(sayingIn(translator, file))));
  }
  const written = draftsIn(objects);
  const manifest = manifestOf(objects, written.keys());
  return async (source, inquiry) => {
    const { withLiveFacts } = await import('./live.js');
    const drafts: Draft[] = [];
    for (const [draft, object] of written) drafts.push(await withLiveFacts(draft, object, objects, source));
    const forecast = finish(
      withinBudget(inquiry, forecastDeploy({ ...manifest, drafts }, source.namespace, inquiry.cluster, inquiry.now)),
    );
    return new ForecastAnswer(forecast, deployTitle(forecast), inquiry);
  };
}

const drainQuestion =
  (names: readonly string[], isOneAtATime: boolean | undefined): Question =>
  ({ cluster }, inquiry) => {
    refuseIfBlind(cluster);
    const targets = names.map((name) => {
      const target = drainTarget(name, cluster);
      if (!target) throw unknownNode(name, cluster);
      return target;
    });
    const drain = { nodes: unique(targets.flatMap(({ nodes }) => nodes)), zone: targets[0]!.zone, isOneAtATime };
    return new ForecastAnswer(
      finish(withinBudget(inquiry, forecastDrain(drain, cluster))),
      drainTitle(drain, names),
      inquiry,
    );
  };

/** Scripts rely on this shape: add to it, never rename. */
function asJson(answer: ForecastAnswer, translator: Translator): object {
  const { outcome, workloads, doubts, warnings, notes } = answer.forecast;
  const said = (list: readonly Phrase[]): string[] => list.map((says) => plainText(translator.show(says)));
  return {
    version: 1,
    outcome,
    workloads: workloads.map((workload) => {
      const {
        subject: { namespace, kind, name },
        role,
        wanted,
        scheduled,
      } = workload;
      const explained = finish(answer.explained(workload));
      const reason = explained && plainText(explained.lead(translator));
      return { namespace, kind, name, wanted, scheduled, causes: explained?.causes ?? [], role, reason };
    }),
    addNodes: answer.roomAdvice()?.addNodes,
    doubts: said(doubts),
    warnings: said(warnings),
    notes: said(notes),
  };
}

async function answerTo(
  options: CheckOptions,
  env: NodeJS.ProcessEnv,
  translator: Translator,
): Promise<ForecastAnswer> {
  const { filename, drain, dump = [], oneAtATime } = options;
  if (!filename === !drain) throw new UsageError(translator.plain('cli.check.what'));
  if ([...(filename ?? []), ...dump].filter((path) => path === '-').length > 1)
    throw new UsageError(translator.plain('cli.check.stdin-twice'));
  const question = filename ? await deployQuestion(filename, translator) : drainQuestion(drain!, oneAtATime);
  const policy = fixPolicy((await readSettingsFile(env['UNPEND_CONFIG'])).fixes);
  const source = await readDumpOrCluster(options, env, translator);
  return question(source, { cluster: source.cluster, policy, now: source.takenAt || Date.now() });
}

/** Changes nothing anywhere. */
export async function check(
  options: CheckOptions,
  env: NodeJS.ProcessEnv,
  hasColour: boolean,
): Promise<{ output: string; exitCode: number }> {
  const translator = new Translator({ language: options.lang });
  const answer = await answerTo(options, env, translator).catch(sayingIn(translator));
  const { outcome } = answer.forecast;
  const exitCode = outcome === 'stuck' || (outcome === 'unsure' && options.strict) ? STUCK_EXIT_CODE : 0;
  if (options.output === 'json') return { output: JSON.stringify(asJson(answer, translator), undefined, 2), exitCode };
  const page = finish(answer.pageFor(translator.audience));
  return { output: options.output === 'markdown' ? asMarkdown(page) : new Terminal(hasColour).answer(page), exitCode };
}
