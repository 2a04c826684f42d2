import { isOfNode, isOfRunbook } from '../cluster/change.js';
import type { Serving } from '../cluster/rollouts.js';
import type { Diagnosis } from '../diagnosis/diagnosis.js';
import { joinText, plainText, type Text } from '../i18n/text.js';
import { Translator, type Audience } from '../i18n/translator.js';
import { inContext } from '../remedies/kubectl.js';
import type { Objection } from '../remedies/objections.js';
import { isFix, type Explanation, type Fix } from '../remedies/remedy.js';
import { evidenceBlocks } from './evidence.js';
import { nodeFixReport, objectionSentences } from './fixes.js';
import { headlineOf } from './headline.js';
import { adviceBlocks, partIdOf, revealsTaints, shownRemedies, suggestionReport } from './remedies.js';
import type { Answer, Block, Part, PartText } from './answer.js';
import { runbookFixReport } from './runbook-fix.js';
import { workloadFixReport } from './workload-fix.js';

/** For an answer that has no thread, with `count` pods. */
export function titleOf({ subject }: Diagnosis, count: number, translator: Translator, replicas?: Serving): Text {
  const pods = count > 1 ? [translator.say('fact.pods', { count })] : [];
  const parts = [
    subject
      ? translator.say(subject.isParentPod ? 'head.parent.stuck' : 'head.stuck', { name: subject.name })
      : translator.say('head.unnamed'),
    ...(subject?.namespace ? [translator.say('fact.namespaces', { namespaces: [subject.namespace], count: 1 })] : []),
    ...(replicas ? [translator.say('fact.serving', { serving: replicas.serving, count: replicas.wanted })] : pods),
  ];
  return joinText(parts, ' · ');
}

/** These say whom to turn to, where the reader would otherwise look for a button. */
const OWNED: readonly Objection['kind'][] = ['maintenance', 'deleting', 'owned-taint', 'policy'];

function withheldBlocks({ withheld, remedies }: Explanation, hasFix: boolean, translator: Translator): Block[] {
  const hidden =
    translator.audience.hidesTaints && remedies.some(revealsTaints) ? [translator.say('withheld.hidden-taint')] : [];
  return [
    ...withheld.map(({ node, objection }, at): Block => ({
      type: 'text',
      text: translator.paragraph(objectionSentences(node, objection, translator)),
      isDetail: hasFix || at > 0 || !OWNED.includes(objection.kind),
    })),
    ...hidden.map((text): Block => ({ type: 'text', text })),
  ];
}

/** `waiting` is how many of the workload's pods have no node. */
export function answerOf(explanation: Explanation, audience: Audience, waiting = 1): Answer {
  const { subject, verdicts = [], advice } = explanation;
  const translator = new Translator(
    { ...audience, namespace: subject?.namespace },
    explanation.quotes.map(({ text }) => text),
  );
  const textOf = (fix: Fix): PartText =>
    isOfNode(fix.change)
      ? nodeFixReport(fix, verdicts.find(({ node }) => node.name === fix.change.target.name)!.node, waiting, translator)
      : (isOfRunbook(fix.change) ? runbookFixReport : workloadFixReport)(fix, waiting, translator);
  const remedies = shownRemedies(explanation, audience).map((remedy): Part => {
    const id = partIdOf(remedy);
    if (!isFix(remedy)) return { id, role: 'suggestion', ...suggestionReport(remedy, waiting, translator) };
    const text = textOf(remedy);
    const commands = inContext(text.commands!, audience.namedCluster);
    return { id, role: 'fix', ...text, commands, isDetail: remedy.isLastResort };
  });
  const fixes = remedies.filter(({ role }) => role === 'fix');
  const wordsOf = (block: Block): string => (block.type === 'text' ? plainText(block.text) : '');
  const saidByFixes = fixes.flatMap(({ blocks }) => blocks.map(wordsOf)).join('\n');
  const part = (role: 'withheld' | 'why' | 'advice', blocks: Block[]): Part[] =>
    blocks.length > 0 ? [{ id: role, role, title: translator.say(`report.${role}`), blocks }] : [];
  const why = evidenceBlocks(explanation, translator);
  const shownAdvice = advice.filter((one) => !(one.revealsTaints && audience.hidesTaints));
  return {
    mark: 'bad',
    title: titleOf(explanation, 1, new Translator(audience)),
    headline: translator.paragraph(headlineOf(explanation)),
    parts: [
      ...remedies,
      ...part('withheld', withheldBlocks(explanation, fixes.length > 0, translator)),
      ...part(
        'why',
        why.filter((block) => !wordsOf(block) || !saidByFixes.includes(wordsOf(block))),
      ),
      ...part(
        'advice',
        shownAdvice.flatMap((one) => adviceBlocks(one, translator)),
      ),
    ],
  };
}
