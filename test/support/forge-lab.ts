import { dirname } from 'node:path';
import { afterAll, afterEach, beforeAll } from '@jest/globals';
import { type GitOpsController, startGitOps } from '../../sandbox/gitops/controller.js';
import { type ForgeProxy, startForgeProxy } from '../../sandbox/gitops/forge-proxy.js';
import { type Gitea, startGitea } from '../../sandbox/gitops/gitea.js';
import type { Servers } from '../../sandbox/servers.js';
import type { Lab } from './lab.js';

/** Gitea behind a proxy for faults, and the stand-in for Argo CD and Flux, beside a lab's cluster. */
export class ForgeLab {
  gitea!: Gitea;
  proxy!: ForgeProxy;
  gitOps!: GitOpsController;

  constructor(
    lab: Lab,
    private readonly servers: Servers,
  ) {
    beforeAll(async () => {
      this.gitea = await startGitea(servers);
      this.proxy = await startForgeProxy(this.gitea);
      this.gitOps = await startGitOps(lab.cluster, { ...this.gitea, url: this.proxy.url }, servers, { intervalMs: 0 });
    }, 120_000);
    afterAll(() => Promise.all([this.gitOps?.stop(), this.proxy?.stop(), this.gitea?.stop()]));
    afterEach(async () => (this.proxy.heal(), this.gitOps.reset()));
  }

  /** For the bot. */
  get env() {
    const { helm, kustomize } = this.servers;
    return { FORGE_TOKEN: this.gitea.token, PATH: [dirname(helm), dirname(kustomize!), process.env.PATH].join(':') };
  }

  get forges() {
    return [{ kind: 'gitea', url: this.proxy.url, tokenEnv: 'FORGE_TOKEN', repositories: ['acme/*'] }];
  }
}
