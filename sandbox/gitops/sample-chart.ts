import { stringify } from 'yaml';
import type { Json, Manifest } from './manifest.js';

const POD_FIELDS = ['nodeSelector', 'tolerations', 'affinity', 'topologySpreadConstraints', 'priorityClassName'];

/** Where a chart keeps the value for a field, such as `tolerations`. */
export type KeyOf = (field: string) => string[];

export const usualKeys: KeyOf = (field) => [field];

/** As large charts have them: under a component, and by names of their own. */
export const oddKeys: KeyOf = (field) =>
  field === 'strategy'
    ? ['server', 'updateStrategy']
    : ['server', 'pod', `server${field[0]!.toUpperCase()}${field.slice(1)}`];

function nested(entries: [path: string[], value: unknown][]): Record<string, Json> {
  const values: Record<string, Json> = {};
  for (const [path, value] of entries.filter(([, given]) => given !== undefined))
    path.slice(0, -1).reduce((parent, key) => (parent[key] ??= {}), values)[path.at(-1)!] = value;
  return values;
}

/** The values with which `sampleChart` renders this Deployment, which has one container. */
export function valuesFor({ spec }: Manifest, keyOf: KeyOf): Record<string, unknown> {
  const pod = spec.template.spec;
  const { image, resources } = JSON.parse(JSON.stringify(pod.containers[0]));
  return nested([
    [['image'], image],
    [['replicas'], spec.replicas],
    [keyOf('strategy'), spec.strategy],
    [keyOf('resources'), Object.keys(resources ?? {}).length > 0 ? resources : undefined],
    ...POD_FIELDS.map((field): [string[], unknown] => [keyOf(field), pod[field]]),
  ]);
}

const block = (field: string, key: string[], indent: number): string =>
  [`{{- with .Values.${key.join('.')} }}`, `${field}: {{- toYaml . | nindent ${indent + 2} }}`, '{{- end }}']
    .map((line) => ' '.repeat(indent) + line)
    .join('\n');

const template = (name: string, replicas: string, container: string, keyOf: KeyOf): string => `apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${name}
spec:
  replicas: ${replicas}
${block('strategy', keyOf('strategy'), 2)}
  selector:
    matchLabels: { app: "${name}" }
  template:
    metadata:
      labels: { app: "${name}" }
    spec:
${POD_FIELDS.map((field) => block(field, keyOf(field), 6)).join('\n')}
      containers:
        - name: ${container}
          image: {{ .Values.image }}
${block('resources', keyOf('resources'), 10)}
`;

/** A chart named `app`, with the release's Deployment and an idle one that has keys of its own unless `workerKeys` says. */
export function sampleChart(
  container: string,
  keyOf: KeyOf,
  workerKeys: KeyOf = (field) => ['worker', field],
): Record<string, string> {
  const blanks = {
    strategy: {},
    resources: {},
    nodeSelector: {},
    tolerations: [],
    affinity: {},
    topologySpreadConstraints: [],
    priorityClassName: '',
  };
  const defaults = [keyOf, workerKeys].flatMap((keys) =>
    Object.entries(blanks).map(([field, blank]): [string[], unknown] => [keys(field), blank]),
  );
  return {
    'Chart.yaml': 'apiVersion: v2\nname: app\nversion: 1.0.0\n',
    'values.yaml': stringify({ replicas: 1, ...nested(defaults) }, { aliasDuplicateObjects: false }),
    'templates/deployment.yaml': template('{{ .Release.Name }}', '{{ .Values.replicas }}', container, keyOf),
    'templates/worker.yaml': template('{{ .Release.Name }}-worker', '0', 'worker', workerKeys),
  };
}
