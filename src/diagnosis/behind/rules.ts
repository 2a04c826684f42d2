import { sees } from '../../cluster/cluster.js';
import { csiDriverFor } from '../../cluster/disks.js';
import { DEFAULT_SCHEDULER } from '../../cluster/model/pod.js';
import { subjectKey } from '../../cluster/model/workload.js';
import { SECRET_MAKERS } from '../../cluster/prune/event.js';
import { podsOf } from '../../cluster/rollouts.js';
import { topOwner } from '../../cluster/subjects.js';
import { firstResult } from '../../common/collections.js';
import { phrase } from '../../i18n/phrase.js';
import { claimsOf, classOf, volumeOf } from '../../scheduler/claims.js';
import { isLargerThanNode } from '../candidates/requirements.js';
import { isTiedToOneNode } from '../candidates/scope.js';
import { isAttachCause } from '../causes.js';
import { coversAll } from '../scale-up/arrival.js';
import { diskHolderOf, singleNodeClaims } from '../start-up/scheduled.js';
import { agentOfEmptyNode, agentOfOwnNode } from './agents.js';
import { blamed, quotedWords, type Behind, type BehindRule, type FaultSearch } from './behind.js';
import { faultOfController, faultOfService, faultOfStaticPods, namedAfter } from './components.js';

const diskOnDeadNode: BehindRule = ({ diagnosis: { findings, pod }, cluster }) => {
  const [first] = findings;
  if (!pod || !isAttachCause(first.cause) || !sees(cluster, 'Node')) return undefined;
  const held = diskHolderOf(pod, cluster);
  for (const { name: claim, volumeName = '' } of singleNodeClaims(pod, cluster)) {
    const holder = held?.claim === claim ? held.holder : undefined;
    // The disk is on the nodes that its attachments name, and on that of the pod which still has it.
    const places = [...cluster.attachments.of(volumeName), { nodeName: holder?.nodeName, name: '' }];
    for (const { nodeName: node = '', name } of places) {
      const isGone = name !== '' && !cluster.nodes.has(node);
      // A node that is unready and still reports can release its disks by itself.
      if (!isGone && !cluster.nodes.get(node)?.badConditions.includes('Ready=Unknown')) continue;
      const owner = { namespace: '', kind: 'Node', name: node };
      const object = isGone ? { ...owner, kind: 'VolumeAttachment', name } : owner;
      const lead = phrase(`behind.disk.${isGone ? 'gone' : 'down'}`, { claim, node });
      return {
        fault: { state: isGone ? 'node-gone' : 'node-down', object, owner },
        says: [lead, ...(holder?.nodeName === node ? [phrase('behind.disk.holder', { holder })] : [])],
      };
    }
  }
  return undefined;
};

/** One controller both provisions a driver's volumes and attaches them. */
const storageController: BehindRule = (search) => {
  const { cluster, diagnosis } = search;
  const { findings, pod, claimNeeds = [] } = diagnosis;
  const isUnattached = pod && findings[0].cause === 'attach-failed' && /external-attacher/.test(quotedWords(search));
  const unanswered = findings[0].cause === 'pvc-unbound' ? claimNeeds.filter(({ kind }) => kind === 'provisioner') : [];
  for (const claim of isUnattached ? claimsOf(cluster, pod) : unanswered.map(({ claim }) => claim)) {
    const named = volumeOf(cluster, claim)?.csi?.driver ?? classOf(cluster, claim)?.provisioner ?? '';
    const topic = csiDriverFor(named) ?? named;
    const fault = faultOfController(namedAfter(topic, /csi|provisioner/), search);
    if (fault) return blamed(fault, phrase('behind.provisioner', { claim: claim.name, topic }));
  }
  return undefined;
};

const AUTOSCALERS: Partial<Record<string, RegExp>> = {
  karpenter: /(^|-)karpenter(-controller)?$/,
  'cluster-autoscaler': /(^|-)cluster-autoscaler$/,
};

const autoscaler: BehindRule = (search) => {
  const { scaleUp, findings, placement, expectedWait, arrival } = search.diagnosis;
  if (coversAll(arrival)) return undefined;
  const isAwaited = scaleUp?.leads && /^(expected|idle|unsure|coming|late)$/.test(scaleUp.state);
  // A cluster-autoscaler that has never run has left no status from which to know its pools.
  const lacksRoom =
    !scaleUp &&
    !expectedWait &&
    search.cluster.autoscalerStatuses.size === 0 &&
    /^(insufficient-resource|too-many-pods)$/.test(findings[0].cause) &&
    !(findings[0].kind === 'blocker' && isLargerThanNode(findings[0].blocker)) &&
    placement &&
    !(placement.candidates.unmet ?? placement.leavingPod ?? placement.wrongUnit ?? isTiedToOneNode(placement));
  const name = (isAwaited || lacksRoom) && AUTOSCALERS[scaleUp?.controller ?? 'cluster-autoscaler'];
  const fault = name ? faultOfController((one) => name.test(one), search) : undefined;
  return fault && { ...blamed(fault, phrase('behind.autoscaler'))!, followsBlocker: true };
};

