import { stringify } from 'yaml';
import { SOURCES } from '../../sandbox/gitops/layouts.js';
import { deployment, node, nodeAffinity, podRule } from './objects.js';
import { type Random, randomFrom } from './random.js';

/** What is wrong with a Deployment on two nodes of 4 CPUs, and the field that puts it right. */
const MISTAKES = {
  'a missing toleration': () => ({ field: 'tolerations', taints: ['example.com/lab=true'] }),
  'a misspelt selector': (r: Random, pool: string) => ({
    field: 'nodeSelector',
    spec: { nodeSelector: { pool, storage: r.pick(['premum', 'Premium']) } },
  }),
  'a misspelt affinity': () => ({ field: 'affinity', spec: { affinity: nodeAffinity('storage In premum') } }),
  'a slip of the unit': (r: Random) => ({
    field: 'resources',
    spec: { requests: r.pick([{ cpu: '500' }, { memory: '512Gi' }]) },
  }),
  'a request that is too high': (r: Random) => ({
    field: 'resources',
    spec: { requests: r.pick([{ cpu: '4500m', memory: '1Gi' }, { memory: '9Gi' }]) },
  }),
  'a spread over more zones than there are': (_r: Random, pool: string) => ({
    field: 'topologySpreadConstraints',
    spec: {
      replicas: 2,
      topologySpreadConstraints: [
        {
          maxSkew: 1,
          minDomains: 3,
          topologyKey: 'topology.kubernetes.io/zone',
          whenUnsatisfiable: 'DoNotSchedule',
          labelSelector: { matchLabels: { app: pool } },
        },
      ],
    },
  }),
  'a companion that is not there': () => ({ field: 'affinity', spec: { affinity: podRule('podAffinity', 'cache') } }),
  'a rollout with no room to surge': () => ({ field: 'strategy', spec: { replicas: 2, requests: { cpu: '3' } } }),
};

const yaml = (value: object, options = {}) =>
  stringify(value, { version: '1.1', aliasDuplicateObjects: false, ...options });
const commented = (text: string) => `# Ask before you change this.\n${text.replace(/^(\w+:)$/gm, '# Kept.\n$1')}`;

/** How people keep their files. */
const STYLES = {
  plain: (value: object) => yaml(value),
  comments: (value: object) => commented(yaml(value, { indentSeq: false })),
  windows: (value: object) => commented(yaml(value)).replaceAll('\n', '\r\n'),
  wide: (value: object) => yaml(value, { indent: 4, defaultStringType: 'QUOTE_DOUBLE', defaultKeyType: 'PLAIN' }),
  flow: (value: object) => yaml(value, { collectionStyle: 'flow' }),
};

/** Every source meets every mistake within 104 cases, since 13 and 8 have no common factor. */
export function managedWorkload(seed: string, at: number) {
  const r = randomFrom(`${seed} ${at}`);
  const name = `app-${at}`;
  const [mistake, make] = Object.entries(MISTAKES)[at % Object.keys(MISTAKES).length];
  const { field, taints = [], spec = {} }: any = make(r, name);
  const source = SOURCES[at % SOURCES.length];
  const picked = r.pick(Object.keys(STYLES) as (keyof typeof STYLES)[]);
  // These two would put the values between quotes, where an edit is refused.
  const style = source === 'application-text' && ['wide', 'flow'].includes(picked) ? 'plain' : picked;
  const labels = { pool: name, storage: 'premium', 'topology.kubernetes.io/zone': 'a' };
  const options = {
    replicas: r.int(1, 2),
    nodeSelector: { pool: name },
    tolerations: r.maybe(0.4, () => [{ key: 'other', operator: 'Exists' }]),
    ...spec,
  };
  return {
    name,
    title: `${name}: ${mistake}, ${source}, ${style}`,
    field,
    source,
    print: STYLES[style],
    chartFrom: r.pick(['git', 'url', 'ociUrl'] as const),
    nodes: [0, 1].map((one) => node(`${name}-node-${one}`, { labels, taints })),
    deployment: deployment(name, options),
    /** A later commit, where it is a rollout that gets stuck. */
    next: field === 'strategy' ? deployment(name, { ...options, image: 'registry.example.com/app:2' }) : undefined,
  };
}

export type ManagedWorkload = ReturnType<typeof managedWorkload>;
