import type { KubernetesObject, V1Pod, V1PodTemplateSpec, V1StatefulSet } from '@kubernetes/client-node';
import type { KubeClient } from '../../cluster/api/client.js';
import { hasStatus } from '../../cluster/api/errors.js';
import { pathOf } from '../../cluster/api/paths.js';
import { readObject } from '../../cluster/api/objects.js';
import { pruneSpec, serviceAccountOf } from '../../cluster/prune/spec.js';
import { sortBy } from '../../common/collections.js';
import { differsFromLiveTemplate } from '../../forecast/live-template.js';
import { podTemplateIn, type Draft } from '../../forecast/manifest.js';
import type { Source } from '../explain/source.js';

/** Refusals that stand whatever else the manifest brings. A quota's is worked out, since old pods may leave. */
const DENIAL = /admission webhook .* denied|ValidatingAdmissionPolicy .* denied|violates PodSecurity/s;

/** Shorter values, such as `true`, are words of the refusal too. */
const SHORTEST_SECRET = 6;

async function liveObject(
  { from }: Source,
  kind: string,
  namespace: string,
  name: string,
): Promise<KubernetesObject | undefined> {
  if ('request' in from) return readObject(from, { kind, namespace, name }).catch(() => undefined);
  return from.find((one) => one.kind === kind && one.metadata?.name === name && one.metadata.namespace === namespace);
}

/** Unpend does not watch ServiceAccounts. A dump that has none in the namespace has left them out, since `default` is always there. */
async function hasAccount({ from }: Source, namespace: string, name: string): Promise<boolean | undefined> {
  if ('request' in from) {
    const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/serviceaccounts/${encodeURIComponent(name)}`;
    return from.request('GET', path).then(
      () => true,
      (error) => (hasStatus(error, 404) ? false : undefined),
    );
  }
  const accounts = from.filter(({ kind, metadata }) => kind === 'ServiceAccount' && metadata?.namespace === namespace);
  return accounts.length > 0 ? accounts.some(({ metadata }) => metadata!.name === name) : undefined;
}

/** A webhook or a policy may quote what it was sent, so whatever a variable, an argument or an annotation holds is masked. */
function withoutValues(message: string, { metadata, spec }: V1PodTemplateSpec, draft: Draft): string {
  const given = [...spec!.containers, ...(spec!.initContainers ?? [])].flatMap(({ env, command, args }) => [
    ...[env ?? []].flat().map((variable) => variable?.value),
    ...[command, args].flat(),
  ]);
  const kept = JSON.stringify(draft.object);
  const values = [...given, ...Object.values(metadata?.annotations ?? {})]
    .flatMap((value) => (value ? [String(value), ...String(value).split(/=(.+)/).slice(1, 2)] : []))
    .filter((value) => value.length >= SHORTEST_SECRET && !kept.includes(value));
  return sortBy(values, ({ length }) => [-length]).reduce(
    (left, value) => left.replaceAll(value, '***').replaceAll(JSON.stringify(value).slice(1, -1), '***'),
    message,
  );
}

/** Asks the API server what it would make of one of the workload's pods. Nothing is stored. */
async function dryRun(
  client: KubeClient,
  draft: Draft,
  written: KubernetesObject,
  namespace: string,
  relabels: boolean,
): Promise<Partial<Draft>> {
  const { metadata, spec } = podTemplateIn(written);
  const claimed = ((written as V1StatefulSet).spec?.volumeClaimTemplates ?? []).map(({ metadata: claim }) => ({
    name: claim?.name ?? '',
    persistentVolumeClaim: { claimName: claim?.name ?? '' },
  }));
  const volumes = [
    ...claimed,
    ...(spec!.volumes ?? []).filter(({ name }) => !claimed.some((one) => one.name === name)),
  ];
  const { labels, annotations } = metadata ?? {};
  const body = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { generateName: `${written.metadata?.name ?? 'pod'}-`, labels, annotations },
    spec: { ...spec, volumes },
  };
  try {
    const pod = await client.request<V1Pod>('POST', pathOf('Pod', { namespace }), { query: { dryRun: 'All' }, body });
    return { admitted: pruneSpec(namespace, pod.spec).source, hasAccount: true };
  } catch (error) {
    if (hasStatus(error, 403) && error.message.includes('error looking up service account'))
      return { hasAccount: false };
    if (!hasStatus(error, 400, 403, 422) || !DENIAL.test(error.message)) return {};
    const isMended = error.message.includes('PodSecurity') && relabels;
    // The pod's name is made up afresh at each try.
    const denial = error.message.replace(/^pods "[^"]*" is forbidden: /, '');
    return isMended ? {} : { denial: withoutValues(denial, podTemplateIn(written), draft) };
  }
}

/** Adds what only the whole manifest and the cluster together can tell. */
export async function withLiveFacts(
  draft: Draft,
  written: KubernetesObject,
  all: readonly KubernetesObject[],
  source: Source & { namespace: string },
): Promise<Draft> {
  const { kind, metadata } = draft.object;
  if (!draft.violations) return draft;
  const namespace = metadata!.namespace ?? source.namespace;
  const live = await liveObject(source, kind, namespace, metadata!.name!);
  const relabels = all.some((one) => one.kind === 'Namespace' && one.metadata?.name === namespace);
  const tried = 'request' in source.from ? await dryRun(source.from, draft, written, namespace, relabels) : {};
  const account = serviceAccountOf(podTemplateIn(draft.object).spec);
  // The API server knows of exemptions from Pod Security that nothing else shows.
  const violations = tried.admitted && !relabels ? { baseline: [], restricted: [] } : draft.violations;
  return {
    ...draft,
    ...tried,
    violations,
    hasAccount: !account || (tried.hasAccount ?? (await hasAccount(source, namespace, account))),
    changesTemplate: live && differsFromLiveTemplate(written, live),
  };
}
