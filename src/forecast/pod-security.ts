import type { V1Container, V1PodTemplateSpec } from '@kubernetes/client-node';
import { keysWhere } from '../common/collections.js';

/** The fields of a template that each level of the Pod Security Standards forbids as they are. */
export type Violations = Record<'baseline' | 'restricted', string[]>;

const BASELINE_CAPABILITIES =
  /^(AUDIT_WRITE|CHOWN|DAC_OVERRIDE|FOWNER|FSETID|KILL|MKNOD|NET_BIND_SERVICE|SETFCAP|SETGID|SETPCAP|SETUID|SYS_CHROOT)$/;
const SAFE_SYSCTLS =
  /^(kernel\.shm_rmid_forced|net\.ipv4\.(ip_local_(port_range|reserved_ports)|ip_unprivileged_port_start|ping_group_range|tcp_(syncookies|keepalive_(time|intvl|probes)|fin_timeout|rmem|wmem)))$/;
const SELINUX_TYPES = /^(container(_init|_kvm|_engine)?_t)?$/;
const RESTRICTED_VOLUME_FIELDS =
  /^(name|configMap|csi|downwardAPI|emptyDir|ephemeral|image|persistentVolumeClaim|projected|secret)$/;

export function podSecurityViolations({ spec }: V1PodTemplateSpec): Violations {
  const containers = [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])];
  const ofPod = spec?.securityContext ?? {};
  const own = containers.map(({ securityContext }: V1Container) => securityContext ?? {});
  const contexts = [ofPod, ...own];
  const added = own.flatMap(({ capabilities }) => capabilities?.add ?? []);
  const volumeFields = (spec?.volumes ?? []).flatMap((volume) => Object.keys(volume));
  const baseline = keysWhere({
    hostNetwork: spec?.hostNetwork,
    hostPID: spec?.hostPID,
    hostIPC: spec?.hostIPC,
    hostPath: volumeFields.includes('hostPath'),
    hostPort: containers.some(({ ports }) => ports?.some(({ hostPort }) => hostPort)),
    hostProcess: contexts.some(({ windowsOptions }) => windowsOptions?.hostProcess),
    privileged: own.some(({ privileged }) => privileged),
    procMount: own.some(({ procMount }) => procMount && procMount !== 'Default'),
    'capabilities.add': added.some((name) => !BASELINE_CAPABILITIES.test(name)),
    appArmorProfile: contexts.some(({ appArmorProfile }) => appArmorProfile?.type === 'Unconfined'),
    seccompProfile: contexts.some(({ seccompProfile }) => seccompProfile?.type === 'Unconfined'),
    seLinuxOptions: contexts.some(
      ({ seLinuxOptions: options }) => options?.user || options?.role || !SELINUX_TYPES.test(options?.type ?? ''),
    ),
    sysctls: ofPod.sysctls?.some(({ name }) => !SAFE_SYSCTLS.test(name)),
  });
  const isLinux = spec?.os?.name !== 'windows';
  const restricted = keysWhere({
    volumes: volumeFields.some((field) => !RESTRICTED_VOLUME_FIELDS.test(field)),
    runAsNonRoot: ofPod.runAsNonRoot === false || own.some((one) => !(one.runAsNonRoot ?? ofPod.runAsNonRoot)),
    runAsUser: contexts.some(({ runAsUser }) => runAsUser === 0),
    allowPrivilegeEscalation: isLinux && own.some((one) => one.allowPrivilegeEscalation !== false),
    seccompProfile: isLinux && own.some((one) => !(one.seccompProfile ?? ofPod.seccompProfile)?.type),
    'capabilities.drop': isLinux && own.some(({ capabilities }) => !capabilities?.drop?.includes('ALL')),
    'capabilities.add': isLinux && added.some((name) => name !== 'NET_BIND_SERVICE'),
  });
  return { baseline, restricted: [...new Set([...baseline, ...restricted])] };
}
