import type { Node } from '../cluster/model/node.js';
import { isControlPlaneKey, managedPool } from '../cluster/owned-keys.js';
import { cordonNote } from '../diagnosis/evidence/blockers.js';
import { phrase, type Phrase, type Value } from '../i18n/phrase.js';
import type { Translator } from '../i18n/translator.js';
import type { Fix, Hazard, Objection } from '../remedies/fixes/fix.js';
import { definitionOf, type Step } from '../remedies/fixes/step.js';
import { ANY_NODE, commandFor } from '../remedies/kubectl.js';
import type { FixReport } from './report-shape.js';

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
          marker: translator.audience.hidesTaints ? phrase('hidden.taint') : objection.marker,
        }),
      ];
    case 'owned-taint':
      return [phrase(`withheld.taint.${objection.owner}`, { node, taint: objection.taint })];
    case 'owned-label':
      return [phrase(`withheld.label.${objection.owner}`, { node, key: objection.key })];
    case 'relied-on':
      return [phrase('withheld.relied-on', { node, key: objection.key, user: objection.by })];
    case 'unverifiable':
      return [phrase('withheld.unverifiable', { node, key: objection.key })];
    case 'policy':
      return [phrase('withheld.policy', { node, action: objection.step.action })];
    case 'unhealthy':
    case 'deleting':
    case 'control-plane':
    case 'would-not-help':
      return [phrase(`withheld.${objection.kind}`, { node })];
  }
}

/** `waiting` is the number of the workload's pods that have no node. */
export function fixReport(
  fix: Fix,
  node: Node,
  waiting: number,
  translator: Translator,
  told: readonly Phrase[],
): FixReport {
  const isOpen = fix.candidates !== undefined && fix.candidates.length !== 1;
  const pool = managedPool(node);
  const cordon = cordonNote(node);
  const needsCordonNote =
    fix.steps.some(({ action }) => action === 'uncordon') &&
    !told.some((note) => JSON.stringify(note) === JSON.stringify(cordon));
  const paragraphs: Phrase[][] = [
    [
      ...fix.steps.map((step) => stepSentence(step, 'step', isOpen ? phrase('item.node-with-data') : step.node)),
      ...fix.hazards.flatMap(hazardSentences),
    ],
    [
      ...(isOpen && fix.candidates?.length ? [phrase('fix.candidates', { nodes: fix.candidates })] : []),
      ...(needsCordonNote ? [cordon] : []),
      ...(fix.admits.length > 0 ? [phrase('fix.admits', { workloads: fix.admits })] : []),
      ...(fix.contested ? [phrase('fix.contested')] : []),
      ...(pool && fix.steps.some(({ action }) => action !== 'uncordon')
        ? [phrase('fix.managed', { kind: { plain: pool.kind }, pool: pool.name })]
        : []),
    ],
  ];
  const overwrites = fix.hazards.some(({ kind }) => kind === 'relabel');
  return {
    title: translator.say(`fix.title.${fix.risk}`, {
      schedules: fix.schedules,
      count: Math.max(waiting, fix.schedules),
    }),
    blocks: paragraphs
      .filter((sentences) => sentences.length > 0)
      .map((sentences) => ({ type: 'text', text: translator.paragraph(sentences) })),
    commands: fix.steps.map((step) => commandFor(isOpen ? { ...step, node: ANY_NODE } : step, overwrites)).join('\n'),
  };
}
