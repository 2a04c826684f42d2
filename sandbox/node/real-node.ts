import { writeFileSync } from 'node:fs';
import { type ControlPlane, startControlPlane } from '../cluster/control-plane.js';
import { startProcess } from '../processes.js';
import { findServers, type Servers } from '../servers.js';
import { bundled } from './bundle.js';
import { assertConfined } from './confine.js';
import { CONTAINERD_SOCKET, startContainerd } from './containerd.js';
import { publishBusybox } from './images.js';
import { createNetwork, DNS_SERVICE_IP, NODE_IP } from './network.js';
import { startRegistries } from './registry.js';
import { startServices } from './services.js';

export const NODE_NAME = 'real-node';

const API_SERVER_FLAGS = { 'kubelet-preferred-address-types': 'InternalIP', 'feature-gates': 'ImageVolume=true' };

const KUBELET_CONFIG = {
  apiVersion: 'kubelet.config.k8s.io/v1beta1',
  kind: 'KubeletConfiguration',
  containerRuntimeEndpoint: `unix://${CONTAINERD_SOCKET}`,
  address: NODE_IP,
  authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
  authorization: { mode: 'AlwaysAllow' },
  clusterDNS: [DNS_SERVICE_IP],
  clusterDomain: 'cluster.local',
  resolvConf: '',
  volumePluginDir: '/var/lib/kubelet/volume-plugins',
  // Without cgroups of its own, it enforces no limit.
  featureGates: { KubeletInUserNamespace: true, ImageVolume: true },
  cgroupsPerQOS: false,
  enforceNodeAllocatable: [],
  failSwapOn: false,
  makeIPTablesUtilChains: false,
  localStorageCapacityIsolation: false,
  // Many pods start at once, and none may fail for a reason that its test did not ask for.
  registryPullQPS: 0,
  serializeImagePulls: false,
  eventRecordQPS: 0,
  evictionHard: { 'memory.available': '1Mi' },
};

export interface RealNode {
  cluster: ControlPlane;
  servers: Servers;
  /** Gives a namespace the ConfigMap that every pod mounts, which no controller here publishes. */
  publishRootCa(namespace: string): Promise<void>;
}

/** A control plane with one node, whose kubelet and containerd run real containers until the namespaces end. */
export async function startRealNode(): Promise<RealNode> {
  assertConfined();
  createNetwork();
  const servers = await findServers();
  const [cluster] = await Promise.all([
    startControlPlane(servers, { apiServerFlags: API_SERVER_FLAGS }),
    startRegistries()
      .then(() => publishBusybox('pause:1', 'USER 65535:65535', 'ENTRYPOINT ["sleep", "86400"]'))
      .then(startContainerd),
  ]);
  await startServices(cluster);
  await startKubelet(cluster);

  const publishRootCa = (namespace: string): Promise<void> =>
    cluster.create({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'kube-root-ca.crt', namespace },
      data: { 'ca.crt': cluster.tls.cert },
    });
  await publishRootCa('default');
  return { cluster, servers, publishRootCa };
}

function startKubelet(cluster: ControlPlane): Promise<void> {
  writeFileSync('/run/kubelet.json', JSON.stringify(KUBELET_CONFIG));
  const args = [
    '--config=/run/kubelet.json',
    `--kubeconfig=${cluster.kubeconfig}`,
    `--hostname-override=${NODE_NAME}`,
    `--node-ip=${NODE_IP}`,
  ];
  const child = startProcess(bundled('kubelet'), args, {
    env: { PATH: process.env.PATH },
    logFile: '/var/log/kubelet.log',
  });
  return child.waitUntilReady(async () => {
    const { spec, status } = await cluster.node(NODE_NAME);
    const isReady = status?.conditions?.some((condition) => condition.type === 'Ready' && condition.status === 'True');
    return isReady === true && !spec?.taints?.length;
  });
}
