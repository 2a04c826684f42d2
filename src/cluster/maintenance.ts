import type { Node } from './model/node.js';
import { taintOwner } from './owned-keys.js';

const OPENSHIFT = 'machineconfiguration.openshift.io';

/** The key that says a node is being drained, rebooted or upgraded. Some markers outlast the work, so count only beside a cordon. */
export function maintenanceMarker({ annotations, labels, taints, cordon }: Node): string | undefined {
  const leaving = taints.find(({ key }) => /^(scale-down|termination|fencing)$/.test(taintOwner(key) ?? ''));
  if (leaving) return leaving.key;
  for (const key of annotations.keys()) {
    if (key.endsWith('/kured-reboot-in-progress') || (cordon && key.endsWith('/kured-most-recent-reboot-needed')))
      return key;
  }
  const openshift = (name: string): string | undefined => annotations.get(`${OPENSHIFT}/${name}`);
  if ((openshift('state') ?? 'Done') !== 'Done') return `${OPENSHIFT}/state`;
  if (openshift('desiredConfig') !== openshift('currentConfig')) return `${OPENSHIFT}/desiredConfig`;
  if (openshift('desiredDrain') !== openshift('lastAppliedDrain')) return `${OPENSHIFT}/desiredDrain`;
  return cordon && [...labels.keys()].find((key) => key.startsWith('plan.upgrade.cattle.io/'));
}
