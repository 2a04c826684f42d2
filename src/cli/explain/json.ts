import { formatRequirement } from '../../cluster/model/selectors.js';
import { formatAmount } from '../../cluster/quantity.js';
import { causesOf, type Diagnosis } from '../../diagnosis/diagnosis.js';
import { plainText } from '../../i18n/text.js';
import type { Translator } from '../../i18n/translator.js';
import type { Fix } from '../../remedies/fixes/fix.js';
import { headlineOf } from '../../report/headline.js';
import type { Blocker } from '../../scheduler/blocker.js';

function blockerJson(blocker: Blocker): object {
  const { cause } = blocker;
  const holder =
    'holder' in blocker ? { holder: { namespace: blocker.holder.namespace, name: blocker.holder.name } } : {};
  switch (blocker.cause) {
    case 'taint':
    case 'node-unhealthy':
      return { cause, ...blocker.taint };
    case 'node-selector':
      return { cause, unmet: blocker.unmet.map(formatRequirement) };
    case 'host-port':
      return { cause, ...blocker.port, ...holder };
    case 'insufficient-resource': {
      const { resource, requested, used, allocatable } = blocker;
      return {
        cause,
        resource,
        requested: formatAmount(resource, requested),
        used: formatAmount(resource, used),
        allocatable: formatAmount(resource, allocatable),
      };
    }
    case 'volume-in-use':
      return { cause, volume: blocker.volume, ...holder };
    case 'pvc-missing':
      return { cause, claim: blocker.claimName, why: blocker.why };
    case 'pvc-unbound':
      return { cause, claim: blocker.claim.name, why: blocker.why };
    case 'volume-node-affinity':
    case 'volume-zone':
      return {
        cause,
        claim: blocker.claim.name,
        volume: blocker.volume.name,
        unmet: blocker.unmet.map(formatRequirement),
      };
    case 'topology-spread':
      return { cause, topologyKey: blocker.constraint.topologyKey, ...blocker.skew };
    case 'pod-affinity':
    case 'pod-anti-affinity':
      return { cause, topologyKey: blocker.term.topologyKey, ...holder };
    case 'cordoned':
    case 'too-many-pods':
    case 'volume-limit':
      return blocker;
  }
}

const fixJson = ({ risk, steps, schedules, admits, candidates }: Fix): object => ({
  risk,
  steps,
  schedules,
  admits,
  candidates,
});

/** One entry of `unpend explain -o json`, without its `pod`. Scripts rely on this shape: add to it, never rename. */
export function diagnosisJson(diagnosis: Diagnosis, translator: Translator): object {
  const { subject, verdicts = [], fixes = [], advice, notes, quotes } = diagnosis;
  return {
    workload: subject ?? null,
    headline: plainText(translator.paragraph(headlineOf(diagnosis))),
    causes: causesOf(diagnosis),
    nodes: verdicts.map(({ node, blockers }) => ({ name: node.name, blockers: blockers.map(blockerJson) })),
    fixes: fixes.map(fixJson),
    advice: advice.map(({ says, command, yaml }) => ({ text: plainText(translator.paragraph(says)), command, yaml })),
    notes: notes.map((note) => plainText(translator.show(note))),
    quotes,
  };
}
