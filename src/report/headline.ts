import { formatSelector } from '../cluster/model/selectors.js';
import { amountOf, figureOf, resourceName } from '../diagnosis/amounts.js';
import type { Behind } from '../diagnosis/behind/behind.js';
import { hasTopic } from '../diagnosis/causes.js';
import { errorOf, type Diagnosis, type Finding } from '../diagnosis/diagnosis.js';
import { errorSentences, startUpSentence } from '../diagnosis/error-sentences.js';
import { deviceFaultSentence } from '../diagnosis/evidence/devices.js';
import { spreadDomains } from '../diagnosis/evidence/spread.js';
import type { WrongUnit } from '../diagnosis/mistakes/wrong-units.js';
import type { Hold } from '../diagnosis/queues/hold.js';
import { coversAll } from '../diagnosis/scale-up/arrival.js';
import { bringsNode, makesToFit } from '../diagnosis/scale-up/scale-up.js';
import { phrase, type Phrase, type Values } from '../i18n/phrase.js';
import type { Clause } from '../kube-messages/clauses.js';
import { innermostWords } from '../kube-messages/innermost.js';
import { candidateSentences, unmetSentence } from './candidates.js';
import { scaleUpSentences } from './scale-up.js';

/** These say more than their cause does, so each has a sentence of its own. */
const TELLING_VARIANTS = ['node-coming', 'waits-for-pod', 'deleting', 'queue', 'cloud'] as const;

const IS_SILENCE = /^(timeout|refused|no-route|no-service|no-endpoints)$/;

/** What a component's message says, in our words. */
function reportedSentence({ cause, topic, variant, error }: Omit<Clause, 'speaker' | 'text'>): Phrase {
  // A webhook with a bad certificate, for one, does answer.
  if (cause === 'webhook-unavailable' && topic && error && !IS_SILENCE.test(error.class ?? ''))
    return phrase('error.webhook', { topic: { quoted: topic } });
  const telling = TELLING_VARIANTS.find((one) => one === variant);
  if (telling) return phrase(`reported.${telling}`);
  if (topic && (cause === 'taint' || cause === 'node-unhealthy'))
    return phrase(`reported.${cause}.named`, { taint: { key: topic, effect: '' } });
  const [, kind, name] = (cause === 'config-missing' && /^(secret|configmap)s? ?"(.+)"$/i.exec(topic ?? '')) || [];
  if (kind && name)
    return phrase(`reported.config-missing.${kind.toLowerCase() as 'secret' | 'configmap'}`, {
      name: { quoted: name },
    });
  if (cause === 'insufficient-resource' && (topic === 'cpu' || topic === 'memory'))
    return phrase('reported.insufficient-resource.named', { topic: resourceName(topic) });
  return hasTopic(cause) && topic
    ? phrase(`reported.${cause}.named`, { topic: { quoted: topic } })
    : phrase(`reported.${cause}`);
}

const holdValues = (hold: Hold): Values => ({
  ...('amount' in hold && { resource: resourceName(hold.resource), amount: hold.amount }),
  ...('most' in hold && { most: hold.most }),
  ...('topology' in hold && { topology: hold.topology }),
  ...('check' in hold && { check: hold.check }),
  ...('members' in hold && { members: hold.members, needed: hold.needed }),
});

function holdSentence(hold: Hold): Phrase {
  const names = { system: phrase(`held.by.${hold.system}`), name: hold.name ?? '' };
  if ('queues' in hold && hold.queues?.length)
    return phrase(`held.${hold.state}.others`, { ...names, queues: hold.queues });
  if (hold.state === 'full' && hold.usage) {
    const { resource, needed, used, most } = hold.usage;
    const figures = {
      used: figureOf(resource, used),
      most: amountOf(resource, most),
      amount: figureOf(resource, needed),
    };
    return phrase('held.full.figures', { ...names, ...figures });
  }
  if (hold.state === 'unknown' && hold.message)
    return phrase('held.said', { ...names, words: { quoted: innermostWords(hold.message) } });
  return phrase(`held.${hold.state}`, { ...names, ...holdValues(hold) });
}

