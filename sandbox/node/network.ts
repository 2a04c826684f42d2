import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

// These exist only inside the test's own network namespace, which has no route to anywhere else.
const POD_PREFIX = '10.244.0';
export const NODE_IP = `${POD_PREFIX}.1`;
export const API_SERVICE_IP = '10.96.0.1';
export const DNS_SERVICE_IP = '10.96.0.10';
export const CNI_CONFIG_FOLDER = '/run/cni/net.d';

const BRIDGE = 'cni0';
const NETWORK = 'pods';

export function createNetwork(): void {
  const ip = (command: string): unknown => execFileSync('ip', command.split(' '));
  // Left to itself, a bridge takes the lowest address among its ports, and changes it as pods come and go.
  ip(`link add ${BRIDGE} address 02:00:00:00:00:01 type bridge`);
  ip(`address add ${NODE_IP}/24 dev ${BRIDGE}`);
  ip(`link set ${BRIDGE} up`);
  for (const address of [API_SERVICE_IP, DNS_SERVICE_IP]) ip(`address add ${address}/32 dev lo`);

  const ipam = { type: 'host-local', subnet: `${POD_PREFIX}.0/24`, routes: [{ dst: '0.0.0.0/0' }] };
  const plugins = [{ type: 'bridge', bridge: BRIDGE, isGateway: true, ipam }];
  mkdirSync(CNI_CONFIG_FOLDER, { recursive: true });
  writeFileSync(
    join(CNI_CONFIG_FOLDER, 'pods.conflist'),
    JSON.stringify({ cniVersion: '1.0.0', name: NETWORK, plugins }),
  );
}

/** Reserves every address for a sandbox that is gone, as after a runtime's crash, so that none is released again. */
export function leakAddresses(): void {
  for (let host = 2; host < 255; host++)
    writeFileSync(`/var/lib/cni/networks/${NETWORK}/${POD_PREFIX}.${host}`, 'leaked');
}
