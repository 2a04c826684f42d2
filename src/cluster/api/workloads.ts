import type { KubernetesObject } from '@kubernetes/client-node';
import { KINDS } from '../kinds.js';
import type { Subject, Workload } from '../model/workload.js';
import type { RolloutKind } from '../rollouts.js';
import { operationsFor, type WorkloadEdit } from '../workload-edit.js';
import { KubeClient, patchOptions } from './client.js';
import { unlessGone } from './errors.js';
import { pathOf } from './paths.js';

/** A workload as the API server has it now, beside the form that planning reads. */
export interface FreshWorkload {
  workload: Workload;
  raw: KubernetesObject & { status?: { observedGeneration?: number } };
}

export function readWorkload(client: KubeClient, subject: Subject): Promise<FreshWorkload | undefined> {
  const kind = subject.kind as RolloutKind;
  return client
    .request<FreshWorkload['raw']>('GET', pathOf(kind, subject))
    .then((raw) => ({ raw, workload: KINDS[kind].prune(raw) as Workload }), unlessGone);
}

/** Until its controller has seen the spec, its revision is that of an earlier template. */
export const isUnobserved = ({ raw: { metadata, status } }: FreshWorkload): boolean =>
  (status?.observedGeneration ?? 0) < (metadata?.generation ?? 0);

/** One JSON Patch. It carries the version that was read, so any edit since then makes it fail with 409. */
export async function patchWorkload(
  client: KubeClient,
  { workload, raw }: FreshWorkload,
  edit: WorkloadEdit,
  { dryRun = false } = {},
): Promise<void> {
  const version = { op: 'replace', path: '/metadata/resourceVersion', value: raw.metadata?.resourceVersion };
  await client.request('PATCH', pathOf(workload.kind as RolloutKind, workload), {
    ...patchOptions(dryRun),
    body: [...(dryRun ? [] : [version]), ...operationsFor(raw, edit)],
  });
}
