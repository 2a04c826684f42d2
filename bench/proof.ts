import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { KubernetesObject } from '@kubernetes/client-node';
import { stringify } from 'yaml';
import { findServers } from '../sandbox/servers.js';
import type { GitOps } from '../src/gitops/build.js';
import { objectsIn } from '../src/gitops/manifests.js';
import { prove } from '../src/gitops/prove.js';
import { chartStore } from '../src/gitops/render/charts.js';
import { gatherChart } from '../src/gitops/render/gather-chart.js';
import { localRenderer } from '../src/gitops/render/local.js';
import type { Renderer } from '../src/gitops/render/renderer.js';
import { withFiles, type Tree } from '../src/gitops/repository/tree.js';
import { benchLargeRepository } from './large-repository.js';
import type { Row } from './table.js';

const TARGET_MS = 3000;
const MS_A_TICK = 10;

const HELPERS = `{{- define "labels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}`;

const deploymentTemplate = (part: string): string => `{{- $own := .Values.${part} }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${part}
  labels: {{- include "labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: { part: ${part} }
  template:
    metadata:
      labels: { part: ${part} }
      annotations:
        checksum/secret: {{ randAlphaNum 16 | sha256sum }}
    spec:
      tolerations: {{- toYaml ($own.tolerations | default .Values.global.tolerations) | nindent 8 }}
      containers:
        - name: app
          image: {{ tpl $own.image . }}
          env: {{- toYaml $own.env | nindent 12 }}
          resources: {{- toYaml $own.resources | nindent 12 }}
`;

/** Every template is a workload with keys of its own and a random checksum, which costs the most renders. */
function repositoryWith(templates: number): Tree {
  const parts = Array.from({ length: templates }, (_, at) => `part${at}`);
  const defaults = (): object => ({
    image: 'app:{{ .Chart.Version }}',
    tolerations: [],
    env: Array.from({ length: 15 }, (_, at) => ({ name: `SETTING_${at}`, value: `value-${at}` })),
    resources: { requests: { cpu: '100m', memory: '64Mi' } },
  });
  const values = { global: { tolerations: [] }, ...Object.fromEntries(parts.map((part) => [part, defaults()])) };
  const empty: Tree = { commit: 'a1', branch: 'main', sizes: new Map(), links: new Set(), read: async () => new Map() };
  return withFiles(empty, {
    'chart/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
    'chart/values.yaml': stringify(values),
    'chart/templates/_helpers.tpl': HELPERS,
    ...Object.fromEntries(parts.map((part) => [`chart/templates/${part}.yaml`, deploymentTemplate(part)])),
    'prod.yaml': '# Production\nglobal: {}\n',
  });
}

/** Of a process and all its children, the workers that still run included. Only Linux's /proc gives that. */
function cpuMs(pid = process.pid): number {
  const ticks = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]!.split(' ').slice(11, 15);
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
  const each = [...ticks.map((count) => Number(count) * MS_A_TICK), ...children.map((child) => cpuMs(Number(child)))];
  return each.reduce((sum, ms) => sum + ms, 0);
}

export async function benchProof(templates: number): Promise<Row[]> {
  const tree = repositoryWith(templates);
  const local = localRenderer({ PATH: dirname((await findServers({ programs: ['helm'] })).helm) });
  const files = await gatherChart(tree, 'chart', chartStore([]));
  const release = { values: [], parameters: [], release: 'shop', namespace: 'shop', apiVersions: [] };
  const target = { kind: 'Deployment', namespace: 'shop', name: 'part0' };
  const deployed = objectsIn(await local.render({ tool: 'helm', files, ...release }), 'shop');
  const annotations = { 'argocd.argoproj.io/tracking-id': 'shop:apps/Deployment:shop/part0' };
  const live = {
    ...deployed.find(({ metadata }) => metadata?.name === target.name),
    metadata: { name: target.name, namespace: target.namespace, annotations },
  };
  const source = {
    repoURL: 'https://git.example.com/acme/shop',
    path: 'chart',
    helm: { valueFiles: ['../prod.yaml'] },
  };
  const application = {
    kind: 'Application',
    metadata: { name: 'shop', namespace: 'argocd' },
    spec: { source, destination: { namespace: 'shop' } },
  } as KubernetesObject;
  let renders = 0;
  const renderer: Renderer = {
    render(job) {
      renders++;
      return local.render(job);
    },
  };
  const gitOps: GitOps = {
    objects: {
      read: async ({ kind }) => (kind === 'Application' ? application : live),
      releases: async () => [],
      deployers: async () => [application],
    },
    treeOf: async () => tree,
    renderer,
    charts: chartStore([]),
  };
  const toleration = { key: 'dedicated', operator: 'Equal', value: 'batch', effect: 'NoSchedule' };
  const edits = [{ path: ['spec', 'template', 'spec', 'tolerations'], before: null, after: [toleration] }];

  const before = cpuMs();
  const { path, after } = await prove({ target, edits }, gitOps);
  const spent = cpuMs() - before;
  if (path !== 'prod.yaml' || !/part0:\s+tolerations:/.test(after))
    throw new Error(`The proof edited ${path}:\n${after}`);
  return [
    [`Proof for a chart of ${templates} templates, in ${renders} renders (ms of CPU, with Helm's)`, spent, TARGET_MS],
    await benchLargeRepository(4, 0),
    await benchLargeRepository(10, 19_999),
  ];
}
