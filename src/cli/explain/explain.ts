import { readUsage } from '../../cluster/api/usage.js';
import type { Cluster } from '../../cluster/cluster.js';
import type { Namespaced, Pod } from '../../cluster/model/pod.js';
import { subjectKey } from '../../cluster/model/workload.js';
import type { Serving } from '../../cluster/rollouts.js';
import { groupBy } from '../../common/collections.js';
import { readSettingsFile } from '../../config/load-rules.js';
import { causeKey } from '../../diagnosis/cause-key.js';
import type { Stuck } from '../../diagnosis/stuck.js';
import type { Language } from '../../i18n/language.js';
import { Translator } from '../../i18n/translator.js';
import { explainPaste, nothingWaits } from '../../paste/explain-paste.js';
import { isWaiting, type PastedPod } from '../../paste/read-paste.js';
import { examineEach } from '../../queries/explain.js';
import { idleNote } from '../../queries/idle.js';
import { lacksNamespace, stuckIn } from '../../queries/list.js';
import { resolveTarget } from '../../queries/resolve-target.js';
import { readTarget } from '../../queries/target.js';
import { fixPolicy, type FixPolicy } from '../../remedies/policy.js';
import type { Explanation } from '../../remedies/remedy.js';
import { notPendingBlocks } from '../../report/healthy.js';
import { adviceBlocks, partIdOf, shownRemedies } from '../../report/remedies.js';
import type { Block, Answer } from '../../report/answer.js';
import { answerOf, titleOf } from '../../report/explanation.js';
import { Terminal } from '../terminal.js';
import { UsageError } from '../usage-error.js';
import { readFiles } from './files.js';
import { diagnosisJson } from './json.js';
import { patchPrinter } from './patch-lines.js';
import type { Patches } from './patches.js';
import { readCluster, type Source, type SourceOptions } from './source.js';

const MOST_SAMPLED = 5;

export interface ExplainOptions extends SourceOptions {
  filename?: string[];
  repo?: string;
  lang: Language;
  output: 'text' | 'json';
}

/** One diagnosis, and the pods that it holds for. */
interface Entry {
  diagnosis: Explanation;
  pods: readonly Namespaced[];
  report: () => Answer;
  serving?: () => Serving | undefined;
}

/** What was asked about, or what to say if that is not Pending. */
function select(
  cluster: Cluster,
  target: string | undefined,
  namespace: string | undefined,
  translator: Translator,
): { stuck: Stuck[]; pod?: Pod; instead?: Block[] } {
  const readings = target === undefined ? [] : readTarget(target.trim());
  if (target !== undefined && readings.length === 0)
    throw new UsageError(translator.plain('cli.bad-target', { target }));
  if (target === undefined) {
    const stuck = stuckIn(cluster, { namespace });
    const isBlind =
      cluster.hidden.has('Pod') && !(namespace ? cluster.hidden.get('Pod')?.has(namespace) : cluster.pods.size);
    if (stuck.length === 0 && isBlind) throw new Error(translator.plain('cli.no-pods-seen'));
    if (namespace && lacksNamespace(cluster, namespace))
      throw new Error(translator.plain('cli.no-such-namespace', { namespace }));
    return {
      stuck,
      instead: [
        {
          type: 'text',
          text: namespace ? translator.say('cli.none-in-namespace', { namespace }) : translator.say('cli.none'),
        },
      ],
    };
  }
  const resolution = resolveTarget(cluster, readings, { namespace });
  switch (resolution.kind) {
    case 'stuck':
      return { stuck: [resolution.stuck], pod: resolution.pod };
    case 'ambiguous':
      return { stuck: resolution.choices };
    case 'healthy':
      return { stuck: [], instead: notPendingBlocks(resolution, cluster, translator) };
    case 'several-healthy': {
      const { subjects } = resolution;
      return {
        stuck: [],
        instead: [
          { type: 'text', text: translator.say('healthy.several', { target, subjects, count: subjects.length }) },
        ],
      };
    }
    case 'elsewhere':
      throw new Error(
        translator.plain('reply.elsewhere', { target, namespace: resolution.namespace, subjects: resolution.subjects }),
      );
    case 'unknown': {
      const { similar } = resolution;
      throw new Error(
        similar.length > 0
          ? translator.plain('cli.unknown-but-similar', { target, similar })
          : translator.plain('cli.unknown', { target }),
      );
    }
  }
}

function asText({ answers, patches }: Explained, translator: Translator, terminal: Terminal): string {
  const linesFor = patchPrinter(translator, terminal);
  const alike = groupBy(answers, (answer) =>
    answer.diagnosis.subject ? `${subjectKey(answer.diagnosis.subject)} ${causeKey(answer.diagnosis)}` : answer,
  );
  return Array.from(alike.values(), (group) => {
    const [{ diagnosis, report, serving }] = group;
    const count = group.reduce((sum, { pods }) => sum + pods.length, 0);
    const endings = new Map(
      shownRemedies(diagnosis, {}).map((remedy) => [partIdOf(remedy), linesFor(patches?.get(remedy))]),
    );
    return terminal.answer({ ...report(), title: titleOf(diagnosis, count, translator, serving?.()) }, endings);
  }).join('\n\n');
}

