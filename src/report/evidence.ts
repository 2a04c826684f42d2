import { formatAmount } from '../cluster/quantity.js';
import { isControlPlaneKey } from '../cluster/reservations.js';
import { groupBy, sumBy } from '../common/collections.js';
import { resourceName } from '../diagnosis/amounts.js';
import {
  causeToAdviseOn,
  errorOf,
  followsFrom,
  type BlockedNodes,
  type Diagnosis,
  type Finding,
  type Gauge,
} from '../diagnosis/diagnosis.js';
import type { Note } from '../diagnosis/note.js';
import { phrase, withoutRepeats, type Phrase } from '../i18n/phrase.js';
import { Translator } from '../i18n/translator.js';
import { asDetail, BAR_CELLS, barOf, moreBlocks, paragraphOf, type Block } from './answer.js';
import { blockerLine } from './blockers.js';
import { findingSentences } from './headline.js';
import { quoteBlocks } from './quotes.js';

const MOST_GROUPS = 5;
const MOST_BLOCKERS_PER_GROUP = 6;
const MOST_OTHER_FINDINGS = 6;
const MOST_OTHER_GROUPS = 3;

const nodeCountIn = (groups: readonly BlockedNodes[]): number => sumBy(groups, ({ nodes }) => nodes.length);

function nodeRows(groups: readonly BlockedNodes[], translator: Translator): Block[] {
  if (groups.length === 0) return [];
  const rows = groups.slice(0, MOST_GROUPS).map(({ nodes, blockers }) => {
    const lines = blockers.slice(0, MOST_BLOCKERS_PER_GROUP).map((blocker) => translator.show(blockerLine(blocker)));
    if (blockers.length > lines.length)
      lines.push(translator.say('list.more', { count: blockers.length - lines.length }));
    return { label: translator.list(nodes, 2), text: translator.join(lines, 'join.clauses') };
  });
  const further = nodeCountIn(groups.slice(MOST_GROUPS));
  return [{ type: 'rows', rows }, ...moreBlocks('report.further-nodes', further, translator)];
}

function gaugeBlocks(gauges: readonly Gauge[], translator: Translator): Block[] {
  return [...groupBy(gauges, ({ resource }) => resource)].map(([resource, nodes]) => {
    const lines = nodes.map(({ node, used, allocatable }) => {
      const bar = barOf(Number((used * BigInt(BAR_CELLS)) / allocatable));
      const figures = `${formatAmount(resource, used)} / ${formatAmount(resource, allocatable)}`;
      return `${bar} ${figures}  ${node}`;
    });
    return {
      type: 'quote',
      lead: translator.say('report.gauges', { resource: resourceName(resource) }),
      quote: lines.join('\n'),
    };
  });
}

/** One line for all the nodes that the pod was never meant for. */
function otherNodesLine(groups: readonly BlockedNodes[], translator: Translator): Block[] {
  if (groups.length === 0) return [];
  const items = groups.slice(0, MOST_OTHER_GROUPS).map(({ nodes, blockers }) =>
    translator.say('item.nodes-and-reason', {
      nodes: { spans: translator.list(nodes, 2) },
      reason: blockerLine(blockers[0]!),
    }),
  );
  const count = nodeCountIn(groups.slice(MOST_OTHER_GROUPS));
  const listed = { spans: translator.join(items, 'join.clauses') };
  const nodes = count > 0 ? phrase('list.and-more', { items: listed, count }) : listed;
  return [{ type: 'aside', text: translator.say('report.other-nodes', { nodes }) }];
}

function lessonOn(finding: Finding): Phrase[] {
  const cause = finding.kind === 'held' && finding.cause === 'quota' ? 'queue' : causeToAdviseOn(finding);
  if (cause === 'unknown' || errorOf(finding)?.class === 'unstated') return [];
  const blocker = finding.kind === 'blocker' ? finding.blocker : undefined;
  const key = blocker?.cause === 'taint' ? blocker.taint.key : finding.kind === 'reported' && finding.clause.topic;
  const isOfControlPlane = cause === 'taint' && key && isControlPlaneKey(key);
  return [phrase(`lesson.${cause}`), ...(isOfControlPlane ? [phrase('lesson.control-plane')] : [])];
}

/** All that stands behind the headline. A note is left out if the headline has it, or if it is `saidElsewhere`. */
export function evidenceBlocks(
  diagnosis: Diagnosis,
  saidElsewhere: readonly Phrase[],
  translator: Translator,
): Block[] {
  const { findings, placement, highlights, notes } = diagnosis;
  // Blockers are already in the list of nodes.
  const further = findings
    .slice(1)
    .filter((finding) => finding.kind !== 'blocker')
    .filter((finding) => !followsFrom(finding, findings[0]))
    .slice(0, MOST_OTHER_FINDINGS)
    .flatMap(findingSentences);
  const remarks = withoutRepeats<Note>(notes, [...highlights, ...saidElsewhere]);
  return [
    ...[
      ...nodeRows(placement?.groups ?? [], translator),
      ...otherNodesLine(placement?.otherGroups ?? [], translator),
      ...paragraphOf(further, translator),
      ...gaugeBlocks(placement?.gauges ?? [], translator),
    ].map(asDetail),
    ...remarks.map((note): Block => ({ type: 'text', text: translator.show(note), isDetail: note.role !== 'caveat' })),
    ...quoteBlocks(diagnosis, translator),
    ...paragraphOf(lessonOn(findings[0]), translator, 'aside').map(asDetail),
  ];
}
