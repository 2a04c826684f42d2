import { HOSTNAME, type Node } from '../../cluster/model/node.js';
import type { Claim, Volume } from '../../cluster/model/storage.js';
import { formatAmount } from '../../cluster/quantity.js';
import type { Advice } from '../../diagnosis/diagnosis.js';
import { phrase } from '../../i18n/phrase.js';
import { kubectl, shellWord, toYaml } from '../kubectl.js';

export const inspectClaim = (claim: Claim): Advice => ({
  says: [phrase('advice.inspect-claim')],
  command: kubectl(claim, 'describe', 'pvc', claim.name),
});

/** A claim that has no class may be given one; any other must be made again. */
export function setStorageClass(claim: Claim, storageClassName: string): Advice {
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

/** A volume in a folder on one node, reserved for this claim: the least that gets a lab going. */
export function staticVolume(claim: Claim, node: Node | undefined): Advice {
  const hostname = node?.labels.get(HOSTNAME);
  if (!node || !hostname) return { ...inspectClaim(claim), says: [phrase('advice.provisioner')] };
  const name = `${claim.namespace}-${claim.name}`.slice(0, 253);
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
      local: { path: `/mnt/${name}` },
      nodeAffinity: {
        required: {
          nodeSelectorTerms: [{ matchExpressions: [{ key: HOSTNAME, operator: 'In', values: [hostname] }] }],
        },
      },
    },
  });
  return {
    says: [phrase('advice.static-volume', { node: node.name, path: `/mnt/${name}` }), phrase('advice.provisioner')],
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
