import { expect, test } from '@jest/globals';
import { startControlPlane } from '../../sandbox/cluster/control-plane.js';
import { eventually } from '../../sandbox/wait.js';
import { KubeClient } from '../../src/cluster/api/client.js';
import { loadKubeConfig } from '../../src/cluster/api/kubeconfig.js';
import { listCluster } from '../../src/cluster/api/listing.js';
import type { Pod } from '../../src/cluster/model/pod.js';
import { prunePod } from '../../src/cluster/prune/pod.js';
import { newPodsOf } from '../../src/simulation/new-pod.js';
import { deployment, namespace, pod } from '../support/objects.js';
import { createWhenAdmitted } from '../support/random-cluster.js';
import { randomPod } from '../support/random-pods.js';
import { type Random, randomFrom } from '../support/random.js';
import { describeWithServers } from '../support/servers.js';

const { TEMPLATES = '60', SEED = '1' } = process.env;
const PLACES = ['plain', 'limited', 'capped', 'annotated'];

const object = (apiVersion: string, kind: string, name: string, fields: object, namespace?: string) => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
  ...fields,
});
const limitRange = (place: string, name: string, limits: object) =>
  object('v1', 'LimitRange', name, { spec: { limits: [{ type: 'Container', ...limits }] } }, place);
const priorityClass = (name: string, fields: object) => object('scheduling.k8s.io/v1', 'PriorityClass', name, fields);

const SETTING = [
  ...PLACES.map((name) => namespace(name)),
  namespace('annotated', {
    annotations: {
      'scheduler.alpha.kubernetes.io/node-selector': 'team=red, tier=gold',
      'scheduler.alpha.kubernetes.io/defaultTolerations': '[{"key":"team","operator":"Exists","effect":"NoSchedule"}]',
    },
  }),
  limitRange('limited', 'cpu', { defaultRequest: { cpu: '150m' }, default: { cpu: '2' } }),
  limitRange('limited', 'memory', { default: { memory: '2Gi' } }),
  limitRange('capped', 'bounds', { max: { cpu: '3' }, min: { 'ephemeral-storage': '1Mi' } }),
  priorityClass('low', { value: -10, preemptionPolicy: 'Never' }),
  priorityClass('high', { value: 100 }),
  object('node.k8s.io/v1', 'RuntimeClass', 'sandboxed', {
    handler: 'kata',
    overhead: { podFixed: { cpu: '250m', memory: '120Mi' } },
    scheduling: { nodeSelector: { runtime: 'kata' }, tolerations: [{ key: 'kata', operator: 'Exists' }] },
  }),
];

function randomDeployment(r: Random, name: string) {
  const place = r.pick(PLACES);
  const { metadata, spec } = randomPod(r, name, {
    namespace: place,
    nodeNames: [],
    claims: [],
    sociable: 2,
    old: false,
  });
  spec.runtimeClassName = r.maybe(0.3, () => 'sandboxed');
  if (r.chance(0.1)) spec.priorityClassName = 'system-cluster-critical';
  for (const rules of [spec.affinity.podAffinity, spec.affinity.podAntiAffinity])
    for (const term of rules?.requiredDuringSchedulingIgnoredDuringExecution ?? [])
      if (term.labelSelector)
        Object.assign(term, {
          matchLabelKeys: r.subset(['pod-template-hash', 'absent'], 0.5),
          mismatchLabelKeys: r.subset(['tenant'], 0.5),
        });
  const template = { metadata: { labels: { ...metadata.labels, name, tenant: 'blue' } }, spec };
  return deployment(name, { namespace: place, spec: { selector: { matchLabels: { name } }, template } });
}

/** The plugin for a namespace's tolerations also lets most pods onto a node short of memory, which is not modelled. */
function constraintsOf({ spec: { source, tolerations, spread, nodeSelector, ...spec } }: Pod) {
  const tolerates = (key: string, effect: string) =>
    tolerations.some((one) => (!one.key || one.key === key) && (!one.effect || one.effect === effect));
  const keys = ['team', 'kata', 'dedicated', 'node.kubernetes.io/not-ready', 'node.kubernetes.io/unreachable'];
  return {
    ...spec,
    nodeSelector: { ...source.nodeSelector },
    selects: nodeSelector.length,
    spreadsBy: spread.map(({ topologyKey }) => topologyKey),
    priorityClassName: source.priorityClassName,
    preemptionPolicy: source.preemptionPolicy,
    tolerated: keys.map((key) => [key, tolerates(key, 'NoSchedule'), tolerates(key, 'NoExecute')]),
  };
}

describeWithServers("pods made from a template and the API server's dry run", (servers) => {
  test.each([
    ['off, and no default class', undefined, []],
    [
      'on, and a default class',
      { 'enable-admission-plugins': 'PodNodeSelector,PodTolerationRestriction' },
      [priorityClass('usual', { value: 7, globalDefault: true })],
    ],
  ])(
    `agree for ${TEMPLATES} templates with the plugins for namespace defaults %s`,
    async (title, apiServerFlags, more) => {
      const plane = await startControlPlane(servers, { controllers: false, scheduler: false, apiServerFlags });
      try {
        const deployments = Array.from({ length: Number(TEMPLATES) }, (_, at) =>
          randomDeployment(randomFrom(`admission ${title} ${Number(SEED) + at}`), `app-${at}`),
        );
        await plane.create([...SETTING, ...more, ...deployments]);
        await createWhenAdmitted(plane, pod('earlier', { namespace: 'annotated' }));
        const kube = new KubeClient(loadKubeConfig({ kubeconfig: plane.kubeconfig }));
        const cluster = await listCluster(kube, 'default');
        for (const { metadata, spec } of deployments) {
          const workload = cluster.workloads.Deployment.get(`${metadata.namespace}/${metadata.name}`)!;
          const [ours] = newPodsOf(workload, [metadata.name], cluster, 0);
          const labels = { ...spec.template.metadata.labels, 'pod-template-hash': 'next' };
          const asked = { apiVersion: 'v1', kind: 'Pod', metadata: { ...metadata, labels }, spec: spec.template.spec };
          const path = `/api/v1/namespaces/${metadata.namespace}/pods?dryRun=All`;
          const real = prunePod(await eventually(() => plane.request<any>('POST', path, asked), { timeoutMs: 5000 }));
          expect([ours.name, ours.labels, constraintsOf(ours)]).toEqual([real.name, real.labels, constraintsOf(real)]);
        }
      } finally {
        await plane.stop();
      }
    },
    120_000 + 200 * Number(TEMPLATES),
  );
});
