import type { InlineDisk, Pod } from '../../cluster/model/pod.js';
import { spend } from '../../common/work.js';
import type { Blocker } from '../blocker.js';
import { findClaim } from '../claims.js';
import { podsOn, type Filter } from '../filter.js';

const EXCLUSIVE_DISKS = /\/(aws-ebs|gce-pd|iscsi|rbd)$/;

const clash = (a: InlineDisk, b: InlineDisk): boolean =>
  a.type === b.type &&
  a.id === b.id &&
  !(a.readOnly && b.readOnly) &&
  (a.monitors?.some((monitor) => b.monitors?.includes(monitor)) ?? true);

export const volumeRestrictions: Filter = (pod, cluster) => {
  const disks = pod.spec.source.disks.filter(({ type }) => EXCLUSIVE_DISKS.test(type));
  const singleUse = pod.claims.filter(
    ({ name, ephemeral }) => !ephemeral && findClaim(cluster, pod, name)?.accessModes.includes('ReadWriteOncePod'),
  );
  if (disks.length + singleUse.length === 0) return undefined;

  const claimsHeldBy = (others: readonly Pod[]): Blocker[] =>
    singleUse.flatMap(({ name }) => {
      const holder = others.find(
        (other) => other.namespace === pod.namespace && other.claims.some((use) => !use.ephemeral && use.name === name),
      );
      return holder ? [{ cause: 'volume-in-use', volume: name, holder }] : [];
    });
  const placed = [...(cluster.pods.cohorts.get(pod.namespace)?.values() ?? [])].flatMap((cohort) => [...cohort]);
  spend(placed.length / 4);
  const heldAnywhere = claimsHeldBy(placed.filter(({ nodeName = '' }) => cluster.nodes.has(nodeName)));
  // With no inline disk and no placed holder the scheduler skips the filter, and so overlooks a nominee's claim.

  return (node, nominees) => [
    ...disks.flatMap((disk): Blocker[] => {
      const holder = podsOn(cluster, node, nominees).find(({ spec }) =>
        spec.source.disks.some((held) => clash(disk, held)),
      );
      return holder ? [{ cause: 'volume-in-use', volume: disk.id, holder }] : [];
    }),
    ...(heldAnywhere.length > 0 ? heldAnywhere : claimsHeldBy(disks.length > 0 ? nominees : [])),
  ];
};
