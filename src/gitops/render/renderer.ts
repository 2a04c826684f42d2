import { z } from 'zod';
import type { Files } from '../repository/tree.js';

const files = z
  .array(z.tuple([z.string(), z.string()]))
  .transform((entries): Files => new Map(entries.map(([path, base64]) => [path, Buffer.from(base64, 'base64')])));

const helmJobShape = z.object({
  tool: z.literal('helm'),
  /** The chart, with its dependencies under `charts/`. */
  files,
  /** The texts of values files, the weakest first. */
  values: z.array(z.string()).readonly(),
  /** As for `--set` or, with `forceString`, `--set-string`. */
  parameters: z
    .array(z.object({ name: z.string(), value: z.string(), forceString: z.boolean().optional() }))
    .readonly(),
  release: z.string(),
  namespace: z.string(),
  kubeVersion: z.string().optional(),
  apiVersions: z.array(z.string()).readonly(),
});

/** Plain data, since it may be rendered in another pod. */
export const renderJobShape = z.discriminatedUnion('tool', [
  helmJobShape,
  // `files` holds all that the kustomization in `folder` loads.
  z.object({ tool: z.literal('kustomize'), files, folder: z.string() }),
]);

export type HelmJob = z.infer<typeof helmJobShape>;
export type RenderJob = z.infer<typeof renderJobShape>;

/** Encodes a job as `unpend render` reads it. */
export const encodedJob = (job: RenderJob): Buffer =>
  Buffer.from(
    JSON.stringify({ ...job, files: Array.from(job.files, ([path, bytes]) => [path, bytes.toString('base64')]) }),
  );

/** Runs Helm or kustomize on files that nobody trusts. Gives YAML, or throws a `Refusal`. */
export interface Renderer {
  render(job: RenderJob): Promise<string>;
}

export interface ChartReference {
  /** The address of a Helm repository, or `oci://` and the registry's path without the chart's name. */
  url: string;
  name: string;
  /** One version, or a range. */
  version: string;
}

/** Downloads charts and remote bases from the listed hosts alone. Throws a `Refusal`. */
export interface ChartStore {
  /** Unpacked, with `Chart.yaml` at the top. */
  fetch(chart: ChartReference): Promise<Files>;
  /** The files of a repository's archive, or any other address as the one file `file.yaml`. */
  download(address: string, as: 'archive' | 'file'): Promise<Files>;
}
