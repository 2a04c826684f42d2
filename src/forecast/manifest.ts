import type { KubernetesObject, V1PodTemplateSpec, V1StatefulSet } from '@kubernetes/client-node';
import { z } from 'zod';
import { emptyCluster, type Kind } from '../cluster/cluster.js';
import { valueIn } from '../cluster/compare.js';
import { parseObjects } from '../cluster/dump.js';
import { kindOf, KINDS, put } from '../cluster/kinds.js';
import type { SpecSource } from '../cluster/model/pod.js';
import { immutableFieldsOf } from '../cluster/prune/immutable.js';
import { workloadTraits, WRITTEN_KINDS } from '../cluster/workload-traits.js';
import { ForecastError } from './errors.js';
import { ESSENTIALS, NO_QUANTITY } from './essentials.js';
import { podSecurityViolations, type Violations } from './pod-security.js';
import { mayMakePods } from './podless.js';
import { invalidFieldOf, type Invalid } from './validation.js';

const MOST_WORKLOADS = 200;

/** An object that would be applied, with only what a forecast reads. It is plain JSON, so that it can be queued. */
export interface Draft {
  object: KubernetesObject & { kind: Kind };
  violations?: Violations;
  invalid?: Invalid;
  /** As in `Workload`. They are taken from the whole object, before anything is dropped or masked. */
  immutable?: Record<string, string>;
  /** For a Job or a pod that a deployer runs to its end: when it does, beside the rest of the manifest. */
  hook?: 'before' | 'during' | 'after';
  /** Whether its ServiceAccount exists, if that is known. */
  hasAccount?: boolean;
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
  /** The links in its folder, which kubectl would apply and Unpend has not read. */
  links?: string[];
  /** The ServiceAccounts that it brings. */
  accounts?: { namespace?: string; name: string }[];
  isCutShort?: boolean;
}

export const makesPods = ({ object }: Draft): boolean => WRITTEN_KINDS.includes(object.kind);

export const podTemplateIn = (object: KubernetesObject): V1PodTemplateSpec =>
  valueIn(object, workloadTraits(object).templatePath) as V1PodTemplateSpec;

/** When a hook runs, in Helm's words or Argo CD's. Helm renders its test and delete hooks too, but a deploy runs neither. */
function hookOf({ metadata }: KubernetesObject): Draft['hook'] | 'never' {
  const hooks: unknown = metadata?.annotations?.['argocd.argoproj.io/hook'] ?? metadata?.annotations?.['helm.sh/hook'];
  if (typeof hooks !== 'string') return undefined;
  if (/pre-(install|upgrade)|PreSync/.test(hooks)) return 'before';
  if (/post-(install|upgrade)|PostSync/.test(hooks)) return 'after';
  return /install|\bSync\b|Skip/.test(hooks) ? 'during' : 'never';
}

/** A key with nothing after it is `null` in YAML, which the API server reads as absent. */
const withoutNulls = <T>(value: T): T =>
  JSON.parse(JSON.stringify(value, (_key, inner: unknown) => inner ?? undefined)) as T;

