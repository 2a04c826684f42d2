import { DEFAULT_SCHEDULER, type Pod } from '../../cluster/model/pod.js';
import type { Subject } from '../../cluster/model/workload.js';
import { isPredecessor } from '../../cluster/rollouts.js';
import type { Work } from '../../common/work.js';
import { isAttachCause } from '../../diagnosis/causes.js';
import type { Finding, FindingOf } from '../../diagnosis/diagnosis.js';
import { isTinyLimit, wrongUnitsIn } from '../../diagnosis/mistakes/wrong-units.js';
import { partialPodOf } from '../../diagnosis/partial-pod.js';
import type { Hold } from '../../diagnosis/queues/hold.js';
import { coversAll } from '../../diagnosis/scale-up/arrival.js';
import { mayBeOfPlatform, type Apart } from '../../diagnosis/start-up/apart.js';
import type { StartUpStep } from '../../diagnosis/start-up/progress.js';
import { diskHolderOf } from '../../diagnosis/start-up/scheduled.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { quotaRemedies } from '../capacity/quota.js';
import type { Command } from '../command.js';
import type { WorkloadContext } from '../context.js';
import { describeNode, describePod, kubectl, logsOf, SCHEDULER_PODS } from '../kubectl.js';
import { suggest, type Advice, type Proposal } from '../remedy.js';
import { adviceOnError, nextStep } from './errors.js';
import { selectPlatform, usePullSecret } from './images.js';
import { adviceOnClause, settlingAdvice, settlingCommand } from './reported.js';
import { unblockRollout } from './rollout.js';
import { unitCorrection } from './template-edits.js';

const podsOn = (node: string): Command => kubectl({}, 'get', 'pods', '-A', `--field-selector=spec.nodeName=${node}`);

const IS_OF_AN_AGENT = /^(csi-driver|csi-socket|device-driver|network|no-network-plugin|no-addresses)$/;

function startUpCommand({ problem }: FindingOf<'start-up'>, node: string): Command | undefined {
  if (IS_OF_AN_AGENT.test(problem)) return podsOn(node);
  return problem === 'runtime-handler' ? kubectl({}, 'get', 'runtimeclasses') : undefined;
}

const adviceOnStartUp = (finding: FindingOf<'start-up'>, node: string | undefined): Advice => ({
  says: [
    (finding.problem === 'network' && adviceOnError(finding.error, 'network')) ||
      phrase(`advice.start-up.${finding.problem}`),
  ],
  command: node ? startUpCommand(finding, node) : undefined,
});

function adviceOnProgress(step: StartUpStep['step'], pod: Pod): Advice {
  const says = [phrase(`advice.progress.${step}`)];
  if (step === 'accepted') return { says, command: describePod(pod) };
  return { says, command: (step === 'silent' || step === 'pulled' ? describeNode : podsOn)(pod.nodeName!) };
}

function adviceOnInit({ container }: FindingOf<'init'>, pod: Pod): Advice {
  const { name, state, restarts, awaitsProbe } = container;
  return {
    says: [phrase(awaitsProbe ? 'advice.sidecar-probe' : 'advice.init-logs')],
    command: logsOf(pod, name, state === 'waiting' && restarts > 0),
  };
}

function adviceOnApart({ by, values }: Apart, finding: Finding, node: string): Advice[] {
  const says = [phrase(`advice.apart.${by}`, values)];
  if (by !== 'platform') return [{ says, command: kubectl({}, 'describe', 'node', node, values.example) }];
  // A pull that fails for its platform has a remedy of its own.
  return finding.kind !== 'image' && mayBeOfPlatform(finding) ? [{ says }] : [];
}

function stepsFor(finding: Finding, pod: Pod): Advice[] {
  const say = (says: Phrase, command?: Command): Advice[] => [{ says: [says], command }];
  const describe = describePod(pod);
  switch (finding.kind) {
    case 'gated':
      return say(phrase('advice.gate'));
    case 'unanswered':
      return finding.scheduler === DEFAULT_SCHEDULER
        ? say(phrase('advice.default-scheduler'), SCHEDULER_PODS)
        : say(phrase('advice.custom-scheduler', { scheduler: finding.scheduler }));
    case 'no-nodes':
      return say(phrase('advice.no-nodes'), kubectl({}, 'get', 'nodes'));
    case 'image':
      return say(adviceOnError(finding.error, 'image-pull') ?? phrase(`advice.image.${finding.problem}`));
    case 'init':
      return [adviceOnInit(finding, pod)];
    case 'start-up':
      return [adviceOnStartUp(finding, pod.nodeName)];
    case 'node-down':
      return finding.exists
        ? say(phrase('advice.repair-node', { node: finding.node }), describeNode(finding.node))
        : say(phrase('advice.node-gone'), kubectl({}, 'get', 'nodes'));
    case 'reported':
      if (pod.nodeName) return say(nextStep(finding.clause.error, finding.cause), describe);
      return [...adviceOnClause(finding.clause, partialPodOf(pod)), settlingAdvice(finding.cause, partialPodOf(pod))];
    case 'starting':
      return finding.step ? [adviceOnProgress(finding.step, pod)] : say(phrase('next.unknown'), describe);
    case 'disagreement':
    case 'no-evidence':
      return say(phrase('next.unknown'), describe);
    case 'blocker':
    case 'provisioning':
    case 'not-created':
    case 'held':
      return [];
  }
}

