import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * All are administrators, and differ so that the audit log can tell them apart: `admin` is whoever uses the
 * kubeconfig, `sandbox` is `ControlPlane.request`, and `control-plane` is the scheduler and the controllers.
 */
const USERS = ['admin', 'sandbox', 'control-plane'] as const;
export type User = (typeof USERS)[number];

export interface Credentials {
  tokens: Record<User, string>;
  tokenFile: string;
  serviceAccountKeyFile: string;
  /** The API server writes its self-signed certificate and key on first start, and keeps them after a restart. */
  certificateFile: string;
  keyFile: string;
}

export function writeCredentials(folder: string): Credentials {
  const credentials: Credentials = {
    tokens: Object.fromEntries(USERS.map((user) => [user, randomUUID()])) as Record<User, string>,
    tokenFile: join(folder, 'tokens.csv'),
    serviceAccountKeyFile: join(folder, 'service-account.key'),
    certificateFile: join(folder, 'apiserver.crt'),
    keyFile: join(folder, 'apiserver.key'),
  };
  const rows = USERS.map((user) => `${credentials.tokens[user]},${user},${user},system:masters\n`);
  writeFileSync(credentials.tokenFile, rows.join(''));
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  writeFileSync(credentials.serviceAccountKeyFile, privateKey.export({ type: 'sec1', format: 'pem' }));
  return credentials;
}

/** Writes a kubeconfig with the one context `lab`, and returns its path. */
export function writeKubeconfig(folder: string, server: string, token: string, certificateFile: string): string {
  // client-node accepts a plain HTTP server, such as a fault proxy, only when told to skip verification.
  const trust = server.startsWith('http:')
    ? { 'insecure-skip-tls-verify': true }
    : { 'certificate-authority-data': readFileSync(certificateFile, 'base64') };
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'lab',
    contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'lab' } }],
    clusters: [{ name: 'lab', cluster: { server, ...trust } }],
    users: [{ name: 'lab', user: { token } }],
  };
  const file = join(folder, `kubeconfig-${randomUUID()}`);
  writeFileSync(file, JSON.stringify(kubeconfig));
  return file;
}
