import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startControlPlane, type ControlPlane } from '../../sandbox/cluster/control-plane.js';
import { startGitOps, type GitOpsController } from '../../sandbox/gitops/controller.js';
import { pathOf } from '../../sandbox/gitops/crds.js';
import { startGitea, type Gitea } from '../../sandbox/gitops/gitea.js';
import { deployment } from '../support/objects.js';
import { describeWithServers } from '../support/servers.js';

describeWithServers('the stand-in for Argo CD and Flux', (servers) => {
  let cluster: ControlPlane, gitea: Gitea, gitOps: GitOpsController;
  beforeAll(async () => {
    [cluster, gitea] = await Promise.all([
      startControlPlane(servers, { controllers: false, scheduler: false }),
      startGitea(servers),
    ]);
    gitOps = await startGitOps(cluster, gitea, servers, { intervalMs: 0 });
  });
  afterAll(() => Promise.all([gitOps?.stop(), cluster?.stop(), gitea?.stop()]));
  const get = (path: string) => cluster.request<any>('GET', path);
  const live = (name: string) => get(`/apis/apps/v1/namespaces/default/deployments/${name}`);

  test('an Application without automated sync waits for a person', async () => {
    const { repository, file, files } = await gitOps.manage(deployment('shop', { replicas: 2 }), { isManual: true });
    const revision = await gitea.commit(repository, 'main', {
      [file]: files[file].replace('replicas: 2', 'replicas: 3'),
    });
    const state = async () => [
      (await get(pathOf('Application', 'argocd', 'shop'))).status.sync,
      (await live('shop')).spec.replicas,
    ];
    await gitOps.reconcile();
    expect(await state()).toEqual([{ status: 'OutOfSync', revision }, 2]);
    await gitOps.sync('shop');
    expect(await state()).toEqual([{ status: 'Synced', revision }, 3]);
    expect((await live('shop')).metadata.annotations).toEqual({
      'argocd.argoproj.io/tracking-id': 'shop:apps/Deployment:default/shop',
    });
  });

  test('a commit reaches a Deployment through a Kustomization and a HelmRelease', async () => {
    const { repository, file, files } = await gitOps.manage(deployment('cart', { replicas: 2 }), {
      source: 'helm-release',
    });
    const commit = await gitea.commit(repository, 'main', {
      [file]: files[file].replace('replicas: 2', 'replicas: 3'),
    });
    await gitOps.reconcile();
    expect(await live('cart')).toMatchObject({
      metadata: { labels: { 'helm.toolkit.fluxcd.io/name': 'cart' } },
      spec: { replicas: 3 },
    });
    const { status } = await get(pathOf('Kustomization', 'flux-system', 'cart'));
    expect(status.lastAppliedRevision).toBe(`main@sha1:${commit}`);
  });
});
