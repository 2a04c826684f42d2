const HASH = 'pod-template-hash';

/** As the API server stores a template. */
const withDefaults = ({ metadata, spec }: any) => ({
  metadata,
  spec: {
    dnsPolicy: 'ClusterFirst',
    ...spec,
    containers: spec.containers.map((one: any) => ({ imagePullPolicy: 'IfNotPresent', ...one })),
  },
});

/**
 * A workload in the middle of a rollout from the template of `earlier`, which has one pod running on `node`. Its own
 * pod has `status` there, or else no node.
 */
export function rollingOut(earlier: any, newest: any, node: string, status?: object) {
  const { kind, metadata } = newest;
  const { name, namespace = 'default' } = metadata;
  const ownedBy = (owner: string, called: string) => [
    { apiVersion: 'apps/v1', kind: owner, name: called, uid: `${owner}/${namespace}/${called}`, controller: true },
  ];
  const annotations = (revision: number) => ({ 'deployment.kubernetes.io/revision': String(revision) });
  const hasReplicaSets = kind === 'Deployment' || kind === 'Rollout';
  const made = [earlier, newest].flatMap(({ spec }, at) => {
    const [hash, stored] = [`r${at + 1}`, withDefaults(spec.template)];
    const own = { name: `${name}-${hash}`, namespace, ownerReferences: ownedBy(kind, name) };
    const labels = {
      ...stored.metadata.labels,
      ...(hasReplicaSets
        ? { [HASH]: hash }
        : {
            'controller-revision-hash': kind === 'DaemonSet' ? hash : own.name,
            'pod-template-generation': String(at + 1),
          }),
    };
    const template = { ...stored, metadata: { ...stored.metadata, labels } };
    const revision = hasReplicaSets
      ? { kind: 'ReplicaSet', spec: { replicas: 1, selector: spec.selector, template }, status: { replicas: 1 } }
      : { kind: 'ControllerRevision', data: { spec: { template: { $patch: 'replace', ...stored } } } };
    const pod = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: {
        name: `${hasReplicaSets ? own.name : name}-${at}`,
        namespace,
        labels,
        ownerReferences: hasReplicaSets ? ownedBy('ReplicaSet', own.name) : own.ownerReferences,
      },
      spec: { ...stored.spec, nodeName: at === 0 || status ? node : undefined },
      status: at === 0 ? { phase: 'Running' } : status,
    };
    return [{ apiVersion: 'apps/v1', ...revision, metadata: { ...own, annotations: annotations(at + 1) } }, pod];
  });
  const marks = { ...metadata.annotations, ...annotations(2), 'deprecated.daemonset.template.generation': '2' };
  const workload = {
    ...newest,
    metadata: { ...metadata, annotations: marks },
    spec: { ...newest.spec, template: withDefaults(newest.spec.template) },
    status: { replicas: 2, readyReplicas: 1, updateRevision: kind === 'StatefulSet' ? `${name}-r2` : undefined },
  };
  return [workload, ...made];
}

/** The status of a pod whose container cannot start. */
export const waitingFor = (reason: string, message: string) => ({
  phase: 'Pending',
  containerStatuses: [{ name: 'main', restartCount: 0, state: { waiting: { reason, message } } }],
});
