import type { KubernetesObject } from '@kubernetes/client-node';
import { applicationAmong, type Application } from '../cluster/model/gitops.js';
import type { ObjectReader } from './build.js';

/** Reads from dumps, where an object that comes twice counts as its later copy. One of them may be of Argo CD's cluster. */
export function dumpObjects(objects: readonly KubernetesObject[]): ObjectReader {
  const ofKind = (wanted: string): KubernetesObject[] => [
    ...new Map(
      objects
        .filter((object) => object.kind === wanted && (object as Partial<Application>).spec)
        .map((object) => [`${object.metadata?.namespace}/${object.metadata?.name}`, object]),
    ).values(),
  ];
  return {
    read: async (target) =>
      target.kind === 'Application'
        ? applicationAmong(ofKind('Application') as Application[], target)
        : ofKind(target.kind).find(
            ({ metadata: { name, namespace = 'default' } = {} }) =>
              name === target.name && namespace === (target.namespace ?? namespace),
          ),
    deployers: async () => [...ofKind('Application'), ...ofKind('Kustomization')],
  };
}
