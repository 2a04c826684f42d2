import { isOfRunbook, type Change } from '../cluster/change.js';
import { isDeclared } from '../cluster/maintenance.js';
import type { Node } from '../cluster/model/node.js';
import { subjectKey, type Subject } from '../cluster/model/workload.js';
import { argumentOf, opensNodeWider, stepsOf, type Step } from '../cluster/node-change.js';
import { managedPool } from '../cluster/pools.js';
import { isControlPlaneKey } from '../cluster/reservations.js';
import { workloadActionOf } from '../cluster/template-change.js';
import { groupBy, unique, uniqueBy } from '../common/collections.js';
import { poolName } from '../diagnosis/candidates/scope.js';
import { cordonNote } from '../diagnosis/evidence/blockers.js';
import { ownedBy, phrase, type Phrase, type Value } from '../i18n/phrase.js';
import { MOST_LISTED, type Translator } from '../i18n/translator.js';
import type { Hazard } from '../remedies/hazards.js';
import { ANY_NODE, commandFor } from '../remedies/kubectl.js';
import type { Objection } from '../remedies/objections.js';
import type { Fix } from '../remedies/remedy.js';
import { asDetail, type Block, type PartText } from './answer.js';
import { runbookSentence } from './runbook-fix.js';

const stepSentence = (step: Step, tense: 'step' | 'done', node: Value = step.node): Phrase =>
  // A taint stays whole, so that it can be hidden from a channel.
  phrase(`${tense}.${step.action}`, {
    node,
    ...('effect' in step ? { taint: step } : { label: argumentOf(step) }),
  });

export function changeSentences(change: Change, tense: 'step' | 'done', node?: Value): Phrase[] {
  if (isOfRunbook(change)) return [runbookSentence(change, tense)];
  const action = workloadActionOf(change);
  return action
    ? [phrase(`${tense}.${action}`, { workload: change.target.name })]
    : stepsOf(change).map((step) => stepSentence(step, tense, node));
}

export function hazardSentences(hazard: Hazard): Phrase[] {
  switch (hazard.kind) {
    case 'reserved':
      return [phrase(isControlPlaneKey(hazard.taint.key) ? 'hazard.control-plane' : 'hazard.reserved')];
    case 'unexplained-taint':
      return [
        hazard.behind.length > 0
          ? phrase('hazard.pods-behind', { workloads: hazard.behind })
          : phrase('hazard.unexplained-taint'),
      ];
    case 'tolerates-reserved':
      return [
        hazard.behind.length > 0
          ? phrase('advice.ask-those-behind', { workloads: hazard.behind })
          : phrase('hazard.tolerates-reserved'),
      ];
    case 'label-in-use':
    case 'other-volumes':
      return [phrase(`hazard.${hazard.kind}`, { label: `${hazard.label.key}=${hazard.label.value}` })];
    case 'relabel':
      return [phrase('hazard.relabel', { label: `${hazard.key}=${hazard.previous}` })];
    case 'daemon-sets':
      return (['starts', 'stops'] as const).flatMap((change) =>
        hazard[change].length > 0 ? [phrase(`hazard.${change}`, { names: hazard[change] })] : [],
      );
    case 'typo':
      return [phrase('hazard.typo', { known: `${hazard.correction.key}=${hazard.correction.value}` })];
    case 'terminating-pods':
      return [phrase('hazard.terminating-pods', { count: hazard.count })];
    default:
      return [phrase(`hazard.${hazard.kind}`)];
  }
}

export function objectionSentences(node: string, objection: Objection, translator: Translator): Phrase[] {
  switch (objection.kind) {
    case 'leaves-its-pool':
      return [phrase('withheld.leaves-its-pool', { node, label: `${objection.label.key}=${objection.label.value}` })];
    case 'not-its-own-label':
    case 'runtime-label':
      return [phrase(`withheld.${objection.kind}`, { key: objection.key })];
    case 'maintenance':
      return [
        phrase(isDeclared(objection.marker) ? 'withheld.marked' : 'withheld.maintenance', {
          node,
          marker: translator.audience.hidesTaints ? phrase('hidden.text') : objection.marker,
        }),
      ];
    case 'owned-taint':
      return [phrase(`withheld.taint.${objection.owner}`, { node, taint: objection.taint })];
    case 'owned-label':
      return [phrase(`withheld.label.${objection.owner}`, { node, key: objection.key })];
    case 'relied-on': {
      const { key, by } = objection;
      return [
        phrase('withheld.relied-on', {
          node,
          key,
          user: 'namespace' in by ? by : ownedBy(by.claimRef?.namespace, by.name),
        }),
      ];
    }
    case 'reserved':
      return [
        phrase(isControlPlaneKey(objection.taint.key) ? 'withheld.control-plane' : 'withheld.reserved', {
          node,
          taint: objection.taint,
        }),
      ];
    case 'unverifiable':
      return [phrase('withheld.unverifiable', { node, key: objection.key })];
    case 'policy':
      return [phrase('withheld.policy', { node, action: objection.step.action })];
    case 'drain':
    case 'unhealthy':
    case 'deleting':
    case 'data-elsewhere':
    case 'has-own-pool':
    case 'windows':
    case 'would-not-help':
      return [phrase(`withheld.${objection.kind}`, { node })];
  }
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

/** `waiting` is the number of the workload's pods that have no node. An approver sees all but its detail. */
export function nodeFixReport(fix: Fix, node: Node, waiting: number, translator: Translator): PartText {
  const {
    change,
    choices,
    outcome: { contested, schedules },
  } = fix;
  const steps = stepsOf(change);
  const isOpen = choices !== undefined && choices.length !== 1;
  const targets = choices?.length ? choices : [fix];
  const pool = opensNodeWider(change) ? managedPool(node) : undefined;
  const paragraph = (sentences: Phrase[]): Block[] =>
    sentences.length > 0 ? [{ type: 'text', text: translator.paragraph(sentences) }] : [];
  const action = [
    ...steps.map((step) => stepSentence(step, 'step', isOpen ? phrase('item.node-with-data') : step.node)),
    ...hazardsAcross(targets),
  ];
  const effects = [
    ...(isOpen && choices.length > 0
      ? [phrase('fix.candidates', { nodes: choices.map((choice) => choice.change.target.name) })]
      : []),
    ...(!isOpen && steps.some(({ action: kind }) => kind === 'uncordon') ? [cordonNote(node)] : []),
    ...admitsSentences(
      uniqueBy(
        targets.flatMap(({ outcome }) => outcome.admits),
        subjectKey,
      ),
      change,
      translator,
    ),
    ...(contested ? [phrase('fix.contested')] : []),
  ];
  const lasting = pool ? [phrase('fix.managed', { pool: poolName(pool) })] : [];
  const overwrites = targets.some(({ hazards }) => hazards.some(({ kind }) => kind === 'relabel'));
  return {
    title: translator.say(`fix.title.${fix.risk}`, { schedules, count: Math.max(waiting, schedules) }),
    blocks: [...paragraph(action), ...paragraph(effects), ...paragraph(lasting).map(asDetail)],
    commands: steps.map((step) => commandFor(isOpen ? { ...step, node: ANY_NODE } : step, overwrites)).join('\n'),
  };
}