/** Services are not read. Charts name one after its Deployment, give or take these endings. */
const SERVICE_ENDING = /(-(admission|webhooks?|service|svc))+$/;
const SERVER_ENDINGS = ['-webhook', '-admission-controller', '', '-controller-manager', '-controller', '-operator'];

const webhookServer: BehindRule = (search) => {
  const [first] = search.diagnosis.findings;
  const [, service, namespace] = /https:\/\/([a-z\d-]+)\.([a-z\d-]+)\.svc\b/.exec(quotedWords(search)) ?? [];
  if (first.kind !== 'not-created' || first.cause !== 'webhook-unavailable' || !service) return undefined;
  if (/x509|tls:|service \S+ not found/.test(quotedWords(search))) return undefined;
  const { Deployment, StatefulSet } = search.cluster.workloads;
  const stem = service.replace(SERVICE_ENDING, '');
  const names = [service, service.replace(/-(service|svc)$/, ''), ...SERVER_ENDINGS.map((end) => stem + end)];
  const server = firstResult(
    names,
    (name) => Deployment.get(`${namespace}/${name}`) ?? StatefulSet.get(`${namespace}/${name}`),
  );
  const lead = phrase('behind.webhook', { topic: { quoted: first.topic ?? '' } });
  if (!server) return undefined;
  const owner = topOwner(server);
  const needsItself =
    search.chain.at(-1) === subjectKey(owner) ||
    server.createFailure?.message.includes(`//${service}.${namespace}.svc`);
  const isLockedOut = needsItself && podsOf(search.cluster, server).length === 0;
  return blamed(isLockedOut ? { state: 'locked-out', object: owner, owner } : faultOfService([server], search), lead);
};

/** What makes a Secret nearly always has its name, give or take an ending that says what one of them is. */
const makerNames = (kind: string, secret: string): string[] => [
  secret,
  secret.replace(kind === 'Certificate' ? /-(tls|cert)(-secret)?$/ : /-secrets?$/, ''),
  ...['es', 'external-secret', 'externalsecret', 'sync'].map((ending) => `${secret}-${ending}`),
];

const secretMaker: BehindRule = (search) => {
  const { findings, pod } = search.diagnosis;
  const [, missing, lacksKey] =
    /secrets? "([^"]+)" not found|key \S+ in Secret \S+\/([\w.-]+)/.exec(quotedWords(search)) ?? [];
  const ofPull = /image pull secrets \(([^,)]+)/.exec(quotedWords(search))?.[1];
  const secret =
    findings[0].cause === 'image-pull' ? ofPull : findings[0].cause === 'config-missing' && (missing ?? lacksKey);
  if (!pod || !secret) return undefined;
  const [failure] = SECRET_MAKERS.flatMap((kind) =>
    makerNames(kind, secret).flatMap((name) =>
      search.cluster.events.about({ namespace: pod.namespace, kind, name }, ''),
    ),
  );
  if (!failure) return undefined;
  const [object, message] = [failure.about, failure.message.replace(/\.$/, '')];
  const says = [phrase('behind.secret', { kind: { plain: object.kind }, object, message: { quoted: message } })];
  return { fault: { state: 'failing', object, owner: object }, says, followsBlocker: true };
};

const scheduler: BehindRule = (search) => {
  const [first] = search.diagnosis.findings;
  if (first.kind !== 'unanswered') return undefined;
  // Applications have schedulers too, so a namespace or an image of the same name shows nothing.
  const sign = namedAfter(first.scheduler, /scheduler/);
  const fault =
    first.scheduler === DEFAULT_SCHEDULER
      ? faultOfStaticPods('kube-scheduler', search)
      : faultOfController((name) => sign(name, name), search);
  return blamed(fault, phrase('behind.scheduler', { topic: first.scheduler }));
};

/** From a blocker to the object behind it. The first rule that finds a broken one decides. */
const RULES: readonly BehindRule[] = [
  agentOfOwnNode,
  agentOfEmptyNode,
  autoscaler,
  webhookServer,
  diskOnDeadNode,
  storageController,
  secretMaker,
  scheduler,
];

export function findBehind(search: FaultSearch): Behind | undefined {
  const { superseded, pod } = search.diagnosis;
  if (superseded || (pod?.trouble?.nominatedNode && search.diagnosis.expectedWait)) return undefined;
  return firstResult(RULES, (rule) => rule(search));
}
