import type { V1PersistentVolumeSpec, V1Volume } from '@kubernetes/client-node';
import type { InlineDisk } from './model/pod.js';

/** The CSI driver that took over each in-tree plugin. Migrated disks count against its attach limit. */
export const MIGRATED_PLUGINS: ReadonlyMap<string, string> = new Map([
  ['kubernetes.io/aws-ebs', 'ebs.csi.aws.com'],
  ['kubernetes.io/gce-pd', 'pd.csi.storage.gke.io'],
  ['kubernetes.io/azure-disk', 'disk.csi.azure.com'],
  ['kubernetes.io/cinder', 'cinder.csi.openstack.org'],
  ['kubernetes.io/portworx-volume', 'pxd.portworx.com'],
]);

/** These were taken over too, and have no attach limit that the scheduler counts. */
const OTHER_MIGRATED_PLUGINS: ReadonlyMap<string, string> = new Map([
  ['kubernetes.io/azure-file', 'file.csi.azure.com'],
  ['kubernetes.io/vsphere-volume', 'csi.vsphere.vmware.com'],
]);

export const csiDriverFor = (plugin: string): string | undefined =>
  MIGRATED_PLUGINS.get(plugin) ?? OTHER_MIGRATED_PLUGINS.get(plugin);

/** The in-tree disk behind a volume, if it is one that the scheduler cares about. */
export function diskOf(volume: V1Volume | V1PersistentVolumeSpec): InlineDisk | undefined {
  const disk = (plugin: string, id: string, readOnly = false): InlineDisk => ({
    type: `kubernetes.io/${plugin}`,
    id,
    readOnly,
  });
  const { awsElasticBlockStore: ebs, gcePersistentDisk: pd, azureDisk, cinder, portworxVolume, iscsi, rbd } = volume;
  if (ebs) return disk('aws-ebs', ebs.volumeID);
  if (pd) return disk('gce-pd', pd.pdName, pd.readOnly);
  if (azureDisk) return disk('azure-disk', azureDisk.diskURI);
  if (cinder) return disk('cinder', cinder.volumeID);
  if (portworxVolume) return disk('portworx-volume', portworxVolume.volumeID);
  if (iscsi) return disk('iscsi', iscsi.iqn, iscsi.readOnly);
  if (rbd) return { ...disk('rbd', `${rbd.pool ?? 'rbd'}/${rbd.image}`, rbd.readOnly), monitors: rbd.monitors };
  return undefined;
}
