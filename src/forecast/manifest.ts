import type { KubernetesObject, V1Container, V1ObjectMeta, V1PodTemplateSpec } from '@kubernetes/client-node';
import { emptyCluster, type Kind } from '../cluster/cluster.js';
import { differences, valueIn, withValue } from '../cluster/compare.js';
import { parseObjects } from '../cluster/dump.js';
import { kindOf, KINDS, put } from '../cluster/kinds.js';
import type { SpecSource } from '../cluster/model/pod.js';
import { isRecord } from '../common/json.js';
import { ForecastError } from './errors.js';
import { podSecurityViolations, type Violations } from './pod-security.js';

const MOST_WORKLOADS = 200;

/** An object that would be applied, with only what a forecast reads. It is plain JSON, so that it can be queued. */
export interface Draft {
  object: KubernetesObject & { kind: Kind };
  violations?: Violations;
  /** Whether its pods would be replaced. Only someone who has the whole of both templates can be sure. */
  changesTemplate?: boolean;
  /** What the API server made of a pod from its template, in a dry run. */
  admitted?: SpecSource;
  /** Or why it would not have one. */
  denial?: string;
}

export interface Manifest {
  drafts: Draft[];
  /** `Kind/name` of each object that is not read and may make pods. */
  unread: string[];
}

/** Where each kind that makes pods has its template. */
export const TEMPLATE_PATHS: Partial<Record<string, string[]>> = {
  Deployment: ['spec', 'template'],
  StatefulSet: ['spec', 'template'],
  DaemonSet: ['spec', 'template'],
  Job: ['spec', 'template'],
  CronJob: ['spec', 'jobTemplate', 'spec', 'template'],
  Pod: [],
};

export const templateOf = (object: KubernetesObject): V1PodTemplateSpec =>
  valueIn(object, TEMPLATE_PATHS[object.kind!]!) as V1PodTemplateSpec;

/** The live object has defaults too, so what the manifest leaves out does not count. */
export const changesTemplate = (written: KubernetesObject, live: KubernetesObject): boolean =>
  !differences(templateOf(written), templateOf(live), true).next().done;

const SUPPORTING: readonly Kind[] = [
  'Namespace',
  'PersistentVolumeClaim',
  'PersistentVolume',
  'StorageClass',
  'PriorityClass',
  'RuntimeClass',
  'LimitRange',
  'ResourceQuota',
  'HorizontalPodAutoscaler',
];

/** Kubernetes' own groups, and those of common add-ons that only configure something that runs already. */
const MAKES_NO_PODS =
  /^(|policy|autoscaling|[\w.-]*\.k8s\.io|[\w.]*(cert-manager|istio|traefik|external-secrets|cilium|kyverno)\.io|bitnami\.com)$/;

function mayMakePods({ kind = '', apiVersion }: KubernetesObject): boolean {
  if (/^(ReplicaSet|ReplicationController)$/.test(kind)) return true;
  const group = String(apiVersion).split('/').at(-2) ?? '';
  return !MAKES_NO_PODS.test(group) && !/(Monitor|Rule|Policy|Config|Route)$/.test(kind);
}

/** Helm renders these with the rest, but an install or an upgrade does not run them. */
const isIdleHook = ({ metadata }: KubernetesObject): boolean => {
  const hooks = metadata?.annotations?.['helm.sh/hook'];
  return typeof hooks === 'string' && !/install|upgrade/.test(hooks);
};

const READ_ANNOTATIONS = /^((storageclass|volume|scheduler)\.([\w.]+\.)?kubernetes\.io|openshift\.io)\//;

function essentialMetadata({ name, generateName, namespace, labels, annotations }: V1ObjectMeta = {}): V1ObjectMeta {
  const read = Object.entries(annotations ?? {}).filter(([key]) => READ_ANNOTATIONS.test(key));
  return { name: name ?? generateName, namespace, labels, annotations: Object.fromEntries(read) };
}

/** Env values, commands, probes and drivers' options may all hold secrets. */
function essentialTemplate({ metadata, spec }: V1PodTemplateSpec): V1PodTemplateSpec {
  const essential = ({ name, image, resources, ports, restartPolicy }: V1Container): V1Container => ({
    name,
    image,
    resources,
    ports,
    restartPolicy,
  });
  return {
    metadata: essentialMetadata(metadata ?? undefined),
    spec: {
      ...spec,
      containers: spec!.containers.map(essential),
      initContainers: spec!.initContainers?.map(essential),
      ephemeralContainers: undefined,
      volumes: spec!.volumes?.map(({ csi: _csi, flexVolume: _flex, ...volume }) => volume),
    },
  };
}

/** A key with nothing after it is `null` in YAML, which the API server reads as absent. */
const withoutNulls = <T>(value: T): T =>
  JSON.parse(JSON.stringify(value, (_key, inner: unknown) => inner ?? undefined)) as T;

const LISTS = ['containers', 'initContainers', 'tolerations', 'volumes', 'topologySpreadConstraints'];