/** Entry by entry, since 5,000 nodes for each of many pods is more than one string can hold. */
function* asJson({ answers, unexplained, patches }: Explained, translator: Translator): Generator<string> {
  yield '{"version":1,"diagnoses":[';
  let separator = '';
  for (const { diagnosis, pods } of answers) {
    const json = diagnosisJson(diagnosis, translator, patches);
    for (const pod of pods.length > 0 ? pods : [undefined]) {
      yield `${separator}\n${JSON.stringify({ pod: pod ? { namespace: pod.namespace, name: pod.name } : null, ...json })}`;
      separator = ',';
    }
  }
  yield unexplained ? `\n],"unexplained":${unexplained}}\n` : '\n]}\n';
}

/** The answers, and what to say if there are none. */
interface Explained {
  answers: Entry[];
  instead: Block[];
  /** How many waiting pods of a paste are past the limit. */
  unexplained?: number;
  /** With `--repo`. */
  patches?: Patches;
}

function fromCluster(
  { cluster, namespace, takenAt = Date.now() }: Source,
  target: string | undefined,
  policy: FixPolicy,
  translator: Translator,
): Explained {
  const { stuck: selected, pod: only, instead = [] } = select(cluster, target, namespace, translator);
  const answers = examineEach({ cluster, policy, now: takenAt }, selected, only).map(
    ({ pods, examination }): Entry => ({
      pods,
      diagnosis: examination.explanation(),
      report: () => examination.answerFor(translator.audience),
      serving: () => examination.serving(),
    }),
  );
  return { answers, instead };
}

/** Each costs a dozen requests, so a long list of answers gets them only at its top. */
async function addIdleNotes(answers: readonly Entry[], { cluster, from }: Source): Promise<void> {
  if (!('request' in from)) return;
  for (const { diagnosis } of answers.slice(0, MOST_SAMPLED)) {
    const note = await idleNote(diagnosis, cluster, {}, (pod) => readUsage(from, pod));
    if (note) diagnosis.notes.push(note);
  }
}

function fromPaste(
  all: readonly PastedPod[],
  target: string | undefined,
  namespace: string | undefined,
  translator: Translator,
): Explained {
  if (all.length === 0) throw new Error(translator.plain('paste.unrecognised'));
  const beginning = readTarget(target ?? '')[0]?.name ?? '';
  const pods = all
    .map((pod) => ({ ...pod, namespace: pod.namespace ?? namespace }))
    .filter((pod) => pod.namespace === (namespace ?? pod.namespace) && (pod.name?.startsWith(beginning) ?? true));
  if (pods.length === 0) throw new Error(translator.plain('cli.unknown', { target: target ?? `-n ${namespace}` }));
  const diagnoses = explainPaste(pods);
  return {
    unexplained: pods.filter(isWaiting).length - diagnoses.length,
    answers: diagnoses.map((diagnosis) => ({
      diagnosis,
      pods: diagnosis.subject ? [diagnosis.subject] : [],
      report: () => answerOf(diagnosis, translator.audience),
    })),
    instead: adviceBlocks(nothingWaits(pods), translator),
  };
}

/** Returns the output in pieces. Changes nothing anywhere. */
export async function explain(
  target: string | undefined,
  options: ExplainOptions,
  env: NodeJS.ProcessEnv,
  hasColour: boolean,
): Promise<Iterable<string>> {
  const { filename, namespace, repo } = options;
  const translator = new Translator({ language: options.lang });
  const terminal = new Terminal(hasColour);
  const settings = await readSettingsFile(env['UNPEND_CONFIG']);
  const policy = fixPolicy(settings.fixes);
  const checkout =
    repo === undefined
      ? undefined
      : await (await import('./patches.js')).Checkout.open(repo, settings, env, translator);
  const source = filename
    ? { namespace, ...(await readFiles(filename, translator)) }
    : await readCluster(options, target, env);
  const explained =
    'pasted' in source
      ? fromPaste(source.pasted, target, namespace, translator)
      : fromCluster(source, target, policy, translator);
  const { answers, instead, unexplained } = explained;
  if (!('pasted' in source)) await addIdleNotes(answers, source);
  const patches = await checkout?.patchesFor(
    answers.flatMap(({ diagnosis }) => diagnosis.remedies),
    'pasted' in source ? undefined : source,
  );
  if (options.output === 'json') return asJson({ ...explained, patches }, translator);
  return [
    `${answers.length > 0 ? asText({ ...explained, patches }, translator, terminal) : terminal.blocks(instead).join('\n').trimStart()}\n`,
    ...(patches?.size === 0 && answers.length > 0 ? [`\n${translator.plain('cli.repo.nothing')}\n`] : []),
    ...(unexplained ? [`\n${translator.plain('paste.more', { count: unexplained })}\n`] : []),
  ];
}
