import type { V1ObjectMeta } from '@kubernetes/client-node';
import { keysWhere } from '../../common/collections.js';
import { keyOf, type Manager } from '../model/pod.js';
import { placeOf } from './common.js';

const FLUX_KUSTOMIZE = 'kustomize.toolkit.fluxcd.io';

function fluxObject(prefix: string, { labels = {} }: V1ObjectMeta): string | undefined {
  const name = labels[`${prefix}/name`];
  return name && keyOf({ namespace: labels[`${prefix}/namespace`], name });
}

function kustomization(metadata: V1ObjectMeta): string | undefined {
  const marks = { ...metadata.labels, ...metadata.annotations };
  const isLeftAlone =
    marks[`${FLUX_KUSTOMIZE}/reconcile`] === 'disabled' ||
    /^(ignore|ifnotpresent)$/i.test(marks[`${FLUX_KUSTOMIZE}/ssa`] ?? '');
  return isLeftAlone ? undefined : fluxObject(FLUX_KUSTOMIZE, metadata);
}

function argoApplication(kind: string, metadata: V1ObjectMeta): string | undefined {
  const { labels = {}, annotations = {}, managedFields = [] } = metadata;
  // An id that names another object was copied from it.
  const [application, groupAndKind, place] = String(annotations['argocd.argoproj.io/tracking-id']).split(':');
  // For an object without a namespace, it holds the Application's destination or nothing.
  const isSame = metadata.namespace ? place === keyOf(placeOf(metadata)) : place?.split('/')[1] === metadata.name;
  if (groupAndKind?.endsWith(`/${kind}`) && isSame) return application?.replace('_', '/');
  // Charts and operators set the instance label too.
  const isSynced = managedFields.some(({ manager }) => manager === 'argocd-controller');
  const label = labels['argocd.argoproj.io/instance'] ?? (isSynced ? labels['app.kubernetes.io/instance'] : undefined);
  return label && String(label).replace('_', '/');
}

/** Across namespaces an operator cannot be an owner, so Operator SDK annotates instead. */
function operatorResource({ annotations = {} }: V1ObjectMeta): Manager | undefined {
  const name = annotations['operator-sdk/primary-resource'];
  const [kind] = annotations['operator-sdk/primary-resource-type']?.split('.') ?? [];
  return name && kind ? { tool: 'operator', kind, name: name.replace(/^\//, '') } : undefined;
}

/** OLM's owner reference is not a controlling one. */
const clusterServiceVersion = ({ labels = {}, ownerReferences = [] }: V1ObjectMeta): string | undefined =>
  ownerReferences.find(({ kind }) => kind === 'ClusterServiceVersion')?.name ??
  (labels['olm.owner.kind'] === 'ClusterServiceVersion' ? labels['olm.owner'] : undefined);

/** Tools that only their own name is told of. */
function otherTool({ labels = {}, annotations = {}, managedFields = [] }: V1ObjectMeta): string | undefined {
  const wrote = (client: RegExp): boolean => managedFields.some(({ manager = '' }) => client.test(manager));
  const marks = {
    'addon-manager': labels['addonmanager.kubernetes.io/mode'] === 'Reconcile',
    'Config Sync': annotations['configmanagement.gke.io/managed'] === 'enabled',
    Rancher: 'objectset.rio.cattle.io/id' in annotations,
    kapp: 'kapp.k14s.io/app' in labels,
    Terraform: wrote(/^(HashiCorp|Terraform)$/),
    Pulumi: wrote(/^pulumi-/),
    EKS: wrote(/^eks$/),
  };
  return keysWhere(marks)[0];
}

/** Reads an object's marks. The outermost tool comes first: Flux and Argo CD leave Helm's marks as well. */
export function markedManager(kind: string, metadata: V1ObjectMeta = {}): Manager | undefined {
  const marks = [
    ['olm', clusterServiceVersion(metadata)],
    ['flux-helm', fluxObject('helm.toolkit.fluxcd.io', metadata)],
    ['argo-cd', argoApplication(kind, metadata)],
    ['flux-kustomize', kustomization(metadata)],
    // Not `managed-by=Helm`, which `helm template` writes too, with no release behind it.
    ['helm', metadata.annotations?.['meta.helm.sh/release-name']],
    ['other', otherTool(metadata)],
  ] as const;
  const [tool, name] = marks.find(([, marked]) => marked) ?? [];
  return operatorResource(metadata) ?? (tool && { tool, name: String(name) });
}
