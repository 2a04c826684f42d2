import { createTempFolder } from '../processes.js';
import type { Servers } from '../servers.js';
import { renderApplication } from './argo-cd.js';
import { renderHelmRelease, renderKustomization } from './flux.js';
import type { Manifest, Origins, Rendering } from './manifest.js';
import { Workspace } from './workspace.js';

// Renders as Argo CD and Flux do, from a checkout. It shares no code with src/gitops, and so can judge it.

/** Renders an Application, a Kustomization or a HelmRelease. */
export async function renderingOf(
  deployer: Manifest,
  tools: Pick<Servers, 'helm' | 'kustomize'>,
  origins: Origins,
): Promise<Rendering> {
  const folder = createTempFolder('rendering');
  const workspace = new Workspace(folder.path, tools, origins);
  try {
    if (deployer.kind === 'Application') return await renderApplication(workspace, deployer);
    return await (deployer.kind === 'HelmRelease' ? renderHelmRelease : renderKustomization)(workspace, deployer);
  } finally {
    await folder.remove();
  }
}
