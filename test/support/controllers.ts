import { event } from './objects.js';

// What autoscalers and queues write, in the shapes of their own releases. None of them runs in the tests.

export const custom = (apiVersion: string, kind: string, metadata: object, rest: object): any => ({
  apiVersion,
  kind,
  metadata,
  ...rest,
});

export const condition = (type: string, status: string, reason = type, message = '') => ({
  type,
  status,
  reason,
  message,
});

export const nodePool = (name: string, { limits, replicas, labels, status, metadata, ...spec }: any = {}) =>
  custom(
    'karpenter.sh/v1',
    'NodePool',
    { name, ...metadata },
    { spec: { limits, replicas, template: { metadata: { labels }, spec } }, status },
  );

export const nodeClaim = (name: string, ...conditions: object[]) =>
  custom('karpenter.sh/v1', 'NodeClaim', { name }, { status: { conditions } });

export const nominated = (pod: string, target: string, options = {}) =>
  event(pod, 'Nominated', `Pod should schedule on: ${target}`, { source: 'karpenter', ...options });

export const kueueWorkload = (job: string, status: object, spec = {}) =>
  custom(
    'kueue.x-k8s.io/v1beta2',
    'Workload',
    {
      name: `job-${job}-1a2b3`,
      namespace: 'default',
      ownerReferences: [{ apiVersion: 'batch/v1', kind: 'Job', name: job, controller: true }],
    },
    { spec: { queueName: 'team', podSets: [{ count: 2 }], ...spec }, status },
  );

export const customResourceDefinition = (group: string, kind: string, version: string) => {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return custom(
    'apiextensions.k8s.io/v1',
    'CustomResourceDefinition',
    { name: `${plural}.${group}` },
    {
      spec: {
        group,
        scope: ['Workload', 'Rollout'].includes(kind) ? 'Namespaced' : 'Cluster',
        names: { kind, plural },
        versions: [{ name: version, served: true, storage: true, schema }],
      },
    },
  );
};
