import { formatAmount } from '../cluster/quantity.js';
import { groupBy, uniqueBy } from '../common/collections.js';
import type { Advice, Diagnosis, Gauge, NodeGroup } from '../diagnosis/diagnosis.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import { clip, joinText, type Text } from '../i18n/text.js';
import { Translator, type Audience } from '../i18n/translator.js';
import type { Fix } from '../remedies/fixes/fix.js';
import { blockerLine } from './blockers.js';
import { fixReport, objectionSentences } from './fixes.js';
import { findingSentences, headlineOf } from './headline.js';
import type { Block, Report } from './report-shape.js';

const MOST_GROUPS = 5;
const MOST_BLOCKERS_PER_GROUP = 6;
const MOST_OTHER_FINDINGS = 6;
const LONGEST_QUOTE = 900;
const BAR_CELLS = 10;

function nodeRows(groups: readonly NodeGroup[], translator: Translator): Block[] {
  if (groups.length === 0) return [];
  const rows = groups.slice(0, MOST_GROUPS).map(({ nodes, obstacles }) => ({
    label: translator.list(nodes, 2),
    text: translator.join(
      [
        ...obstacles.slice(0, MOST_BLOCKERS_PER_GROUP).map((blocker) => translator.show(blockerLine(blocker))),
        ...(obstacles.length > MOST_BLOCKERS_PER_GROUP
          ? [translator.say('list.more', { count: obstacles.length - MOST_BLOCKERS_PER_GROUP })]
          : []),
      ],
      'join.clauses',
    ),
  }));
  const further = groups.slice(MOST_GROUPS).reduce((sum, { nodes }) => sum + nodes.length, 0);
  return [
    { type: 'rows', rows },
    ...(further > 0
      ? [{ type: 'aside' as const, text: translator.say('report.further-nodes', { count: further }) }]
      : []),
  ];
}

function gaugeBlocks(gauges: readonly Gauge[], translator: Translator): Block[] {
  return [...groupBy(gauges, ({ resource }) => resource)].map(([resource, nodes]) => {
    const lines = nodes.map(({ node, used, allocatable }) => {
      const filled = Math.min(BAR_CELLS, Number((used * BigInt(BAR_CELLS)) / allocatable));
      const figures = `${formatAmount(resource, used)} / ${formatAmount(resource, allocatable)}`;
      return `${'█'.repeat(filled).padEnd(BAR_CELLS, '░')} ${figures}  ${node}`;
    });
    return { type: 'quote', lead: translator.say('report.gauges', { resource }), quote: lines.join('\n') };
  });
}

export function adviceBlocks({ says, yaml, command }: Advice, translator: Translator): Block[] {
  const code = [yaml, command].filter((text) => text !== undefined);
  return [
    { type: 'text', text: translator.paragraph(says) },
    ...code.map((text): Block => ({ type: 'code', code: text })),
  ];
}

/** A channel that may not see taints cannot be asked to approve their removal. */
export const visibleFixes = ({ fixes = [] }: Diagnosis, { hidesTaints }: Audience): Fix[] =>
  fixes.filter(({ steps }) => !hidesTaints || steps.every(({ action }) => action !== 'remove-taint'));

/** For an answer that has no thread, with `count` pods. */
export function titleOf({ subject }: Diagnosis, count: number, translator: Translator): Text {
  const parts = [
    subject ? translator.say('head.stuck', { name: subject.name }) : translator.say('head.unnamed'),
    ...(subject?.namespace ? [translator.say('fact.namespaces', { namespaces: [subject.namespace], count: 1 })] : []),
    ...(count > 1 ? [translator.say('fact.pods', { count })] : []),
  ];
  return joinText(parts, ' · ');
}

/** `waiting` is how many of the workload's pods have no node. */
export function reportOf(diagnosis: Diagnosis, audience: Audience, waiting = 1): Report {
  const { subject, pod, findings, verdicts = [], groups = [], notes, withheld = [] } = diagnosis;
  const translator = new Translator({ ...audience, namespace: subject?.namespace });
  const paragraph = (sentences: readonly Phrase[]): Block => ({ type: 'text', text: translator.paragraph(sentences) });
  const [first, ...others] = findings;
  // Blockers are already in the list of nodes.
  const further = others
    .filter(({ kind }) => kind !== 'blocker')
    .slice(0, MOST_OTHER_FINDINGS)
    .flatMap((finding) => findingSentences(finding, verdicts.length));
  const remarks = uniqueBy(notes, (note) => JSON.stringify(translator.show(note)));
  const quotes = diagnosis.quotes.filter(
    ({ speaker }) => !audience.hidesTaints || (speaker !== 'scheduler' && speaker !== 'autoscaler'),
  );
  const fixes = visibleFixes(diagnosis, audience);

  const containers = pod?.spec.source.containers.filter(({ role }) => role !== 'init').length;
  const lessons = [
    ...(first.cause === 'unknown' ? [] : [phrase(`lesson.${first.cause}`)]),
    ...(containers && !pod?.nodeName ? [phrase('lesson.no-node-yet', { ready: `READY 0/${containers}` })] : []),
  ];
  return {
    headline: translator.paragraph(headlineOf(diagnosis)),
    why: [
      ...nodeRows(groups, translator),
      ...(further.length > 0 ? [paragraph(further)] : []),
      ...gaugeBlocks(diagnosis.gauges ?? [], translator),
      ...remarks.map((note) => paragraph([note])),
      ...(lessons.length > 0 ? [{ type: 'aside' as const, text: translator.paragraph(lessons) }] : []),
      ...quotes.map(({ speaker, text }): Block => ({
        type: 'quote',
        lead: translator.say(`says.${speaker}`),
        quote: clip(text, LONGEST_QUOTE),
      })),
    ],
    fixes: fixes.map((fix) =>
      fixReport(fix, verdicts.find(({ node }) => node.name === fix.node)!.node, waiting, translator, notes),
    ),
    withheld: [
      ...withheld.map(({ node, objection }) => paragraph(objectionSentences(node, objection, translator))),
      ...(fixes.length < (diagnosis.fixes?.length ?? 0) ? [paragraph([phrase('withheld.hidden-taint')])] : []),
    ],
    advice: diagnosis.advice
      .filter(({ revealsTaints }) => !(revealsTaints && audience.hidesTaints))
      .flatMap((advice) => adviceBlocks(advice, translator)),
  };
}
