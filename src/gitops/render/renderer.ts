import type { Files, Tree } from '../tree.js';

/** Plain data, since it may be rendered in another pod. */
export type RenderJob =
  | {
      tool: 'helm';
      /** The chart, with its dependencies under `charts/`. */
      files: Files;
      /** The texts of values files, the weakest first. */
      values: readonly string[];
      /** As for `--set` or, with `forceString`, `--set-string`. */
      parameters: readonly { name: string; value: string; forceString?: boolean }[];
      release: string;
      namespace: string;
      kubeVersion?: string;
      apiVersions: readonly string[];
    }
  /** `files` holds all that the kustomization in `folder` loads. */
  | { tool: 'kustomize'; files: Files; folder: string };

/** As `unpend render` takes it. */
export const encodedJob = (job: RenderJob): Buffer =>
  Buffer.from(
    JSON.stringify({ ...job, files: Array.from(job.files, ([path, bytes]) => [path, bytes.toString('base64')]) }),
  );

/** Runs Helm or kustomize on files that nobody trusts. Gives YAML, or throws a `Refusal`. */
export interface Renderer {
  render(job: RenderJob): Promise<string>;
}

export interface ChartReference {
  /** Of a Helm repository, or `oci://` and the registry's path without the chart's name. */
  url: string;
  name: string;
  /** One version, or a range. */
  version: string;
}

/** Downloads charts from the listed hosts alone. Throws a `Refusal`. */
export interface ChartStore {
  /** Unpacked, with `Chart.yaml` at the top. */
  fetch(chart: ChartReference): Promise<Files>;
}

/** Collects what a render needs from a repository, and refuses whatever would reach beyond it. */
export interface Gatherer {
  /** The files that a kustomization loads, at any depth, by their paths in the repository. */
  kustomization(tree: Tree, folder: string): Promise<Files>;
  /** A chart's files from its own top, with its dependencies unpacked under `charts/`. */
  chart(tree: Tree, folder: string, charts: ChartStore): Promise<Files>;
}
