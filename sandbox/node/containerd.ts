import { existsSync, writeFileSync } from 'node:fs';
import { startProcess } from '../processes.js';
import { BUNDLE, bundled } from './bundle.js';
import { CNI_CONFIG_FOLDER } from './network.js';

export const CONTAINERD_SOCKET = '/run/containerd/containerd.sock';

const config = (sandboxImage: string): string => `
version = 2

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${sandboxImage}"
# Root in a user namespace may not make cgroups, load profiles or lower an OOM score.
disable_cgroup = true
disable_apparmor = true
restrict_oom_score_adj = true

[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "${BUNDLE}/bin"
conf_dir = "${CNI_CONFIG_FOLDER}"
`;

export function startContainerd(sandboxImage: string): Promise<void> {
  writeFileSync('/run/containerd.toml', config(sandboxImage));
  const child = startProcess(bundled('containerd'), ['--config=/run/containerd.toml'], {
    env: { PATH: process.env.PATH },
    logFile: '/var/log/containerd.log',
  });
  return child.waitUntilReady(async () => existsSync(CONTAINERD_SOCKET));
}
