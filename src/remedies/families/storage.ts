import { HOSTNAME, type Node } from '../../cluster/model/node.js';
import type { Claim, Volume } from '../../cluster/model/storage.js';
import { formatAmount } from '../../cluster/quantity.js';
import type { ClaimNeed } from '../../diagnosis/evidence/claims.js';
import { nearest } from '../../diagnosis/mistakes/near-miss.js';
import { phrase } from '../../i18n/phrase.js';
import type { BlockerOf } from '../../scheduler/blocker.js';
import type { PlanContext, WorkloadContext } from '../context.js';
import { managerSentence } from '../instructions.js';
import { kubectl, shellWord, toYaml } from '../kubectl.js';
import { suggest, type Advice, type Proposal } from '../remedy.js';

const inspectClaim = (claim: Claim): Advice => ({
  says: [phrase('advice.inspect-claim')],
  command: kubectl(claim, 'describe', 'pvc', claim.name),
});

/** A claim that has no class may be given one; any other must be made again. */
function setStorageClass(claim: Claim, storageClassName: string): Advice {
  const patch = ['--type=merge', '-p', JSON.stringify({ spec: { storageClassName } })];
  const values = { claim: claim.name, class: storageClassName };
  const yaml = toYaml({ storageClassName });
  if (claim.className === undefined) {
    return {
      says: [phrase('advice.set-class', values)],
      yaml,
      command: kubectl(claim, 'patch', 'pvc', claim.name, ...patch),
    };
  }
  const pipeline = [
    kubectl(claim, 'get', 'pvc', claim.name, '-o', 'json'),
    kubectl({}, 'patch', '--local', '-f', '-', '-o', 'json', ...patch),
    kubectl({}, 'replace', '--force', '-f', '-'),
  ];
  return { says: [phrase('advice.recreate-claim', values)], yaml, command: pipeline.join(' | ') };
}

/** A volume on one node, reserved for this claim: the least that gets a lab going. */
function staticVolume(claim: Claim, node: Node | undefined): Advice {
  const hostname = node?.labels.get(HOSTNAME);
  if (!node || !hostname) return { ...inspectClaim(claim), says: [phrase('advice.provisioner')] };
  const name = `${claim.namespace}-${claim.name}`.slice(0, 253);
  const isBlock = claim.volumeMode === 'Block';
  const path = isBlock ? '/dev/DISK' : `/mnt/${name}`;
  const manifest = toYaml({
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name },
    spec: {
      capacity: { storage: formatAmount('storage', claim.size) },
      accessModes: claim.accessModes,
      storageClassName: claim.className || undefined,
      volumeMode: claim.volumeMode === 'Filesystem' ? undefined : claim.volumeMode,
      claimRef: { namespace: claim.namespace, name: claim.name },
      local: { path },
      nodeAffinity: {
        required: {
          nodeSelectorTerms: [{ matchExpressions: [{ key: HOSTNAME, operator: 'In', values: [hostname] }] }],
        },
      },
    },
  });
  return {
    says: [
      phrase(isBlock ? 'advice.static-block-volume' : 'advice.static-volume', { node: node.name, path }),
      phrase('advice.provisioner'),
    ],
    command: `kubectl apply -f - <<'EOF'\n${manifest}\nEOF`,
  };
}

export function recreateVolume({ name, reclaimPolicy }: Volume): Advice {
  const retain = kubectl(
    {},
    'patch',
    'pv',
    name,
    '-p',
    JSON.stringify({ spec: { persistentVolumeReclaimPolicy: 'Retain' } }),
  );
  const save = `${kubectl({}, 'get', 'pv', name, '-o', 'yaml')} > ${shellWord(`./${name.replaceAll('/', '-')}.yaml`)}`;
  return {
    says: [
      phrase('advice.recreate-volume', { volume: name }),
      phrase(reclaimPolicy === 'Retain' ? 'advice.data-retained' : 'advice.data-at-risk', { policy: reclaimPolicy }),
    ],
    command: reclaimPolicy === 'Retain' ? save : `${retain} && ${save}`,
  };
}

export function adviceOnMissingClaim(
  { claimName, why }: BlockerOf<'pvc-missing'>,
  { replicas: [pod], cluster }: PlanContext,
): Proposal[] {
  const list = kubectl(pod, 'get', 'pvc');
  if (why === 'deleting')
    return [suggest('correct', phrase('advice.claim-deleting'), kubectl(pod, 'describe', 'pvc', claimName))];
  if (why !== 'absent')
    return [suggest('correct', phrase('advice.ephemeral-claim'), kubectl(pod, 'describe', 'pod', pod.name))];
  const claims = [...cluster.claims.values()];
  const known = nearest(
    claimName,
    claims.filter(({ namespace }) => namespace === pod.namespace).map(({ name }) => name),
  );
  if (known) return [suggest('correct', phrase('advice.claim-typo', { typed: claimName, known }), list)];
  const elsewhere = claims.find(({ name }) => name === claimName);
  return [
    suggest(
      'correct',
      elsewhere
        ? phrase('advice.claim-elsewhere', { claim: elsewhere })
        : phrase('advice.create-claim', { claim: claimName }),
      list,
    ),
  ];
}

function adviceFor(need: ClaimNeed, origin: WorkloadContext['origin']): Advice {
  if (need.kind === 'inspect') return inspectClaim(need.claim);
  if (need.kind === 'provisioner')
    return {
      ...inspectClaim(need.claim),
      says: [phrase('advice.run-provisioner', { name: need.name }), phrase('advice.inspect-claim')],
    };
  if (need.kind === 'volume') return staticVolume(need.claim, need.node);
  const advice = setStorageClass(need.claim, need.className);
  // Whatever manages the workload almost surely makes its claims too.
  return origin.manager
    ? { says: [...advice.says, managerSentence(origin.subject, origin.manager)], yaml: advice.yaml }
    : advice;
}

export const adviceOnClaim = (need: ClaimNeed, origin: WorkloadContext['origin']): Proposal => ({
  kind: 'correct',
  parts: [adviceFor(need, origin)],
});
