import { causesOf, type Diagnosis } from '../../diagnosis/diagnosis.js';
import { plainText } from '../../i18n/text.js';
import type { Translator } from '../../i18n/translator.js';
import type { Fix } from '../../remedies/fixes/fix.js';
import { blockerJson } from '../../report/blockers.js';
import { headlineOf } from '../../report/headline.js';

const fixJson = ({ risk, steps, schedules, admits, candidates }: Fix): object => ({
  risk,
  steps,
  schedules,
  admits,
  candidates,
});

/** One entry of `unpend explain -o json`, without its `pod`. Scripts rely on this shape: add to it, never rename. */
export function diagnosisJson(diagnosis: Diagnosis, translator: Translator): object {
  const { subject, verdicts = [], fixes = [], advice, notes, quotes } = diagnosis;
  return {
    workload: subject ?? null,
    headline: plainText(translator.paragraph(headlineOf(diagnosis))),
    causes: causesOf(diagnosis),
    nodes: verdicts.map(({ node, blockers }) => ({ name: node.name, blockers: blockers.map(blockerJson) })),
    fixes: fixes.map(fixJson),
    advice: advice.map(({ says, command, yaml }) => ({ text: plainText(translator.paragraph(says)), command, yaml })),
    notes: notes.map((note) => plainText(translator.show(note))),
    quotes,
  };
}
