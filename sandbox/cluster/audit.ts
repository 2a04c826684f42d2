import { statSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { User } from './credentials.js';

export interface AuditedRequest {
  verb: string;
  resource: string;
  name?: string;
  /** Path and query, which shows a list's `limit` and `continue`. */
  uri: string;
  user: string;
  userAgent: string;
}

export interface AuditLog {
  /** For kube-apiserver. */
  flags: Record<string, string>;
  /** Patches and updates that changed the node or workload of this name since the last reset, other than the controllers' own. */
  writesTo(this: void, name: string): Promise<AuditedRequest[]>;
  /** Lists of pods or nodes since the last reset, other than the control plane's and the sandbox's own. */
  lists(this: void): Promise<AuditedRequest[]>;
  reset(): void;
}

interface AuditEvent {
  verb: string;
  requestURI: string;
  userAgent?: string;
  user: { username: string };
  objectRef: { resource: string; name?: string };
  responseStatus: { code: number };
}

const POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [
    { level: 'None', users: ['control-plane' satisfies User, 'system:apiserver'] },
    { level: 'None', users: ['sandbox' satisfies User], verbs: ['list'] },
    { level: 'Metadata', verbs: ['patch', 'update'], resources: [{ resources: ['nodes'] }, { group: 'apps' }] },
    { level: 'Metadata', verbs: ['list'], resources: [{ resources: ['pods', 'nodes'] }] },
  ],
};

export function createAuditLog(folder: string): AuditLog {
  const policyFile = join(folder, 'audit-policy.json');
  const logFile = join(folder, 'audit.log');
  writeFileSync(policyFile, JSON.stringify(POLICY));
  writeFileSync(logFile, '');
  let bytesBeforeReset = 0;

  async function successfulRequests(): Promise<AuditedRequest[]> {
    const log = (await readFile(logFile)).subarray(bytesBeforeReset).toString();
    const completeLines = log.split('\n').slice(0, -1);
    return completeLines
      .map((line) => JSON.parse(line) as AuditEvent)
      .filter((event) => event.responseStatus.code < 300 && !/[?&]dryRun=/.test(event.requestURI))
      .map(({ verb, objectRef: { resource, name }, requestURI, user, userAgent = '' }) => {
        return { verb, resource, name, uri: requestURI, user: user.username, userAgent };
      });
  }

  return {
    flags: { 'audit-policy-file': policyFile, 'audit-log-path': logFile },
    writesTo: async (target) =>
      (await successfulRequests()).filter(({ verb, name }) => verb !== 'list' && name === target),
    lists: async () => (await successfulRequests()).filter(({ verb }) => verb === 'list'),
    reset() {
      bytesBeforeReset = statSync(logFile).size;
    },
  };
}
