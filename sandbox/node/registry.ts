import { writeFileSync } from 'node:fs';
import { LOOPBACK, startProcess } from '../processes.js';
import { bundled } from './bundle.js';

// containerd speaks plain HTTP to a registry on loopback.
export const REGISTRY = `${LOOPBACK}:5000`;
export const PRIVATE_REGISTRY = `${LOOPBACK}:5001`;
export const LOGIN = { username: 'puller', password: 'correct-password' };

// The registry takes only bcrypt, which Node lacks.
const PASSWORD_HASH = '$2y$05$abcdefghijklmnopqrstuuQ1r5cG1iNx7gU/7PdnUErse9Ii7K/WW';

/** Two doors to the same images, of which the private one asks for `LOGIN`. */
export async function startRegistries(): Promise<void> {
  writeFileSync('/run/htpasswd', `${LOGIN.username}:${PASSWORD_HASH}\n`);
  await Promise.all([
    startRegistry('registry', REGISTRY),
    startRegistry('private-registry', PRIVATE_REGISTRY, { htpasswd: { realm: 'private', path: '/run/htpasswd' } }),
  ]);
}

function startRegistry(name: string, addr: string, auth?: object): Promise<void> {
  const storage = { filesystem: { rootdirectory: '/var/lib/registry' } };
  writeFileSync(`/run/${name}.json`, JSON.stringify({ version: '0.1', storage, http: { addr }, auth }));
  const child = startProcess(bundled('docker-registry'), ['serve', `/run/${name}.json`], {
    logFile: `/var/log/${name}.log`,
  });
  return child.waitUntilReady(() => fetch(`http://${addr}/`).then(({ ok }) => ok));
}
