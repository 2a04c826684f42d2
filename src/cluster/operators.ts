import type { KubernetesObject } from '@kubernetes/client-node';
import { uniqueBy } from '../common/collections.js';
import { isSameJson } from '../common/json.js';
import { addedBy, type Change, type ChangeTarget, type FieldEdit } from './change.js';
import type { Cluster } from './cluster.js';
import { differences, isEquivalent, valueIn, withEdit, withValue } from './compare.js';
import { keyOf, type Manager, type Pod } from './model/pod.js';
import { ownerOf } from './prune/common.js';
import { markedManager } from './prune/manager.js';
import { podSpecPath } from './workload-traits.js';

/** Which fields of an operator's object reach its pods. */
interface Operator {
  store: 'prometheuses' | 'alertmanagers' | 'postgresClusters' | 'kafkaNodePools' | 'kafkas';
  /** The object's name, if the pod is one of its own. `owner` is the nearest custom resource above the pod. */
  nameFor(pod: Pod, owner: { kind: string; name: string }): string | undefined | false;
  /** Those that get its `resources`. */
  containers: readonly string[];
  /** From a field of the pod to its place below the object's `spec`. */
  fields: Record<string, string>;
}

const placementIn = (parent: string): Record<string, string> => ({
  tolerations: `${parent}tolerations`,
  nodeAffinity: `${parent}affinity.nodeAffinity`,
  podAffinity: `${parent}affinity.podAffinity`,
  podAntiAffinity: `${parent}affinity.podAntiAffinity`,
  topologySpreadConstraints: `${parent}topologySpreadConstraints`,
  priorityClassName: `${parent}priorityClassName`,
});

const MONITORING_FIELDS = { ...placementIn(''), nodeSelector: 'nodeSelector', resources: 'resources' };
const POOL_NAME = 'strimzi.io/pool-name';

/** Strimzi has no node selector, and CloudNativePG writes the pods' rules about each other itself. */
export const OPERATORS = {
  Prometheus: {
    store: 'prometheuses',
    nameFor: (_pod, { kind, name }) => kind === 'Prometheus' && name,
    containers: ['prometheus'],
    fields: MONITORING_FIELDS,
  },
  Alertmanager: {
    store: 'alertmanagers',
    nameFor: (_pod, { kind, name }) => kind === 'Alertmanager' && name,
    containers: ['alertmanager'],
    fields: MONITORING_FIELDS,
  },
  Cluster: {
    store: 'postgresClusters',
    nameFor: ({ labels, owner }) => owner?.kind === 'Cluster' && labels.get('cnpg.io/cluster'),
    containers: ['postgres', 'bootstrap-controller'],
    fields: {
      tolerations: 'affinity.tolerations',
      nodeSelector: 'affinity.nodeSelector',
      nodeAffinity: 'affinity.nodeAffinity',
      topologySpreadConstraints: 'topologySpreadConstraints',
      priorityClassName: 'priorityClassName',
      resources: 'resources',
    },
  },
  KafkaNodePool: {
    store: 'kafkaNodePools',
    nameFor: ({ labels }, { kind }) => kind === 'StrimziPodSet' && labels.get(POOL_NAME),
    containers: ['kafka'],
    fields: { ...placementIn('template.pod.'), resources: 'resources' },
  },
  // Without node pools, the brokers count as a pool named `kafka`.
  Kafka: {
    store: 'kafkas',
    nameFor: ({ labels }, { kind, name }) =>
      kind === 'StrimziPodSet' &&
      name === `${labels.get('strimzi.io/cluster')}-kafka` &&
      labels.get('strimzi.io/cluster'),
    containers: ['kafka'],
    fields: { ...placementIn('kafka.template.pod.'), resources: 'kafka.resources' },
  },
} satisfies Record<string, Operator>;

/** An operator's object, with only the fields that its row names. */
export interface Operated {
  manager?: Manager;
  spec: unknown;
  /** Whether it has one of Strimzi's templates. A node pool's own is not merged with its Kafka's. */
  hasTemplate: boolean;
}

