import type { KubernetesObject } from '@kubernetes/client-node';
import { applicationAmong, deploysTo, IN_CLUSTER, type Application } from '../../cluster/model/argo-cd.js';
import type { ObjectReader } from '../build.js';

/** Reads from dumps, where an object that comes twice counts as its later copy. `destinations` are the cluster's names. */
export function dumpObjects(objects: readonly KubernetesObject[], destinations?: readonly string[]): ObjectReader {
  const ofKind = (wanted: string): KubernetesObject[] => [
    ...new Map(
      objects
        .filter((object) => object.kind === wanted && ((object as Partial<Application>).spec ?? 'data' in object))
        .map((object) => [`${object.metadata?.namespace}/${object.metadata?.name}`, object]),
    ).values(),
  ];
  const isHere = (one: Application): boolean => !destinations || deploysTo(one, [...IN_CLUSTER, ...destinations]);
  return {
    read: async (target) =>
      target.kind === 'Application'
        ? applicationAmong((ofKind('Application') as Application[]).filter(isHere), target)
        : ofKind(target.kind).find(
            ({ metadata: { name, namespace = 'default' } = {} }) =>
              name === target.name && namespace === (target.namespace ?? namespace),
          ),
    releases: async () => ofKind('HelmRelease'),
    deployers: async () => [...ofKind('Application'), ...ofKind('Kustomization')],
  };
}
