import type { V1ValidatingAdmissionPolicy, V1ValidatingAdmissionPolicyBinding } from '@kubernetes/client-node';
import { KubeClient } from '../../cluster/api/client.js';
import { hasStatus } from '../../cluster/api/errors.js';
import { reasonOf } from '../../common/errors.js';
import { failure, ok, warning, type Check } from './check.js';

const API = '/apis/admissionregistration.k8s.io/v1';
const REINSTALL = 'Run `helm upgrade` again, with fixes.admissionPolicy on.';

function checkBinding(
  { metadata }: V1ValidatingAdmissionPolicy,
  bindings: readonly V1ValidatingAdmissionPolicyBinding[],
): Check {
  const isBound = bindings.some(
    ({ spec }) => spec?.policyName === metadata?.name && spec?.validationActions?.includes('Deny'),
  );
  return isBound
    ? ok(`admission policy ${metadata?.name} is in force`)
    : failure(`admission policy ${metadata?.name} has no binding that denies, so it confines nothing`, REINSTALL);
}

const governs = ({ spec }: V1ValidatingAdmissionPolicy, resource: string): boolean =>
  spec?.matchConstraints?.resourceRules?.some(({ resources }) => resources?.includes(resource)) ?? false;

/** Whether the chart's policies confine the writes to these resources. A policy without its binding does nothing. */
export async function checkPolicies(kube: KubeClient, resources: readonly string[]): Promise<Check[]> {
  const list = async <Item>(plural: string, labelSelector?: string): Promise<Item[]> =>
    (await kube.request<{ items: Item[] }>('GET', `${API}/${plural}`, { query: { labelSelector } })).items;
  try {
    const policies = await list<V1ValidatingAdmissionPolicy>(
      'validatingadmissionpolicies',
      'app.kubernetes.io/name=unpend',
    );
    const bindings = await list<V1ValidatingAdmissionPolicyBinding>('validatingadmissionpolicybindings');
    return [
      ...policies.map((policy) => checkBinding(policy, bindings)),
      ...resources
        .filter((resource) => !policies.some((policy) => governs(policy, resource)))
        .map((resource) =>
          warning(`no admission policy confines changes to ${resource}`, 'Install the chart, which brings one.'),
        ),
    ];
  } catch (error) {
    if (!hasStatus(error, 403, 404)) throw error;
    return [
      warning(
        `admission policies cannot be checked: ${reasonOf(error)}`,
        'That needs Kubernetes 1.30 or later, and list on them.',
      ),
    ];
  }
}