/** The first field whose shape the API server would refuse, among those that a forecast depends on. */
function malformedField(object: KubernetesObject, path: string[]): string | undefined {
  const specPath = [...path, 'spec'];
  const isCount = (value: unknown): boolean => Number.isInteger(value) && Number(value) >= 0;
  const isShare = (value: unknown): boolean => isCount(value) || /^\d{1,3}%$/.test(String(value));
  const isOfStrings = (value: unknown): boolean =>
    isRecord(value) && Object.values(value).every((one) => typeof one === 'string');
  const rules: (readonly [readonly string[], (value: unknown) => boolean])[] = [
    ...LISTS.map(
      (name) => [[...specPath, name], (value: unknown) => Array.isArray(value) && value.every(isRecord)] as const,
    ),
    ...['replicas', 'parallelism', 'completions'].map((name) => [[...path.slice(0, -1), name], isCount] as const),
    ...['strategy', 'updateStrategy'].flatMap((strategy) =>
      ['maxSurge', 'maxUnavailable', 'partition'].map(
        (name) => [['spec', strategy, 'rollingUpdate', name], isShare] as const,
      ),
    ),
    [[...specPath, 'nodeSelector'], isOfStrings],
    [[...path, 'metadata', 'labels'], isOfStrings],
  ];
  if (!valueIn(object, [...specPath, 'containers', 0])) return [...specPath, 'containers'].join('.');
  const wrong = rules.find(([at, isRight]) => valueIn(object, at) !== undefined && !isRight(valueIn(object, at)));
  return wrong?.[0].join('.');
}

const UNRENDERED = /\{\{-?\s*(\.\w|\$|include\b|if\b|range\b|with\b|toYaml\b|template\b)/;

function draftOf(written: KubernetesObject, kind: Kind): Draft {
  // Unquoted, `{{ .Values.name }}` is valid YAML: a map whose key is a map.
  if (JSON.stringify(written).includes('"[object Object]":')) throw new ForecastError('forecast.error.unrendered');
  const { parameters: _parameters, status: _status, ...whole } = withoutNulls(written) as Record<string, unknown>;
  const path = TEMPLATE_PATHS[kind];
  const metadata = essentialMetadata(whole['metadata'] as V1ObjectMeta);
  const what = `${kind}/${typeof metadata.name === 'string' ? metadata.name : ''}`;
  const field = typeof metadata.name === 'string' ? path && malformedField(whole, path) : 'metadata.name';
  if (field) throw new ForecastError('forecast.error.field', { object: what, field });
  const template = path && (valueIn(whole, path) as V1PodTemplateSpec);
  const essential = template
    ? { ...(withValue(whole, path, essentialTemplate(template)) as object), kind, metadata }
    : { ...(kind === 'PersistentVolume' ? withoutDriverOptions(whole) : whole), kind, metadata };
  const object = withoutNulls(essential);
  if (UNRENDERED.test(JSON.stringify(object))) throw new ForecastError('forecast.error.unrendered');
  try {
    put(emptyCluster(), kind, object);
    return { object, violations: template && podSecurityViolations(template) };
  } catch (error) {
    throw new ForecastError('forecast.error.object', { object: what, reason: { quoted: (error as Error).message } });
  }
}

const withoutDriverOptions = (volume: object): object =>
  [
    ['spec', 'csi', 'volumeAttributes'],
    ['spec', 'flexVolume', 'options'],
  ].reduce((left, path) => (valueIn(left, path) ? (withValue(left, path, undefined) as object) : left), volume);

export function objectsInManifest(text: string): KubernetesObject[] {
  try {
    return parseObjects(text).filter((object) => !isIdleHook(object));
  } catch (error) {
    if (UNRENDERED.test(text)) throw new ForecastError('forecast.error.unrendered');
    throw new ForecastError('forecast.error.yaml', { reason: { quoted: (error as Error).message } });
  }
}

/** Passing over `kind: deployment` as an unknown kind would promise that it fits. */
function refuseIfMisspelt({ kind = '', apiVersion, metadata }: KubernetesObject): void {
  const word = kind.normalize('NFKC').replace(/\W/g, '').toLowerCase();
  const isOfWorkloads = /^(apps|batch)\//i.test(String(apiVersion)) && kind !== 'ControllerRevision';
  const isNearOne =
    !String(apiVersion).includes('.') && Object.keys(TEMPLATE_PATHS).some((known) => known.toLowerCase() === word);
  if (isOfWorkloads || isNearOne)
    throw new ForecastError('forecast.error.kind', {
      kind,
      apiVersion: String(apiVersion),
      name: String(metadata?.name),
    });
}

/** Each draft beside the object that it was read from. Of two with one name the later counts, as when they are applied. */
export function draftsIn(objects: readonly KubernetesObject[]): Map<Draft, KubernetesObject> {
  const byName = new Map<string, [Draft, KubernetesObject]>();
  for (const written of objects) {
    const kind = kindOf(written);
    if (!kind) refuseIfMisspelt(written);
    if (!kind || !(TEMPLATE_PATHS[kind] ?? SUPPORTING.includes(kind))) continue;
    const draft = draftOf(written, kind);
    const { namespace, name } = draft.object.metadata!;
    byName.set(`${kind}/${KINDS[kind].namespaced ? namespace : ''}/${name}`, [draft, written]);
  }
  const drafts = new Map(byName.values());
  const count = [...drafts.keys()].filter(({ violations }) => violations).length;
  if (count > MOST_WORKLOADS)
    throw new ForecastError('forecast.error.too-many-workloads', { workloads: count, most: MOST_WORKLOADS });
  return drafts;
}

export function manifestOf(objects: readonly KubernetesObject[], drafts: Iterable<Draft>): Manifest {
  if (objects.length === 0) throw new ForecastError('forecast.error.empty');
  if (objects.some(({ apiVersion }) => String(apiVersion).startsWith('kustomize.config.k8s.io/')))
    throw new ForecastError('forecast.error.unbuilt');
  const unread = objects.filter((object) => !TEMPLATE_PATHS[kindOf(object) ?? ''] && mayMakePods(object));
  return { drafts: [...drafts], unread: unread.map(({ kind, metadata }) => `${kind}/${String(metadata?.name ?? '')}`) };
}

export function readManifest(text: string): Manifest {
  const objects = objectsInManifest(text);
  return manifestOf(objects, draftsIn(objects).keys());
}