/** Here the headline has all that kubectl would print. */
const TOLD_IN_FULL: readonly Hold['state'][] = ['short', 'too-large', 'preempting', 'cluster-full', 'gang-short'];

/** The advice is never to unsuspend the job or remove its gate, as that would take quota that the queue has given to others. */
const adviceOnHold = ({ state, inspect }: Hold, subject: Subject): Proposal =>
  suggest(
    'next-step',
    phrase(`advice.held.${state}`),
    inspect && !TOLD_IN_FULL.includes(state) ? kubectl(subject, ...inspect) : undefined,
  );

/** What to do about a first finding that is no node's blocker. */
export function adviceOnFinding(context: WorkloadContext): Proposal[] {
  const { cluster, origin, diagnosis, apart } = context;
  const { findings, pod, scaleUp, arrival } = diagnosis;
  const [finding] = findings;
  // Once an autoscaler has the matter in hand, the advice on that takes this advice's place.
  if (scaleUp?.leads || coversAll(arrival)) return [];
  if (finding.kind === 'held') return [adviceOnHold(finding.hold, origin.subject)];
  if (!pod) return [];
  const { source } = pod.spec;
  const wrongUnit = pod.nodeName && wrongUnitsIn(source, cluster).find(isTinyLimit);
  if (wrongUnit) return [unitCorrection(wrongUnit, context)];
  const holder = isAttachCause(finding.cause) && diskHolderOf(pod, cluster)?.holder;
  // With more replicas, others may hold the disk too, so stopping one first is not sure to free it.
  if (holder && isPredecessor(cluster, holder, pod))
    return [{ ...unblockRollout(context, 'impossible'), isEvident: context.workload?.desired === 1 }];
  if (holder && findings.some(({ cause }) => cause === 'volume-in-use'))
    return [suggest('next-step', phrase('advice.disk-held', { holder, node: holder.nodeName! }))];
  const needsLogin = finding.kind === 'image' && ['credentials', 'rate-limit'].includes(finding.problem);
  if (needsLogin && source.pullSecrets.length === 0) return [usePullSecret(finding.image, pod, context)];
  const parts = [...stepsFor(finding, pod), ...(apart ? adviceOnApart(apart, finding, pod.nodeName!) : [])];
  const isForOtherPlatform = finding.kind === 'image' && finding.problem === 'platform';
  const selectors = isForOtherPlatform ? selectPlatform(finding.image, pod, context) : [];
  return parts.length > 0 ? [...selectors, { kind: 'next-step', parts }] : [];
}

function whereToLook({ cause, topic, error, workload }: FindingOf<'not-created'>, subject: Subject): Proposal {
  if (cause === 'quota') {
    const describe = kubectl(subject, 'describe', 'resourcequota', ...(topic ? [topic] : []));
    const advice = adviceOnError(error, cause);
    return advice ? suggest('next-step', advice) : suggest('next-step', phrase('advice.quota'), describe);
  }
  if (cause === 'unknown') {
    const describe = kubectl(subject, 'describe', workload.kind.toLowerCase(), workload.name);
    return suggest('next-step', nextStep(error, cause), describe);
  }
  const pod = { ...subject, nodeSelector: [], claims: [], ofDaemonSet: false };
  return suggest('next-step', nextStep(error, cause), settlingCommand(cause, pod));
}

/** For a workload whose pods the API server refuses. */
export function* adviceOnNotCreated(context: WorkloadContext): Work<Proposal[]> {
  const [finding] = context.diagnosis.findings;
  if (finding.kind !== 'not-created') return [];
  return [
    ...(finding.isBlockedByRollout ? [unblockRollout(context, undefined)] : []),
    ...(finding.cause === 'quota' && !finding.error ? yield* quotaRemedies(finding.workload, context) : []),
    whereToLook(finding, context.origin.subject),
  ];
}
