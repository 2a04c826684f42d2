import { isSameJson } from '../common/json.js';
import { editOf, type Change, type FieldEdit } from './change.js';
import { withValue } from './compare.js';
import type { ContainerSource, SpecSource, Toleration } from './model/pod.js';
import type { Rollout, Subject, Workload } from './model/workload.js';
import { nested } from './patch.js';
import { deriveSpec } from './pod-spec.js';
import { podSpecPath, workloadTraits } from './workload-traits.js';

const ROLLING_UPDATE_PATH = ['spec', 'strategy', 'rollingUpdate'];

/** Sets `maxSurge` and `maxUnavailable`. An Argo Rollout heeds them only as a canary without traffic routing. */
export function paceEdits({ kind, rollout }: Subject & Partial<Workload>, pace: Record<string, number>): FieldEdit[] {
  const before = rollout?.rollingUpdate;
  if (workloadTraits({ kind }).rolls !== 'by-steps')
    return [{ path: ROLLING_UPDATE_PATH, before: before ?? null, after: pace }];
  return Object.entries(rollout?.canary?.isRouted === false ? pace : {}).map(([field, after]) => ({
    path: ['spec', 'strategy', 'canary', field],
    before: before?.[field] ?? null,
    after,
  }));
}

/** A field of a pod spec that a change may edit, and where the cache keeps it. */
interface Field {
  path: string[];
  get(source: SpecSource): unknown;
  set(source: SpecSource, value: never): SpecSource;
}

const named = (name: keyof SpecSource, path: string[] = [name]): Field => ({
  path,
  get: (source) => source[name],
  set: (source, value) => ({ ...source, [name]: value }),
});

const amounts = ({ name, role }: ContainerSource, list: 'requests' | 'limits'): Field => ({
  path: [role === 'app' ? 'containers' : 'initContainers', name, 'resources', list],
  get: ({ containers }) => containers.find((container) => container.name === name)?.[list],
  set: (source, value) => ({
    ...source,
    containers: source.containers.map((container) =>
      container.name === name ? { ...container, [list]: value } : container,
    ),
  }),
});

const fieldsOf = ({ containers }: SpecSource): Field[] => [
  { ...named('tolerations'), set: (source, list?: Toleration[]) => ({ ...source, tolerations: list ?? [] }) },
  named('nodeSelector'),
  named('affinity'),
  named('topologySpreadConstraints'),
  named('priorityClassName'),
  named('podRequests', ['resources', 'requests']),
  {
    path: ['imagePullSecrets'],
    get: ({ pullSecrets }) => pullSecrets.map((name) => ({ name })),
    set: (source, secrets?: { name: string }[]) => ({ ...source, pullSecrets: secrets?.map(({ name }) => name) ?? [] }),
  },
  ...containers.flatMap((container) => [amounts(container, 'requests'), amounts(container, 'limits')]),
];

/** Through JSON, which drops what is undefined, as Redis and the API server will. */
const asStored = (value: unknown): unknown =>
  Object.keys(value ?? {}).length > 0 ? JSON.parse(JSON.stringify(value)) : null;

/** The change from one pod template of a workload to another. It has no edits if they are the same. */
export function templateChange({ kind, namespace, name }: Subject, from: SpecSource, to: SpecSource): Change {
  const edits = fieldsOf(from).map((field) => ({
    path: [...podSpecPath(kind), ...field.path],
    before: asStored(field.get(from)),
    after: asStored(field.get(to)),
  }));
  return { target: { kind, namespace, name }, edits: edits.filter(({ before, after }) => !isSameJson(before, after)) };
}

export function changedTemplate(source: SpecSource, { target, edits }: Change): SpecSource {
  const values = new Map(edits.map(({ path, after }) => [path.join(), after]));
  return fieldsOf(source).reduce((changed, field) => {
    const value = values.get([...podSpecPath(target.kind), ...field.path].join());
    return value === undefined ? changed : field.set(changed, (value ?? undefined) as never);
  }, source);
}

/** As much of a workload as a JSON patch must know: which container is where, and whether it has resources. */
export function outlineOf(kind: string, { containers }: SpecSource): object {
  const listed = (isApp: boolean): object[] =>
    containers
      .filter(({ role }) => (role === 'app') === isApp)
      .map(({ name, requests, limits }) => ({ name, resources: asStored({ ...requests, ...limits }) && {} }));
  const outline = nested(podSpecPath(kind), { containers: listed(true), initContainers: listed(false) });
  return withValue(outline, ['spec', 'strategy', 'canary'], {}) as object;
}

export const changesTemplate = ({ target, edits }: Change): boolean =>
  edits.some(({ path }) => podSpecPath(target.kind).every((name, at) => path[at] === name)) && target.kind !== 'Node';

export function changedWorkload(workload: Workload, change: Change): Workload {
  const { template, rollout } = workload;
  const ofCanary = change.edits
    .filter(({ path }) => path[2] === 'canary')
    .map(({ path, after }) => [path[3], after ?? undefined]);
  const { after: pace } = editOf(change, 'rollingUpdate') ?? { after: rollout?.rollingUpdate };
  const rollingUpdate = ofCanary.length > 0 ? { ...pace!, ...Object.fromEntries(ofCanary) } : (pace ?? undefined);
  return {
    ...workload,
    template: template && { ...template, spec: deriveSpec(changedTemplate(template.spec.source, change)) },
    rollout: rollout && { ...rollout, rollingUpdate: rollingUpdate as Rollout['rollingUpdate'] },
  };
}

/** The changes to a workload that the bot may make itself, by their field. The chart's admission policy allows no others. */
const PATCHABLE_FIELDS = {
  tolerations: 'add-toleration',
  nodeSelector: 'correct-selector',
  resources: 'correct-unit',
  rollingUpdate: 'unblock-rollout',
} as const;

export type WorkloadAction = (typeof PATCHABLE_FIELDS)[keyof typeof PATCHABLE_FIELDS];

/** Nothing unless all of the edits are to one of those fields. */
export const workloadActionOf = ({ target, edits }: Change): WorkloadAction | undefined =>
  target.kind === 'Node' || workloadTraits(target).isCustom
    ? undefined
    : Object.entries(PATCHABLE_FIELDS).find(([field]) =>
        edits.every(({ path }) => path.slice(-2).includes(field)),
      )?.[1];
