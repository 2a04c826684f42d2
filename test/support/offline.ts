import { Terminal } from '../../src/cli/terminal.js';
import { clusterFromObjects, parseObjects } from '../../src/cluster/dump.js';
import { formatSteps, stepsOf } from '../../src/cluster/node-change.js';
import { servingOf } from '../../src/cluster/rollouts.js';
import { finish } from '../../src/common/work.js';
import { diagnose } from '../../src/diagnosis/diagnose.js';
import { causesOf } from '../../src/diagnosis/diagnosis.js';
import { findStuck, leadPod } from '../../src/diagnosis/stuck.js';
import type { Language } from '../../src/i18n/language.js';
import { plainText } from '../../src/i18n/text.js';
import { Translator } from '../../src/i18n/translator.js';
import { explanationFor } from '../../src/remedies/answer.js';
import { fixPolicy, type PolicySettings } from '../../src/remedies/policy.js';
import { nodeFixesAmong } from '../../src/remedies/remedy.js';
import { answerOf, titleOf } from '../../src/report/explanation.js';
import { namespace } from './objects.js';

export const NOW = Date.UTC(2026, 0, 1, 12);

/** A complete cluster, as from a dump that holds Namespaces. */
export const clusterOf = (objects: object[]) => clusterFromObjects([namespace('default'), ...objects]);

const withSteps = (fix: any): any => ({
  ...fix,
  node: fix.change.target.name,
  steps: stepsOf(fix.change),
  choices: fix.choices?.map(withSteps),
});

/** Diagnoses the workload called `name`, in a dump or among objects. */
export function explained(input: string | object[], name = 'app', policy: PolicySettings = {}, now = NOW) {
  const cluster = typeof input === 'string' ? clusterFromObjects(parseObjects(input)) : clusterOf(input);
  const stuck = [...findStuck(cluster).values()].find(({ subject }) => subject.name === name)!;
  const diagnosis = finish(
    explanationFor(diagnose(cluster, stuck, leadPod(stuck, cluster), now), stuck, cluster, {
      policy: fixPolicy(policy),
      now,
    }),
  );
  const fixes = nodeFixesAmong(diagnosis.remedies).map(withSteps);
  const titleIn = (language: Language) =>
    titleOf(diagnosis, stuck.pods.length, new Translator({ language }), servingOf(cluster, stuck.subject));
  const textIn = (language: Language) =>
    new Terminal(false).answer({ ...answerOf(diagnosis, { language }), title: [] });
  return {
    ...diagnosis,
    fixes,
    title: plainText(titleIn('en')),
    headline: plainText(answerOf(diagnosis, { language: 'en' }).headline),
    causes: causesOf(diagnosis),
    text: textIn('en'),
    chinese: textIn('zh-CN'),
    offered: fixes.map(({ node, steps, risk }) => `${node}: ${formatSteps(steps)} (${risk})`),
  };
}
