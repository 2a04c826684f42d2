import { hasStatus, KubeClient } from '../../cluster/api/client.js';
import { loadKubeConfig, type KubeTarget } from '../../cluster/api/kubeconfig.js';
import { ALL_KINDS, groupOf, KINDS } from '../../cluster/kinds.js';
import { reasonOf } from '../../common/errors.js';
import { failure, ok, warning, type Check } from './check.js';

interface Permission {
  verbs: string[];
  group: string;
  resource: string;
  namespace?: string;
  isOptional?: boolean;
}

/** Only of the kinds that this cluster has. */
async function readsOf(kube: KubeClient): Promise<Permission[]> {
  const reads = ALL_KINDS.map(async (kind): Promise<Permission[]> => {
    const { plural: resource, isOptional } = KINDS[kind];
    try {
      await kube.servedVersion(kind);
    } catch (error) {
      if (hasStatus(error, 404)) return [];
    }
    const verbs = kind === 'Node' || kind === 'Pod' ? ['get', 'list', 'watch'] : ['list', 'watch'];
    return [{ verbs, group: groupOf(kind), resource, isOptional }];
  });
  return (await Promise.all(reads)).flat();
}

const WRITES: Permission[] = [
  { verbs: ['patch'], group: '', resource: 'nodes' },
  { verbs: ['create'], group: '', resource: 'events', namespace: 'default' },
];

async function checkPermission(
  kube: KubeClient,
  { verbs, isOptional, ...attributes }: Permission,
  remedy: string,
): Promise<Check> {
  const answers = await Promise.all(
    verbs.map((verb) =>
      kube.request<{ status: { allowed: boolean } }>('POST', '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews', {
        body: { spec: { resourceAttributes: { verb, ...attributes } } },
      }),
    ),
  );
  const denied = verbs.filter((_verb, at) => !answers[at]?.status.allowed);
  const name = [attributes.resource, attributes.group].filter(Boolean).join('.');
  return denied.length === 0
    ? ok(`may ${verbs.join(', ')} ${name}`)
    : (isOptional ? warning : failure)(`may not ${denied.join(', ')} ${name}`, remedy);
}

export async function checkKubernetes(target: KubeTarget, needsWrites: boolean): Promise<Check[]> {
  try {
    const kube = new KubeClient(loadKubeConfig(target));
    const { gitVersion } = await kube.request<{ gitVersion: string }>('GET', '/version');
    const reads = await readsOf(kube);
    const permissions = await Promise.all([
      ...reads.map((read) => checkPermission(kube, read, "Grant it in a ClusterRole, as the chart's does.")),
      ...(needsWrites ? WRITES : []).map((write) =>
        checkPermission(kube, write, 'Fixes need it: set fixes.enabled in the chart, or remove the approvers.'),
      ),
    ]);
    return [ok(`${gitVersion} at ${kube.server}`), ...permissions];
  } catch (error) {
    return [
      failure(
        `the cluster cannot be read: ${reasonOf(error)}`,
        'Check KUBECONFIG: `kubectl get nodes` must work with it.',
      ),
    ];
  }
}
