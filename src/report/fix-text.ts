import { isOfNode, isOfRunbook, type Change } from '../cluster/change.js';
import type { Node } from '../cluster/model/node.js';
import { subjectKey, type Subject } from '../cluster/model/workload.js';
import { opensNodeWider, stepsOf } from '../cluster/node-change.js';
import { managedPool } from '../cluster/pools.js';
import { changesTemplate } from '../cluster/template-change.js';
import { groupBy, unique, uniqueBy } from '../common/collections.js';
import { poolName } from '../diagnosis/candidates/scope.js';
import { cordonNote } from '../diagnosis/evidence/blockers.js';
import { ownedBy, phrase, type Phrase } from '../i18n/phrase.js';
import { MOST_LISTED, type Translator } from '../i18n/translator.js';
import { othersSentences } from '../remedies/capacity/add-nodes.js';
import { printCommand, script, type Command } from '../remedies/command.js';
import { figuresOf, verbOf } from '../remedies/figures.js';
import { ANY_NODE, commandFor } from '../remedies/kubectl.js';
import type { Explanation, Fix } from '../remedies/remedy.js';
import { asDetail, paragraphOf, type PartText } from './answer.js';
import { changeSentences, costSentences, deletionSentence, diffOf, hazardSentences, restartSentence } from './fixes.js';

/** What a fix says, in no language yet. An approver sees its action, its diff and its effects. */
interface Wording {
  /** What is changed, and what is risky about that. */
  action: Phrase[];
  diff?: string;
  effects?: Phrase[];
  details?: Phrase[];
  /** These are details too, and are set smaller. */
  asides?: Phrase[];
  /** They make the same change by hand. */
  commands: Command[];
}

/** A hazard that only some of the nodes to choose from have is told with their names. */
function hazardsAcross(choices: readonly Fix[]): Phrase[] {
  const told = choices.flatMap(({ change, hazards }) =>
    hazards.flatMap(hazardSentences).map((sentence) => ({ node: change.target.name, sentence })),
  );
  return Array.from(groupBy(told, ({ sentence }) => JSON.stringify(sentence)).values(), (alike) => {
    const [{ sentence }] = alike;
    const nodes = unique(alike.map(({ node }) => node));
    return nodes.length === choices.length ? sentence : phrase('hazard.on-nodes', { nodes, hazard: sentence });
  });
}

/** A long list of workloads is cut, but an approver must see every namespace that a node is opened to. */
function admitsSentences(admits: readonly Subject[], change: Change, translator: Translator): Phrase[] {
  if (admits.length === 0) return [];
  const namespaces = unique(admits.map(({ namespace }) => namespace)).map((namespace) => ownedBy(namespace, namespace));
  const isCut = admits.length > MOST_LISTED + 1 && opensNodeWider(change);
  return [
    phrase('fix.admits', { workloads: admits }),
    ...(isCut
      ? [phrase('fix.admits-namespaces', { namespaces: { spans: translator.list(namespaces, Infinity) } })]
      : []),
  ];
}

function nodeWording(fix: Fix, node: Node, translator: Translator): Wording {
  const { change, choices, outcome } = fix;
  const steps = stepsOf(change);
  const isOpen = choices !== undefined && choices.length !== 1;
  const targets = choices?.length ? choices : [fix];
  const admitted = targets.flatMap((target) => target.outcome.admits);
  const pool = opensNodeWider(change) ? managedPool(node) : undefined;
  const overwrites = targets.some(({ hazards }) => hazards.some(({ kind }) => kind === 'relabel'));
  return {
    action: [
      ...changeSentences(change, 'step', isOpen ? phrase('item.node-with-data') : undefined),
      ...hazardsAcross(targets),
    ],
    effects: [
      ...(isOpen && choices.length > 0
        ? [phrase('fix.candidates', { nodes: choices.map((choice) => choice.change.target.name) })]
        : []),
      ...(!isOpen && steps.some(({ action }) => action === 'uncordon') ? [cordonNote(node)] : []),
      ...admitsSentences(uniqueBy(admitted, subjectKey), change, translator),
      ...(outcome.contested ? [phrase('fix.contested')] : []),
    ],
    details: pool ? [phrase('fix.managed', { pool: poolName(pool) })] : [],
    commands: steps.map((step) => commandFor(isOpen ? { ...step, node: ANY_NODE } : step, overwrites)),
  };
}

function workloadWording({ parts, change, hazards, outcome }: Fix, { remedies }: Explanation): Wording {
  // A ControllerRevision is not read, so nothing tells whether an edit gives the running pods their own template back.
  const isUnread = remedies.some(({ goesBack }) => goesBack?.backTo?.kind === 'ControllerRevision');
  const mayGoBack = outcome.restarts > 0 && changesTemplate(change) && isUnread;
  const restarts = [restartSentence(outcome.restarts), ...(mayGoBack ? [phrase('fix.may-go-back')] : [])];
  return {
    action: [...changeSentences(change, 'step'), ...restarts, ...hazards.flatMap(hazardSentences)],
    diff: diffOf(change),
    effects: outcome.toDelete.length > 0 ? [deletionSentence(change.target, outcome.toDelete)] : [],
    asides: [phrase('fix.change-the-source'), ...parts.flatMap(({ caveats = [] }) => caveats)],
    commands: parts.flatMap(({ command }) => command ?? []),
  };
}

const runbookWording = ({ parts, change, outcome }: Fix): Wording => ({
  action: [...changeSentences(change, 'step'), phrase('runbook.no-undo')],
  effects: othersSentences(outcome.admits),
  asides: [phrase('runbook.by-hand'), ...parts.flatMap(({ says, caveats = [] }) => [...says, ...caveats])],
  commands: parts.flatMap(({ command }) => command ?? []),
});

export function wordingOf(fix: Fix, explanation: Explanation, translator: Translator): Wording {
  const { change } = fix;
  if (isOfRunbook(change)) return runbookWording(fix);
  if (!isOfNode(change)) return workloadWording(fix, explanation);
  return nodeWording(fix, explanation.verdicts!.find(({ node }) => node.name === change.target.name)!.node, translator);
}

export function fixText(fix: Fix, wording: Wording, translator: Translator): PartText {
  const { kind, risk, change, outcome } = fix;
  const { action, diff, effects = [], details = [], asides = [] } = wording;
  const counts = figuresOf(fix);
  const isUnsure = outcome.contested || outcome.unsureScheduler;
  const title = isOfNode(change)
    ? [phrase(isUnsure ? `fix.title.contested.${risk}` : `fix.title.${risk}`, counts)]
    : [phrase(`remedy.${kind}`), phrase(`fix.risk.${risk}`), phrase(`remedy.${verbOf(fix)}`, counts)];
  const byHand = script(wording.commands);
  return {
    title: translator.facts(...title),
    blocks: [
      ...paragraphOf([...action, ...costSentences(outcome)], translator),
      ...(diff === undefined ? [] : [{ type: 'code', code: diff } as const]),
      ...paragraphOf(effects, translator),
      ...[...paragraphOf(details, translator), ...paragraphOf(asides, translator, 'aside')].map(asDetail),
    ],
    commands: byHand && printCommand(byHand, translator.audience.namedCluster),
    isDetail: fix.isLastResort,
  };
}
