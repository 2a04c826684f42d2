import type { Node } from '../cluster/model/node.js';
import { managedPool } from '../cluster/owned-keys.js';
import { isControlPlaneKey } from '../cluster/reservations.js';
import { uniqueBy } from '../common/collections.js';
import { cordonNote } from '../diagnosis/evidence/blockers.js';
import { ownedBy, phrase, type Phrase, type Value } from '../i18n/phrase.js';
import type { Translator } from '../i18n/translator.js';
import type { Fix, Hazard, Objection } from '../remedies/fixes/fix.js';
import { definitionOf, type Step } from '../remedies/fixes/step.js';
import { ANY_NODE, commandFor } from '../remedies/kubectl.js';
import { asDetail, type Block, type FixReport } from './report-shape.js';

export const stepSentence = (step: Step, tense: 'step' | 'done', node: Value = step.node): Phrase =>
  // A taint stays whole, so that it can be hidden from a channel.
  phrase(`${tense}.${step.action}`, {
    node,
    ...('effect' in step ? { taint: step } : { label: definitionOf(step).argument ?? '' }),
  });

function hazardSentences(hazard: Hazard): Phrase[] {
  switch (hazard.kind) {
    case 'reserved':
      return [phrase(isControlPlaneKey(hazard.taint.key) ? 'hazard.control-plane' : 'hazard.reserved')];
    case 'unexplained-taint':
      return [
        hazard.behind.length > 0
          ? phrase('hazard.pods-behind', { workloads: hazard.behind })
          : phrase('hazard.unexplained-taint'),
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
    case 'volume-label':
    case 'daemon-sets-unseen':
    case 'recent-cordon':
      return [phrase(`hazard.${hazard.kind}`)];
  }
}

export function objectionSentences(node: string, objection: Objection, translator: Translator): Phrase[] {
  switch (objection.kind) {
    case 'maintenance':
      return [
        phrase('withheld.maintenance', {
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
    case 'unhealthy':
    case 'deleting':
    case 'data-elsewhere':
    case 'has-own-pool':
    case 'would-not-help':
      return [phrase(`withheld.${objection.kind}`, { node })];
  }
}

/** `waiting` is the number of the workload's pods that have no node. An approver sees all but its detail. */
export function fixReport(fix: Fix, node: Node, waiting: number, translator: Translator): FixReport {
  const { steps, hazards, candidates, admits, contested, schedules } = fix;
  const isOpen = candidates !== undefined && candidates.length !== 1;
  const pool = steps.some(({ action }) => action !== 'uncordon') ? managedPool(node) : undefined;
  const paragraph = (sentences: Phrase[]): Block[] =>
    sentences.length > 0 ? [{ type: 'text', text: translator.paragraph(sentences) }] : [];
  const action = [
    ...steps.map((step) => stepSentence(step, 'step', isOpen ? phrase('item.node-with-data') : step.node)),
    ...uniqueBy(hazards.flatMap(hazardSentences), (sentence) => JSON.stringify(sentence)),
  ];
  const effects = [
    ...(isOpen && candidates.length > 0 ? [phrase('fix.candidates', { nodes: candidates })] : []),
    ...(steps.some(({ action: kind }) => kind === 'uncordon') ? [cordonNote(node)] : []),
    ...(admits.length > 0 ? [phrase('fix.admits', { workloads: admits })] : []),
    ...(contested ? [phrase('fix.contested')] : []),
  ];
  const lasting = pool ? [phrase('fix.managed', { kind: { plain: pool.kind }, pool: pool.name })] : [];
  const overwrites = hazards.some(({ kind }) => kind === 'relabel');
  return {
    title: translator.say(`fix.title.${fix.risk}`, { schedules, count: Math.max(waiting, schedules) }),
    blocks: [...paragraph(action), ...paragraph(effects), ...paragraph(lasting).map(asDetail)],
    commands: steps.map((step) => commandFor(isOpen ? { ...step, node: ANY_NODE } : step, overwrites)).join('\n'),
  };
}