const UNRENDERED = /\{\{-?\s*(\.\w|\$|include\b|if\b|range\b|with\b|toYaml\b|template\b)/;

/** A kind or a name, for an error. A line that is indented too far becomes a part of the value above it. */
const firstWord = (value: unknown): string =>
  typeof value === 'object' ? '' : /^[\w./-]{0,253}/.exec(String((value as string | undefined) ?? ''))![0];

const kindAndName = ({ kind, metadata }: KubernetesObject): string => `${firstWord(kind)}/${firstWord(metadata?.name)}`;

/** Names the place of a mistake, and never the value that is there. */
function mistakeIn(whole: KubernetesObject, { path, message }: Pick<z.core.$ZodIssue, 'path' | 'message'>): Error {
  const value = valueIn(whole, path as string[]);
  if (UNRENDERED.test(JSON.stringify(value ?? ''))) return new ForecastError('forecast.error.unrendered');
  const field = z.core.toDotPath(path.map((key) => (typeof key === 'number' ? key : firstWord(key))));
  const key = message === NO_QUANTITY ? 'forecast.error.quantity' : 'forecast.error.field';
  return new ForecastError(key, { object: kindAndName(whole), field });
}

function draftOf(written: KubernetesObject, kind: Kind, essentials: z.ZodType): Draft {
  const given = withoutNulls(written);
  const whole = { ...given, metadata: { name: given.metadata?.generateName, ...given.metadata } };
  const lacking = (...path: string[]): Error => mistakeIn(whole, { path, message: '' });
  // An Argo Rollout with a `workloadRef` has no template of its own.
  const hasTemplate =
    WRITTEN_KINDS.includes(kind) && !(workloadTraits({ kind }).isCustom && valueIn(whole, ['spec', 'workloadRef']));
  const path = hasTemplate ? workloadTraits({ kind }).templatePath : undefined;
  if (typeof whole.metadata.name !== 'string') throw lacking('metadata', 'name');
  if (path && !valueIn(whole, [...path, 'spec', 'containers', 0])) throw lacking(...path, 'spec', 'containers');
  const { data, error } = essentials.safeParse(whole);
  if (error) throw mistakeIn(whole, error.issues[0]!);
  const object = { ...(data as KubernetesObject), kind };
  if (UNRENDERED.test(JSON.stringify(object))) throw new ForecastError('forecast.error.unrendered');
  try {
    put(emptyCluster(), kind, object);
    if (!path) return WRITTEN_KINDS.includes(kind) ? { object, invalid: invalidFieldOf(whole) } : { object };
    const { isOneRun, isCustom } = workloadTraits(object);
    return {
      object,
      violations: podSecurityViolations(podTemplateIn(whole)),
      invalid: invalidFieldOf(whole),
      immutable: isCustom ? undefined : immutableFieldsOf((whole as V1StatefulSet).spec),
      hook: isOneRun ? (hookOf(whole) as Draft['hook']) : undefined,
    };
  } catch {
    throw lacking(...(path ?? []), 'spec');
  }
}

/** Charts leave keys empty too, but they end the line, and seldom on one of these. */
const DANGLING_KEY = /(^|\s)([\w./-]+: ?|(spec|resources|requests|limits):\s*|-|…\s*)$/;

/** What is left of an object that was cut short has no kind. */
const FRAGMENT = { kind: '' };

export function objectsInManifest(text: string): KubernetesObject[] {
  try {
    const objects = parseObjects(text, FRAGMENT.kind).filter(
      (object) =>
        hookOf(object) !== 'never' && (object.kind || object.apiVersion || object.metadata || 'spec' in object),
    );
    // kubectl prints a List's kind after its items.
    const isOpenList = /^items:/m.test(text) && !/^kind:/m.test(text);
    const isCutShort = objects.length > 0 && (isOpenList || DANGLING_KEY.test(text.slice(-200).replace(/#.*/g, '#')));
    return isCutShort ? [...objects, FRAGMENT] : objects;
  } catch (error) {
    if (UNRENDERED.test(text)) throw new ForecastError('forecast.error.unrendered');
    throw new ForecastError('forecast.error.yaml', { reason: { quoted: (error as Error).message } });
  }
}

/** Passing over `kind: deployment` as an unknown kind would promise that it fits. */
function refuseIfMisspelt({ kind = '', apiVersion, metadata }: KubernetesObject): void {
  const word = kind.normalize('NFKC').replace(/\W/g, '').toLowerCase();
  const isOfWorkloads = /^(apps|batch)\//i.test(String(apiVersion)) && kind !== 'ControllerRevision';
  const isNearOne = !String(apiVersion).includes('.') && WRITTEN_KINDS.some((known) => known.toLowerCase() === word);
  if (isOfWorkloads || isNearOne)
    throw new ForecastError('forecast.error.kind', {
      kind: kind.split(' ', 1)[0]!,
      apiVersion: firstWord(apiVersion),
      name: firstWord(metadata?.name),
    });
}

/** Each draft beside the object that it was read from. Of two with one name the later counts, as when they are applied. */
export function draftsIn(objects: readonly KubernetesObject[]): Map<Draft, KubernetesObject> {
  const byName = new Map<string, [Draft, KubernetesObject]>();
  for (const written of objects) {
    const kind = kindOf(written);
    if (!kind && written.kind) refuseIfMisspelt(written);
    const essentials = kind && ESSENTIALS[kind];
    // What `kubectl get` prints may hold a workload's ReplicaSets, which are played with that workload.
    if (!essentials || (workloadTraits(written).isRevision && written.metadata?.ownerReferences?.length)) continue;
    const draft = draftOf(written, kind, essentials);
    const { namespace, name } = draft.object.metadata!;
    byName.set(`${kind}/${KINDS[kind].namespaced ? namespace : ''}/${name}`, [draft, written]);
  }
  const drafts = new Map(byName.values());
  const count = [...drafts.keys()].filter(makesPods).length;
  if (count > MOST_WORKLOADS)
    throw new ForecastError('forecast.error.too-many-workloads', { workloads: count, most: MOST_WORKLOADS });
  return drafts;
}

export function manifestOf(objects: readonly KubernetesObject[], drafts: Iterable<Draft>): Manifest {
  const whole = objects.filter(({ kind }) => kind);
  if (whole.length === 0) throw new ForecastError('forecast.error.empty');
  if (objects.some(({ apiVersion }) => String(apiVersion).startsWith('kustomize.config.k8s.io/')))
    throw new ForecastError('forecast.error.unbuilt');
  const unread = whole.filter((object) => !WRITTEN_KINDS.includes(kindOf(object) ?? '') && mayMakePods(object));
  const accounts = whole
    .filter(({ kind }) => kind === 'ServiceAccount')
    .map(({ metadata }) => ({
      namespace: firstWord(metadata?.namespace) || undefined,
      name: firstWord(metadata?.name),
    }));
  const isCutShort = whole.length < objects.length;
  return { drafts: [...drafts], unread: unread.map(kindAndName), accounts, isCutShort };
}

export function readManifest(text: string): Manifest {
  const objects = objectsInManifest(text);
  return manifestOf(objects, draftsIn(objects).keys());
}
