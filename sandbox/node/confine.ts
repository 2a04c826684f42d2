import { readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { startProcess } from '../processes.js';
import { BUNDLE } from './bundle.js';

/** Who root inside the namespaces is to the machine: a user who owns nothing. */
export const FIRST_USER = 100_000;
const ID_MAP = `0 ${FIRST_USER} 65536`;

const SYSTEM_PATH = '/usr/sbin:/usr/bin:/sbin:/bin';

// It starts in the bundle. The new root holds only the system's folders, and belongs to the mapped user, as swc
// requires of every folder above its cache. The shell stays as PID 1, to reap the shims that containerd orphans.
const INIT = `
  mount="mount --no-canonicalize"
  mkdir -p root
  $mount -t tmpfs -o mode=755 tmpfs root
  for folder in usr bin sbin lib lib64 etc dev sys proc; do
    if [ -L /$folder ]; then cp -P /$folder root/
    elif [ -d /$folder ]; then mkdir root/$folder; $mount --rbind /$folder root/$folder
    fi
  done
  mkdir root${BUNDLE} root/old
  $mount --bind . root${BUNDLE}
  cd -P root
  pivot_root . old
  cd ${BUNDLE}/checkout
  umount --lazy /old
  mount --make-rshared /
  for folder in /run /var/lib /var/log /var/tmp /tmp /dev/shm; do mkdir -p $folder; mount -t tmpfs tmpfs $folder; done
  ln -s /run /var/run
  mkdir -m 700 "$HOME"
  ip link set lo up
  "$@"
  exit`;

/**
 * Runs a command in the bundle's checkout, in new user, mount, PID, network, UTS and IPC namespaces, and returns its
 * exit code. It can change nothing outside and reach no other host, and all that it starts ends with it.
 */
export async function runConfined(bundle: string, command: string[], env: NodeJS.ProcessEnv): Promise<number | null> {
  // Only a process outside a user namespace may give it a range, so one process holds it open meanwhile.
  const holder = startProcess('unshare', ['--user', 'sleep', 'infinity'], { env: { PATH: SYSTEM_PATH } });
  try {
    await holder.waitUntilReady(
      async () => readlinkSync(`/proc/${holder.pid}/ns/user`) !== readlinkSync('/proc/self/ns/user'),
    );
    for (const map of ['uid_map', 'gid_map']) writeFileSync(`/proc/${holder.pid}/${map}`, ID_MAP);
    const args = [
      [`--chdir=${bundle}`, 'nsenter', '--user', `--target=${holder.pid}`, '--setuid=0', '--setgid=0'],
      ['unshare', '--mount', '--pid', '--net', '--uts', '--ipc', '--fork', '--kill-child', '--mount-proc'],
      ['sh', '-ec', INIT, 'init', ...command],
    ].flat();
    return await startProcess('env', args, { env: { ...env, PATH: `${BUNDLE}/bin:${SYSTEM_PATH}`, HOME: '/root' } })
      .exited;
  } finally {
    await holder.end();
  }
}

/** A kubelet changes sysctls, mounts and bridges, and pulls from any host that a pod names. */
export function assertConfined(): void {
  const idMap = readFileSync('/proc/self/uid_map', 'utf8').trim().replace(/\s+/g, ' ');
  if (idMap !== ID_MAP) throw new Error('A real kubelet runs only in namespaces of its own: use `npm run test:node`.');
}
