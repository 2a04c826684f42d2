import type { KubernetesListObject, KubernetesObject } from '@kubernetes/client-node';
import type { Servers } from '../servers.js';
import { type ControlPlane, startControlPlane } from './control-plane.js';

const BUILT_IN_NAMESPACES = /^(default|kube-(system|public|node-lease))$/;
const COMPONENTS = ['etcd', 'kube-apiserver', 'kube-scheduler', 'kube-controller-manager'] as const;

/** Nobody is using it. It ends with this process. */
let spare: ControlPlane | undefined;

async function namesAt({ request }: ControlPlane, path: string): Promise<string[]> {
  const { items } = await request<KubernetesListObject<KubernetesObject>>('GET', path);
  return items.map(({ metadata }) => metadata!.name!);
}

/** No namespace controller runs, so this does its part: it takes the last object out, and then the finalizer off. */
async function deleteNamespaces(plane: ControlPlane): Promise<void> {
  for (const name of await namesAt(plane, '/api/v1/namespaces')) {
    if (BUILT_IN_NAMESPACES.test(name)) continue;
    const path = `/api/v1/namespaces/${name}`;
    await plane.request('DELETE', path);
    await plane.request('DELETE', `${path}/serviceaccounts`);
    await plane.request('PUT', `${path}/finalize`, { metadata: { name }, spec: { finalizers: [] } });
  }
}

/**
 * A control plane that is as good as new, to save starting one for each test file. Stopping it keeps it for the next
 * borrower, unless it has changed in a way that emptying it does not undo.
 */
export async function borrowControlPlane(servers: Servers): Promise<ControlPlane> {
  const kept = spare;
  spare = undefined;
  const plane = kept ?? (await startControlPlane(servers));
  const processes = (): string => COMPONENTS.map((component) => plane.pid(component)).join();
  const original = processes();

  async function makeNew(): Promise<boolean> {
    if (spare || processes() !== original) return false;
    if ((await namesAt(plane, '/apis/apiextensions.k8s.io/v1/customresourcedefinitions')).length > 0) return false;
    await plane.reset();
    await deleteNamespaces(plane);
    return true;
  }

  return {
    ...plane,
    async stop() {
      if (!(await makeNew().catch(() => false)) || spare) return plane.stop();
      plane.unref();
      spare = plane;
    },
  };
}
