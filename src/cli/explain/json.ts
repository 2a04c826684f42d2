import { isOfNode } from '../../cluster/change.js';
import type { Subject } from '../../cluster/model/workload.js';
import { stepsOf } from '../../cluster/node-change.js';
import { unique } from '../../common/collections.js';
import { causesOf } from '../../diagnosis/diagnosis.js';
import { plainText } from '../../i18n/text.js';
import type { Translator } from '../../i18n/translator.js';
import { nodeFixesAmong, type Advice, type Answer, type Fix } from '../../remedies/remedy.js';
import { blockerJson } from '../../report/blockers.js';
import { headlineOf } from '../../report/headline.js';

const subjectJson = ({ namespace, kind, name }: Subject): object => ({ namespace, kind, name });

const fixJson = ({ risk, change, outcome, choices }: Fix): object => ({
  risk,
  steps: stepsOf(change),
  schedules: outcome.schedules,
  admits: outcome.admits.map(subjectJson),
  candidates: choices?.map((choice) => choice.change.target.name),
});

function adviceJson({ remedies, advice }: Answer, translator: Translator): object[] {
  const entryFor = ({ says, caveats = [], command, yaml }: Advice): object => ({
    text: plainText(translator.paragraph([...says, ...caveats])),
    command,
    yaml,
  });
  const suggestions = remedies.filter(({ change }) => !isOfNode(change));
  return [
    ...suggestions.flatMap(({ kind, parts, outcome, risk }) =>
      parts.map((part) => ({ ...entryFor(part), kind, schedules: outcome?.schedules, risk })),
    ),
    ...advice.map(entryFor),
  ];
}

/** One entry of `unpend explain -o json`, without its `pod`. Scripts rely on this shape: add to it, never rename. */
export function diagnosisJson(answer: Answer, translator: Translator): object {
  const { subject, placement, remedies, highlights, notes, quotes } = answer;
  // These are the named pod's own, even where the answer is about the pod that will replace it.
  const verdicts = answer.superseded?.ownVerdicts ?? answer.verdicts ?? [];
  const candidates = placement && !placement.candidates.unmet ? placement.candidates.nodes : [];
  return {
    workload: subject ? subjectJson(subject) : null,
    headline: plainText(translator.paragraph(headlineOf(answer))),
    causes: causesOf(answer),
    candidates: candidates.map(({ node }) => node.name),
    nodes: verdicts.map(({ node, blockers }) => ({ name: node.name, blockers: blockers.map(blockerJson) })),
    fixes: nodeFixesAmong(remedies).map(fixJson),
    advice: adviceJson(answer, translator),
    notes: unique([...highlights, ...notes].map((note) => plainText(translator.show(note)))),
    quotes,
  };
}
