import { parseAllDocuments } from 'yaml';
import type { Snapshot } from './bare-git.js';
import type { GitOpsKind } from './crds.js';

// oxlint-disable-next-line typescript/no-explicit-any -- The API server checks these against the kinds' schemas.
export type Json = any;

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
    namespace?: string;
    generation?: number;
    uid?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
  };
  spec?: Json;
  status?: Json;
  operation?: object;
}

export interface Origins {
  snapshotOf(url: string, revision: string): Promise<Snapshot>;
  sourceOf(kind: GitOpsKind | 'ConfigMap' | 'Secret', namespace: string, name: string): Promise<Manifest>;
}

export interface Rendering {
  /** With the marks that the tool leaves. */
  objects: Manifest[];
  /** For each source, a commit or a chart's version. */
  revisions: string[];
}

export const manifestsIn = (text: string): Manifest[] =>
  parseAllDocuments(text, { version: '1.1' })
    .map((document) => document.toJS() as Manifest | null)
    .filter((object): object is Manifest => Boolean(object?.kind));

const CLUSTER_SCOPED =
  /^(Namespace|NodePool|PriorityClass|StorageClass|PersistentVolume|CustomResourceDefinition|Cluster\w+)$/;

const namespaceOf = ({ kind, metadata }: Manifest, destination: string): string | undefined =>
  CLUSTER_SCOPED.test(kind) ? undefined : (metadata.namespace ?? destination);

export const marked = (object: Manifest, namespace: string, labels: object, annotations: object = {}): Manifest => ({
  ...object,
  metadata: {
    ...object.metadata,
    namespace: namespaceOf(object, namespace),
    labels: { ...object.metadata.labels, ...labels },
    annotations: { ...object.metadata.annotations, ...annotations },
  },
});