function stageSentences(finding: Exclude<Finding, { kind: 'blocker' }>): Phrase[] {
  switch (finding.kind) {
    case 'not-created':
      return [finding.cause === 'unknown' ? phrase('headline.not-created') : reportedSentence(finding)];
    case 'held':
      return [holdSentence(finding.hold)];
    case 'gated':
      return [phrase('headline.gated', { gates: finding.gates })];
    case 'unanswered':
      return [phrase('headline.unanswered', { scheduler: finding.scheduler, node: finding.node })];
    case 'no-nodes':
      return [phrase('reported.no-nodes')];
    case 'provisioning':
      return [phrase('headline.provisioning', { claim: finding.claim.name })];
    case 'disagreement':
      return [phrase('headline.disagreement', { node: finding.node })];
    case 'reported':
      return [reportedSentence(finding.clause)];
    case 'image':
      return [
        phrase(`headline.image.${finding.problem}`, { image: finding.image }),
        ...(finding.isOfVolume ? [phrase('note.image-of-volume')] : []),
      ];
    case 'start-up':
      return [
        startUpSentence(finding),
        ...(finding.container ? [phrase('note.in-container', { container: finding.container })] : []),
      ];
    case 'init': {
      const { name: container, state, exitCode, awaitsProbe } = finding.container;
      if (awaitsProbe) return [phrase('headline.sidecar-probe', { container })];
      if (state === 'running') return [phrase('headline.init-running', { container })];
      return [
        phrase('headline.init-failing', { container }),
        ...(exitCode ? [phrase('note.exit-code', { code: exitCode })] : []),
      ];
    }
    case 'node-down':
      return [phrase(finding.exists ? 'headline.node-down' : 'headline.node-gone', { node: finding.node })];
    case 'starting':
      return [phrase(finding.hasWarning ? 'headline.warned' : 'headline.starting', { node: finding.node })];
    case 'no-evidence':
      return [phrase('headline.no-evidence')];
  }
}

/** What failed, and then its innermost error. Where not even the first is known, the component's own words lead. */
export function findingSentences(finding: Exclude<Finding, { kind: 'blocker' }>): Phrase[] {
  const said = errorSentences(errorOf(finding));
  if (finding.kind === 'reported' && finding.cause === 'unknown') {
    const { text, speaker } = finding.clause;
    if (text) return said.length > 0 ? said : errorSentences({ words: text.replace(/\.$/, ''), speaker });
  }
  if (finding.kind === 'starting' && said.length > 0) return [...said, phrase('note.has-node', { node: finding.node })];
  return finding.kind === 'disagreement'
    ? [...said, ...stageSentences(finding)]
    : [...stageSentences(finding), ...said];
}

const wrongUnitSentence = ({ resource, typed, meant }: WrongUnit): Phrase =>
  phrase(`headline.wrong-unit.${resource}`, { typed: `${resource}: ${typed}`, meant });

function causeSentences({ pod, findings, placement, verdicts = [], highlights, lead: decisive }: Diagnosis): Phrase[] {
  const [first] = findings;
  if (decisive) return [decisive, ...highlights];
  if (first.kind === 'start-up' && pod?.spec.source.containers.length === 1)
    return [...findingSentences({ ...first, container: undefined }), ...highlights];
  if (first.kind !== 'blocker') return [...findingSentences(first), ...highlights];
  if (placement!.wrongUnit) return [wrongUnitSentence(placement!.wrongUnit), ...highlights];
  const { candidates, deviceFault } = placement!;
  if (candidates.unmet && deviceFault) return [deviceFaultSentence(deviceFault), ...highlights];
  if (candidates.unmet) return [unmetSentence(first.blocker, verdicts), ...highlights];
  const { lead, rest } = candidateSentences(placement!)(first.blocker);
  // The rest is still about the nodes, and would seem to be about the revision if it followed that.
  const changes = highlights.filter(({ role }) => role === 'change');
  return [lead, ...highlights.filter((one) => !changes.includes(one)), ...rest, ...changes];
}

