import { delimiter, dirname } from 'node:path';
import { parseAllDocuments } from 'yaml';
import type { ControlPlane } from '../cluster/control-plane.js';
import { startGitOps } from '../gitops/controller.js';
import { type Gitea, startGitea } from '../gitops/gitea.js';
import type { Manifest } from '../gitops/manifest.js';
import { findServers } from '../servers.js';

export interface DemoGit {
  gitea: Gitea;
  /** What the bot needs to open pull requests there. */
  env: Record<string, string>;
  pullRequests: object;
  stop(): Promise<void>;
}

/** Starts Gitea, and has the stand-in for Argo CD deploy a workload from a chart in it. `manifests` has its node, then it. */
export async function startGit(controlPlane: ControlPlane, manifests: string): Promise<DemoGit> {
  const servers = await findServers({ programs: ['gitea', 'helm', 'kustomize'] });
  const gitea = await startGitea(servers);
  const gitOps = await startGitOps(controlPlane, gitea, servers);
  const [node, deployment] = parseAllDocuments(manifests).map((document) => document.toJS() as Manifest);
  await controlPlane.create([node!]);
  await gitOps.manage(deployment!, { source: 'values-file', repository: 'acme/deploy' });
  await gitea.protect('acme/deploy');
  return {
    gitea,
    env: {
      FORGE_TOKEN: gitea.token,
      PATH: [dirname(servers.helm), dirname(servers.kustomize), process.env.PATH].join(delimiter),
    },
    pullRequests: { forges: [{ kind: 'gitea', url: gitea.url, tokenEnv: 'FORGE_TOKEN', repositories: ['acme/*'] }] },
    async stop() {
      await gitOps.stop();
      await gitea.stop();
    },
  };
}
