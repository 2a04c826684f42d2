import { workload } from './objects.js';

const API_VERSION = 'argoproj.io/v1alpha1';

export const rollout = (strategy: object, { spec, ...options }: any = {}): any => ({
  ...workload('Rollout', 'app', { requests: { cpu: '1' }, ...options, spec: { strategy, ...spec } }),
  apiVersion: API_VERSION,
});

/** One of a Rollout's ReplicaSets, as its controller marks it, with a pod for each node. One without a node waits. */
export function revision({ metadata, spec }: any, number: number, nodeNames: (string | undefined)[]): any[] {
  const name = `app-hash${number}`;
  const annotations = {
    'rollout.argoproj.io/revision': String(number),
    'rollout.argoproj.io/desired-replicas': String(spec.replicas),
  };
  const labels = { app: 'app', 'rollouts-pod-template-hash': `hash${number}` };
  const owned = (apiVersion: string, kind: string, owner: string) => [
    { apiVersion, kind, name: owner, controller: true },
  ];
  return [
    {
      apiVersion: 'apps/v1',
      kind: 'ReplicaSet',
      metadata: { ...metadata, name, annotations, ownerReferences: owned(API_VERSION, 'Rollout', 'app') },
      spec: { ...spec, strategy: undefined, replicas: nodeNames.length },
    },
    ...nodeNames.map((nodeName, at) => ({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { ...metadata, name: `${name}-${at}`, labels, ownerReferences: owned('apps/v1', 'ReplicaSet', name) },
      spec: { ...spec.template.spec, nodeName },
      status: { phase: nodeName ? 'Running' : 'Pending' },
    })),
  ];
}

/** The Rollout as the cluster has it at some revision, with the first as its stable one. */
export const atRevision = (written: any, number: number, currentStepIndex?: number): any => ({
  ...written,
  metadata: { ...written.metadata, annotations: { 'rollout.argoproj.io/revision': String(number) } },
  status: { stableRS: 'hash1', currentStepIndex },
});

/** It takes its template from the Deployment `source`. */
export const referring = (written: any, scaleDown?: string): any => ({
  ...written,
  spec: {
    ...written.spec,
    template: undefined,
    workloadRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'source', scaleDown },
  },
});
