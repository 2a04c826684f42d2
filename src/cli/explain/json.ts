import type { Subject } from '../../cluster/model/workload.js';
import { unique } from '../../common/collections.js';
import { causesOf } from '../../diagnosis/diagnosis.js';
import { plainText } from '../../i18n/text.js';
import type { Translator } from '../../i18n/translator.js';
import type { Fix } from '../../remedies/fixes/fix.js';
import { fixesAmong, type Advice, type Answer } from '../../remedies/remedy.js';
import { blockerJson } from '../../report/blockers.js';
import { headlineOf } from '../../report/headline.js';

const subjectJson = ({ namespace, kind, name }: Subject): object => ({ namespace, kind, name });

const fixJson = ({ risk, steps, schedules, admits, choices }: Fix): object => ({
  risk,
  steps,
  schedules,
  admits: admits.map(subjectJson),
  candidates: choices?.map(({ node }) => node),
});

function adviceJson({ remedies, advice }: Answer, translator: Translator): object[] {
  const entryFor = ({ says, caveats = [], command, yaml }: Advice): object => ({
    text: plainText(translator.paragraph([...says, ...caveats])),
    command,
    yaml,
  });
  const suggestions = remedies.filter((remedy) => remedy.kind !== 'fix');
  return [
    ...suggestions.flatMap(({ kind, parts, schedules, risk }) =>
      parts.map((part) => ({ ...entryFor(part), kind, schedules, risk })),
    ),
    ...advice.map(entryFor),
  ];
}

/** One entry of `unpend explain -o json`, without its `pod`. Scripts rely on this shape: add to it, never rename. */
export function diagnosisJson(answer: Answer, translator: Translator): object {
  const { subject, verdicts = [], placement, remedies, highlights, notes, quotes } = answer;
  const candidates = placement && !placement.candidates.unmet ? placement.candidates.nodes : [];
  return {
    workload: subject ? subjectJson(subject) : null,
    headline: plainText(translator.paragraph(headlineOf(answer))),
    causes: causesOf(answer),
    candidates: candidates.map(({ node }) => node.name),
    nodes: verdicts.map(({ node, blockers }) => ({ name: node.name, blockers: blockers.map(blockerJson) })),
    fixes: fixesAmong(remedies).map(fixJson),
    advice: adviceJson(answer, translator),
    notes: unique([...highlights, ...notes].map((note) => plainText(translator.show(note)))),
    quotes,
  };
}