export const pruneOperated =
  (kind: keyof typeof OPERATORS) =>
  (object: KubernetesObject): Operated => {
    const spec = valueIn(object, ['spec']);
    const paths = Object.values(OPERATORS[kind].fields).map((field) => field.split('.'));
    return {
      // Nothing that is merged reaches the pods of a paused object.
      manager: ownerOf(object.metadata) || valueIn(spec, ['paused']) ? undefined : markedManager(kind, object.metadata),
      spec: paths.reduce<unknown>((kept, path) => withValue(kept, path, valueIn(spec, path)), {}),
      hasTemplate: Boolean(valueIn(spec, ['template', 'pod']) ?? valueIn(spec, ['kafka', 'template'])),
    };
  };

/** Each edit of a pod template, from the pod's spec down, and with one for each part of the affinity. */
const podEditsOf = ({ target, edits }: Change): FieldEdit[] =>
  edits.flatMap(({ path, before, after }) => {
    const inPod = path.slice(podSpecPath(target.kind).length);
    if (inPod[0] !== 'affinity') return { path: inPod, before, after };
    return Object.keys({ ...before!, ...after! })
      .map((part) => ({ path: [part], before: valueIn(before, [part]) ?? null, after: valueIn(after, [part]) ?? null }))
      .filter((edit) => !isSameJson(edit.before, edit.after));
  });

/** Nothing if no field reaches that part of the pod, or if the value that must change is not the object's own. */
function ownEdit(edit: FieldEdit, { containers, fields }: Operator, object?: Operated): FieldEdit | undefined {
  const [first = '', container = '', ...inContainer] = edit.path;
  const [field = '', ...rest] = containers.includes(container) ? inContainer : [first];
  if (!fields[field] || (container && rest.length === 0)) return undefined;
  const path = ['spec', ...fields[field].split('.'), ...rest];
  if (!object) return { ...edit, path };
  const own = valueIn(object, path) ?? null;
  // Admission gives a pod tolerations that are written nowhere.
  if (field === 'tolerations') return { path, before: own, after: [...((own ?? []) as unknown[]), ...addedBy(edit)] };
  const isOwn = [...differences(edit.before, edit.after, false)].every((at) =>
    isEquivalent(valueIn(edit.before, at), valueIn(own, at), [...path, ...at]),
  );
  return isOwn ? { path, before: own, after: withEdit(own, edit.before, edit.after) ?? null } : undefined;
}

/** A pool's first template or resources would silently take the place of all that it gets from its Kafka. */
function endsInheritance({ path }: FieldEdit, pool: Operated, kafka: Operated | undefined): boolean {
  if (path[1] === 'template') return !pool.hasTemplate && (kafka?.hasTemplate ?? true);
  return !valueIn(pool, ['spec', 'resources']) && (!kafka || Boolean(valueIn(kafka, ['spec', 'kafka', 'resources'])));
}

/** The change to an operator's object that makes a change to a pod's template, and what manages that object. */
export function changeAtOperator(
  change: Change,
  pod: Pod,
  owner: Pick<ChangeTarget, 'kind' | 'name'>,
  cluster: Cluster,
): { change: Change; manager?: Manager } | undefined {
  const { namespace, labels } = pod;
  const candidates = Object.entries<Operator>(OPERATORS).flatMap(([kind, operator]) => {
    const name = operator.nameFor(pod, owner);
    if (!name) return [];
    return {
      target: { kind, namespace, name },
      operator,
      object: cluster[operator.store].get(keyOf({ namespace, name })),
    };
  });
  const found = candidates.find(({ object }) => object) ?? candidates[0];
  if (!found) return undefined;
  const { target, operator, object } = found;
  const edits = podEditsOf(change).map((edit) => ownEdit(edit, operator, object));
  if (!edits.every((edit) => edit !== undefined)) return undefined;
  const kafka = cluster.kafkas.get(keyOf({ namespace, name: labels.get('strimzi.io/cluster') ?? '' }));
  if (object && target.kind === 'KafkaNodePool' && edits.some((edit) => endsInheritance(edit, object, kafka)))
    return undefined;
  return { change: { target, edits: uniqueBy(edits, ({ path }) => path.join()) }, manager: object?.manager };
}
