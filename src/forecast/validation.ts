import type { KubernetesObject, V1Container, V1DeploymentSpec, V1StatefulSetSpec } from '@kubernetes/client-node';
import { valueIn } from '../cluster/compare.js';
import { matches } from '../cluster/model/selectors.js';
import { toLabels, toSelector } from '../cluster/prune/common.js';
import { parseMilli } from '../cluster/quantity.js';
import { isOnePerNode, workloadTraits } from '../cluster/workload-traits.js';

/** A field for which the API server refuses a workload or its pods. It never holds the field's value. */
export interface Invalid {
  field: string;
  fault: 'missing' | 'name' | 'repeated' | 'selector' | 'for-kind' | 'conflict' | 'no-volume' | 'unquoted' | 'limit';
}

type Rule = [field: string, fault: Invalid['fault'], isBroken: unknown];
type Spec = Partial<V1DeploymentSpec & V1StatefulSetSpec>;

export const isDnsLabel = (name: unknown): boolean => /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(String(name));

/** Controllers put these names in labels, some with a suffix. */
const LONGEST_NAMES: Record<string, number> = { StatefulSet: 52, CronJob: 52, Job: 63 };

/** What is not a list is left to the API server. */
const each = <T>(list: T[] | undefined, path: string, rulesOf: (item: T) => Rule[]): Rule[] =>
  (Array.isArray(list) ? list : []).flatMap((item, at) =>
    rulesOf(item ?? ({} as T)).map(([field, ...rest]): Rule => [`${path}[${at}]${field}`, ...rest]),
  );

function containerRules(
  { name, image, env, ports, volumeMounts, resources }: V1Container,
  volumes: Set<unknown>,
): Rule[] {
  const { requests = {}, limits = {} } = resources ?? {};
  const whole = Object.keys(requests).filter((key) => /^hugepages-|\//.test(key) && !key.includes('kubernetes.io/'));
  return [
    ['.name', 'name', !name || !isDnsLabel(name)],
    ['.image', 'missing', !image],
    ...each(env, '.env', ({ value = '' }) => [['.value', 'unquoted', typeof value !== 'string']]),
    ...each(ports, '.ports', (port) => [['.name', 'name', String(port.name).length > 15]]),
    ...each(volumeMounts, '.volumeMounts', (mount) => [['.name', 'no-volume', !volumes.has(mount.name)]]),
    ...whole.map((key): Rule => [
      `.resources.limits.${key}`,
      'limit',
      limits[key] === undefined || parseMilli(limits[key]) !== parseMilli(requests[key]!),
    ]),
  ];
}

function podRules(object: KubernetesObject & { spec?: Spec }): Rule[] {
  const { templatePath, sizedBy, runsToCompletion } = workloadTraits(object);
  const { spec } = (valueIn(object, templatePath) ?? {}) as NonNullable<Spec['template']>;
  if (!spec) return [];
  const { containers, initContainers = [], restartPolicy = 'Always' } = spec;
  const claims = object.spec?.volumeClaimTemplates ?? [];
  const volumes = new Set([...(spec.volumes ?? []), ...claims.map((one) => one.metadata)].map((one) => one?.name));
  const named = new Set<string>();
  const ofContainer = (container: V1Container): Rule[] => [
    ['.name', 'repeated', named.size === named.add(container.name).size],
    ...containerRules(container, volumes),
  ];
  const rules: Rule[] = [
    ...each(containers, 'containers', ofContainer),
    ...each(initContainers, 'initContainers', ofContainer),
    ['restartPolicy', 'for-kind', sizedBy && (restartPolicy === 'Always') === Boolean(runsToCompletion)],
    ['activeDeadlineSeconds', 'for-kind', sizedBy && !runsToCompletion && spec.activeDeadlineSeconds],
    ...each(spec.tolerations, 'tolerations', ({ key, operator, value }) => [
      ['', 'conflict', operator === 'Exists' ? value : !key],
    ]),
  ];
  return rules.map(([field, ...rest]) => [[...templatePath, 'spec', field].join('.'), ...rest]);
}

function controllerRules({ kind, spec = {} }: KubernetesObject & { spec?: Spec }): Rule[] {
  const { selector, template, strategy, updateStrategy } = spec;
  const { type, rollingUpdate } = strategy ?? updateStrategy ?? {};
  const { maxSurge, maxUnavailable } = (rollingUpdate ?? {}) as Record<string, unknown>;
  const isDaemon = isOnePerNode({ kind });
  const [surge, unavailable] = [maxSurge ?? (isDaemon ? 0 : 1), maxUnavailable].map((one) =>
    Number.parseInt(String(one)),
  );
  const field = strategy ? 'spec.strategy' : 'spec.updateStrategy';
  return [
    ['spec.selector', 'missing', !toSelector(selector)?.length],
    ['spec.selector', 'selector', !matches(toSelector(selector), toLabels(template?.metadata?.labels))],
    [field, 'conflict', rollingUpdate && (type === 'Recreate' || (type === 'OnDelete' && !isDaemon))],
    [field, 'conflict', type !== 'OnDelete' && (surge === 0 ? unavailable === 0 : isDaemon && unavailable! > 0)],
  ];
}

type ArgoStrategy = Partial<Record<'canary' | 'blueGreen', Record<string, unknown>>>;

/** The API server takes these, and Argo Rollouts then makes no pods. */
function argoRules(object: KubernetesObject): Rule[] {
  const { canary, blueGreen } = (valueIn(object, ['spec', 'strategy']) ?? {}) as ArgoStrategy;
  const isZero = (field: string): boolean => Number.parseInt(String(canary?.[field])) === 0;
  const service = blueGreen?.['activeService'];
  return [
    ['spec.strategy', 'missing', !canary && !blueGreen],
    ['spec.strategy', 'conflict', canary && blueGreen],
    ['spec.strategy.canary', 'conflict', isZero('maxSurge') && isZero('maxUnavailable')],
    ['spec.strategy.blueGreen.activeService', 'missing', blueGreen && !service],
    ['spec.strategy.blueGreen', 'conflict', service && service === blueGreen['previewService']],
  ];
}

/** The first of the mistakes that manifests commonly have. It takes a whole workload whose essentials have been read. */
export function invalidFieldOf(object: KubernetesObject): Invalid | undefined {
  const { kind = '', metadata: { name = '', generateName } = {} } = object;
  const { isCustom, runsToCompletion, sizedBy, rolls } = workloadTraits(object);
  const isNamed = /^[a-z\d]([a-z\d.-]*[a-z\d])?$/.test(name) && name.length <= (LONGEST_NAMES[kind] ?? 253);
  const rules: Rule[] = [
    ['metadata.name', 'name', !isNamed && !generateName],
    ...(sizedBy && !runsToCompletion && (!isCustom || valueIn(object, ['spec', 'template']))
      ? controllerRules(object)
      : []),
    ...(rolls === 'by-steps' ? argoRules(object) : []),
    ...podRules(object),
  ];
  const broken = rules.find(([, , isBroken]) => isBroken);
  return broken && { field: broken[0], fault: broken[1] };
}