const isAutoscalersWord = (finding: Finding): boolean =>
  finding.kind === 'reported' && finding.clause.speaker === 'autoscaler';

function whyItWaits(diagnosis: Diagnosis): Phrase[] {
  const { scaleUp, pod, placement } = diagnosis;
  const cause = causeSentences(diagnosis);
  // That it finds no node to add is news only where the pod asks for a kind of node that the cluster lacks.
  const hasNothingToAdd =
    !scaleUp?.leads &&
    ((scaleUp?.state === 'declined' && !placement?.candidates.unmet) || diagnosis.findings[0].cause.startsWith('pvc-'));
  // A revision that changed the unit shows that it is a slip, so how large a new node can be does not matter.
  const isSlip = placement?.wrongUnit && diagnosis.highlights.some(({ role }) => role === 'change');
  if (isSlip && scaleUp?.state === 'too-small') return cause;
  if (!scaleUp || (hasNothingToAdd && diagnosis.findings[0].kind !== 'reported')) return cause;
  const ofAutoscaler = scaleUpSentences(scaleUp, pod);
  if (!scaleUp.leads) return [...cause, ofAutoscaler[0]!];
  // The sentence about today's nodes is left out if it would repeat the autoscaler's, or if they are not for this pod.
  const isBeside =
    (scaleUp.state === 'no-match' && !scaleUp.isOfVolume && (!placement || placement.candidates.unmet)) ||
    (scaleUp.state === 'too-small' && scaleUp.size !== undefined) ||
    makesToFit(scaleUp) ||
    isAutoscalersWord(diagnosis.findings[0]) ||
    placement?.candidates.nodes[0].reservedBy !== undefined;
  // Where the problem came from matters, whatever an autoscaler makes of it.
  const origins = diagnosis.highlights.filter(({ role }) => role === 'origin' || role === 'change');
  if (isBeside) return [...ofAutoscaler, ...origins];
  // A label that the pool will bring is no mistake in the selector.
  const unmet = placement?.candidates.unmet;
  if (unmet?.cause === 'node-selector' && /^(coming|expected|idle|late|limit|cloud)$/.test(scaleUp.state))
    return [...ofAutoscaler, phrase('scale-up.none-yet', { labels: formatSelector(unmet.unmet) }), ...origins];
  // Where only one zone will do, that is the deciding fact, unless a node is on its way.
  const isAboutZone =
    placement && !bringsNode(scaleUp) && (placement.scope.kind === 'zone' || spreadDomains(placement.candidates));
  return isAboutZone ? [cause[0]!, ...origins, ...ofAutoscaler] : [...ofAutoscaler, cause[0]!, ...origins];
}

function behindSentences({ fault, says, followsBlocker }: Behind, diagnosis: Diagnosis): Phrase[] {
  const why = 'own' in fault && { sentences: headlineOf(fault.own), namespace: fault.object.namespace };
  return [
    ...(followsBlocker ? causeSentences(diagnosis).slice(0, 1) : []),
    ...says,
    ...(why ? [phrase('behind.own-cause', { why })] : []),
    ...diagnosis.highlights.filter(({ role }) => role === 'change'),
  ];
}

/** Stands alone in a channel, and gives no advice. */
export function headlineOf(diagnosis: Diagnosis): Phrase[] {
  const { arrival, behind } = diagnosis;
  if (behind) return behindSentences(behind, diagnosis);
  if (!arrival || arrival.nodes.length === 0) return whyItWaits(diagnosis);
  const { nodes, taints, places, waiting } = arrival;
  const coming = phrase('arrival.nodes', { nodes, count: nodes.length });
  if (coversAll(arrival))
    return [coming, ...(taints.length > 0 ? [phrase('arrival.taints', { taints, count: taints.length })] : [])];
  const share = places > 0 ? phrase('arrival.too-few', { places, count: waiting }) : phrase('arrival.taken');
  // The nodes are not full yet, so the usual sentence about them would be untrue.
  return diagnosis.scaleUp?.leads ? [coming, share, whyItWaits(diagnosis)[0]!] : [coming, share];
}
