// Small builders of what the bot stores.
import { nodeChange } from '../../src/cluster/node-change.js';
import { NOW } from './offline.js';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const DAY = 24 * 60 * MINUTE;

export const member = (name: string, namespace = 'default') => ({ subject: { kind: 'Deployment', namespace, name } });

export const incident = (fields = {}): any => ({
  id: 'incident',
  kind: 'alert',
  channel: 'C1',
  language: 'en',
  mention: [],
  members: [member('app')],
  workloads: 1,
  pods: 1,
  causes: { old: NOW },
  openedAt: NOW - 30 * MINUTE,
  since: NOW - 32 * MINUTE,
  revision: '',
  ...fields,
});

export const thread = (fields = {}): any => ({
  id: 'incident',
  kind: 'alert',
  channel: 'C1',
  language: 'en',
  mention: [],
  phase: 'stuck',
  members: [member('app')],
  counts: { workloads: 1, waiting: 1, wanted: 1 },
  since: NOW - 32 * MINUTE,
  offerGroups: [],
  notices: [],
  posts: {},
  ...fields,
});

export const offer = ({ node = 'a', ...fields }: any = {}): any => ({
  id: 'offer',
  delivery: 'node',
  threadId: 'incident',
  channel: 'C1',
  ...member('app'),
  pod: { name: 'app-1', uid: 'uid' },
  change: nodeChange({ name: node, labels: new Map() }, [{ action: 'uncordon', node }]),
  risk: 'low',
  namespaces: ['default'],
  expiresAt: NOW + 60 * MINUTE,
  state: 'open',
  approvers: [],
  clusterApproved: false,
  ...fields,
});

/** The groups, each under the answer's fix in the same place. */
export const underFixes = ({ parts }: any, groups: object[]): any[] =>
  groups.map((group, at) => ({ ...group, partId: parts.filter(({ role }: any) => role === 'fix')[at]?.id }));
