import { isOfNode } from '../../cluster/change.js';
import type { Subject } from '../../cluster/model/workload.js';
import { linkTo } from '../../cluster/git-links.js';
import type { GitPlace } from '../../cluster/git-source.js';
import { stepsOf } from '../../cluster/node-change.js';
import { unique } from '../../common/collections.js';
import { causesOf } from '../../diagnosis/diagnosis.js';
import { plainText } from '../../i18n/text.js';
import type { Translator } from '../../i18n/translator.js';
import { nodeFixesAmong, type Advice, type Explanation, type Fix } from '../../remedies/remedy.js';
import { blockerJson } from '../../report/blockers.js';
import { headlineOf } from '../../report/headline.js';
import { placesFor, sourceTexts } from '../../report/source.js';
import type { Patch, Patches } from './patches.js';

const subjectJson = ({ namespace, kind, name }: Subject): object => ({ namespace, kind, name });

const fixJson = ({ risk, change, outcome, choices }: Fix): object => ({
  risk,
  steps: stepsOf(change),
  schedules: outcome.schedules,
  admits: outcome.admits.map(subjectJson),
  candidates: choices?.map((choice) => choice.change.target.name),
});

const placeJson = (place: GitPlace): object => ({
  role: place.role,
  repository: place.repository.url,
  revision: place.repository.revision,
  paths: place.paths,
  link: linkTo(place),
});

function patchJson(patch: Patch | undefined, translator: Translator): object | undefined {
  if (!patch || 'gitPatch' in patch) return patch && { gitPatch: patch.gitPatch };
  return { noGitPatch: { reason: patch.reason, text: plainText(translator.show(patch.says)) } };
}

function adviceJson({ remedies, advice }: Explanation, translator: Translator, patches?: Patches): object[] {
  const entryFor = ({ says, caveats = [], source, command, yaml, addNodes }: Advice): object => ({
    text: plainText(
      translator.join(
        [translator.paragraph([...says, ...caveats]), ...sourceTexts(source, translator)],
        'join.sentences',
      ),
    ),
    sources: source && placesFor(source, translator.audience).map(placeJson),
    command,
    yaml,
    addNodes,
  });
  const suggestions = remedies.filter(({ change }) => !isOfNode(change));
  return [
    ...suggestions.flatMap((remedy) =>
      remedy.parts.map((part, at, { length }) => ({
        ...entryFor(part),
        kind: remedy.kind,
        schedules: remedy.outcome?.schedules,
        risk: remedy.risk,
        ...(at === length - 1 && patchJson(patches?.get(remedy), translator)),
      })),
    ),
    ...advice.map(entryFor),
  ];
}

/** One entry of `unpend explain -o json`, without its `pod`. Scripts rely on this shape: add to it, never rename. */
export function diagnosisJson(answer: Explanation, translator: Translator, patches?: Patches): object {
  const { subject, placement, remedies, highlights, notes, quotes } = answer;
  // These are the named pod's own, even where the answer is about the pod that will replace it or the nodes to come.
  const verdicts = answer.superseded?.ownVerdicts ?? answer.presentVerdicts ?? answer.verdicts ?? [];
  const candidates = placement && !placement.candidates.unmet ? placement.candidates.nodes : [];
  return {
    workload: subject ? subjectJson(subject) : null,
    headline: plainText(translator.paragraph(headlineOf(answer))),
    causes: causesOf(answer),
    candidates: candidates.map(({ node }) => node.name),
    nodes: verdicts.map(({ node, blockers }) => ({ name: node.name, blockers: blockers.map(blockerJson) })),
    fixes: nodeFixesAmong(remedies).map(fixJson),
    advice: adviceJson(answer, translator, patches),
    notes: unique([...highlights, ...notes].map((note) => plainText(translator.show(note)))),
    quotes,
  };
}
