import { statusOf } from '../../sandbox/gitops/controller.js';
import { type GitHub, startGitHub } from '../../sandbox/gitops/github.js';
import { layOut, type Source } from '../../sandbox/gitops/layouts.js';
import { renderingOf } from '../../sandbox/gitops/rendering.js';
import type { Servers } from '../../sandbox/servers.js';
import { toolsIn } from './renders.js';
import type { StillCluster } from './still-cluster.js';

/** The stand-in for GitHub in this process, and an Argo CD or Flux that acts only when a test says so. */
export class RigForge {
  private constructor(
    readonly github: GitHub,
    private readonly servers: Servers,
  ) {}

  static async start(servers: Servers) {
    return new RigForge(await startGitHub(), servers);
  }

  get env() {
    return { FORGE_TOKEN: this.github.token, ...toolsIn(this.servers) };
  }

  get settings() {
    return [{ kind: 'github', url: this.github.url, tokenEnv: 'FORGE_TOKEN', repositories: ['acme/*'] }];
  }

  /** Puts a Deployment into the new repository `acme/NAME`, and deploys it with pods that wait. */
  async manage(cluster: StillCluster, deployment: any, source: Source = 'directory') {
    const repository = `acme/${deployment.metadata.name}`;
    const { file, files, objects } = layOut(deployment, { source, url: `${this.github.url}/${repository}.git` });
    await this.github.createRepository(repository, files);
    const origins: any = {
      snapshotOf: () => this.github.filesAt(repository),
      sourceOf: async (kind: string) => cluster.all(kind)[0],
    };
    /** Deploys what the repository now holds. The pods wait unless `on` names a node. */
    const sync = async (placing: { on?: string } = {}) => {
      const pending: any[] = [...objects];
      for (const object of pending) {
        if (object.kind === 'Deployment') cluster.deploy(object, placing);
        else if (!/^(Application|Kustomization|HelmRelease)$/.test(object.kind)) cluster.put(object);
        else {
          const rendering = await renderingOf(object, this.servers, origins);
          cluster.put({ ...object, status: statusOf(object, rendering, rendering) });
          pending.push(...rendering.objects);
        }
      }
    };
    await sync();
    return { repository, file, sync };
  }

  stop() {
    return this.github.stop();
  }
}
