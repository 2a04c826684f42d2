import { isOfNode, isOfRunbook } from '../cluster/change.js';
import type { Serving } from '../cluster/rollouts.js';
import type { Diagnosis } from '../diagnosis/diagnosis.js';
import { joinText, plainText, type Text } from '../i18n/text.js';
import { Translator, type Audience } from '../i18n/translator.js';
import { inContext } from '../remedies/kubectl.js';
import type { Objection } from '../remedies/objections.js';
import { isFix, type Answer, type Fix } from '../remedies/remedy.js';
import { evidenceBlocks } from './evidence.js';
import { nodeFixReport, objectionSentences } from './fixes.js';
import { headlineOf } from './headline.js';
import { adviceBlocks, revealsTaints, shownRemedies, suggestionReport } from './remedies.js';
import type { Block, FixReport, Report } from './report-shape.js';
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

function withheldBlocks({ withheld, remedies }: Answer, hasFix: boolean, translator: Translator): Block[] {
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
export function reportOf(answer: Answer, audience: Audience, waiting = 1): Report {
  const { subject, verdicts = [], advice } = answer;
  const translator = new Translator(
    { ...audience, namespace: subject?.namespace },
    answer.quotes.map(({ text }) => text),
  );
  const shown = shownRemedies(answer, audience);
  const fixable = shown.filter(isFix);
  const reportOn = (fix: Fix): FixReport =>
    isOfNode(fix.change)
      ? nodeFixReport(fix, verdicts.find(({ node }) => node.name === fix.change.target.name)!.node, waiting, translator)
      : (isOfRunbook(fix.change) ? runbookFixReport : workloadFixReport)(fix, waiting, translator);
  const fixes = fixable.map((fix) => {
    const report = reportOn(fix);
    return { ...report, commands: inContext(report.commands, audience.namedCluster), isDetail: fix.isLastResort };
  });
  const wordsOf = (block: Block): string => (block.type === 'text' ? plainText(block.text) : '');
  const saidByFixes = fixes.flatMap(({ blocks }) => blocks.map(wordsOf)).join('\n');
  return {
    headline: translator.paragraph(headlineOf(answer)),
    why: evidenceBlocks(answer, translator).filter((block) => !wordsOf(block) || !saidByFixes.includes(wordsOf(block))),
    fixes,
    remedies: shown.map((remedy) =>
      isFix(remedy) ? { fix: fixable.indexOf(remedy) } : suggestionReport(remedy, waiting, translator),
    ),
    withheld: withheldBlocks(answer, fixable.length > 0, translator),
    advice: advice
      .filter((one) => !(one.revealsTaints && audience.hidesTaints))
      .flatMap((one) => adviceBlocks(one, translator)),
  };
}
