// Texts that people and components write, each with a marked secret in it.
import { dump } from 'js-yaml';
import { scenarios } from './fixtures.js';
import { claim, deployment, namespace, storageClass, volume, workload } from './objects.js';
import type { Random } from './random.js';

/** `SECRET_RUNS=20 SEED=7 npm test -- secrets` is a long run. */
export const SECRET_RUNS = Number(process.env.SECRET_RUNS ?? 1);
export const SEED = Number(process.env.SEED ?? 1);

/** Every secret holds this, so that a part of one, or one in another case, is found too. */
const MARK = 'zqx';

/** Each use of a mark, with the text around it. A pattern that began with that text would be tried at every character. */
export const leaksIn = (text: string, mark = MARK) =>
  [...text.matchAll(new RegExp(mark, 'gi'))].map(({ index }) => text.slice(Math.max(0, index - 80), index + 40));

export const secretFrom = ({ pick, int }: Random) =>
  pick([`${MARK}${int(1000, 9999)}`, `${MARK}swordfish`, `Zqx${int(10, 99)}-aB_${MARK}`, `${MARK}.${int(10, 99)}`]);

/** A secret is told from other words of a sentence only by what stands before it. */
export const labelled = (secret: string) => [
  `postgres://app:${secret}@db.example.com:5432/shop`,
  `https://${secret}@git.example.com/acme/deploy.git`,
  `https://files.example.com/a?X-Amz-Signature=${secret}`,
  `password=${secret}`,
  `DB_PASSWORD="${secret} ${secret}"`,
  `password: ${secret}`,
  `{"token": "${secret}"}`,
  `--password ${secret}`,
  `Authorization: Bearer ${secret}`,
  `my password is ${secret}`,
  `密码是${secret}`,
];

/** A copy of the object for each of its maps, with a variable that was indented into that map. */
function misplaced(object: any, secret: string): object[] {
  const maps = (value: any): any[] =>
    typeof value === 'object' && value ? [value, ...Object.values(value).flatMap(maps)] : [];
  return maps(object).flatMap((_map, at) =>
    [{ env: [{ name: 'DB', value: secret }] }, { DB_PASSWORD: secret }].map((stray) => {
      const copy = structuredClone(object);
      const place = maps(copy)[at];
      if (Array.isArray(place)) place.push({ name: 'DB', env: stray });
      else Object.assign(place, stray);
      return copy;
    }),
  );
}

/** Nothing here but its place says that a value is secret. */
export function secretive(secret: string, kind = 'Deployment', name = 'planned') {
  const made = workload(kind, name, { nodeSelector: { disk: 'ssd' }, requests: { cpu: '1' } });
  const { template } = made.spec;
  const annotations = {
    'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify({ env: [{ name: 'DB', value: secret }] }),
    'volume.kubernetes.io/note': secret,
  };
  Object.assign(made.metadata, { annotations });
  Object.assign(template.metadata, { annotations });
  Object.assign(template.spec.containers[0], {
    env: [{ name: 'DB', value: secret }],
    command: ['run', secret],
    args: [`--db=${secret}`],
    ports: [{ containerPort: 80 }],
    livenessProbe: { httpGet: { port: 80, httpHeaders: [{ name: 'X-Check', value: secret }] } },
  });
  Object.assign(template.spec, {
    tolerations: [{ key: 'spot', operator: 'Exists' }],
    volumes: [
      { name: 'code', gitRepo: { repository: `https://example.com/${secret}` } },
      { name: 'vault', csi: { driver: 'vault', volumeAttributes: { login: secret } } },
    ],
  });
  return JSON.parse(JSON.stringify(made));
}

export function misindented(secret: string) {
  const supporting = [claim('data'), volume('disk'), storageClass('fast'), namespace('shop')];
  return [
    ...misplaced(secretive(secret), secret).map((object) => dump(object)),
    ...supporting
      .flatMap((object) => misplaced(object, secret))
      .map((one) => `${dump(deployment('a'))}---\n${dump(one)}`),
  ];
}

const STUCK = scenarios['ingress-selector'].describe!;
const EVENT = 'Warning  FailedScheduling  2m  default-scheduler  0/3 nodes are available: 3 Insufficient memory.';

export function documents(secret: string): string[] {
  const planned = dump(secretive(secret));
  const stored = (kind: string, field: string) => ({
    apiVersion: 'v1',
    kind,
    metadata: { name: 'db' },
    [field]: { login: secret },
  });
  const values = `replicas: 2\nnodeSelector:\n  disk: ssd\nlogin: ${secret}\ntolerations:\n  - key: spot\ntls:\n  key: ${secret}\n`;
  return [
    planned,
    JSON.stringify(secretive(secret)),
    JSON.stringify(secretive(secret), null, 2).replace(`"${secret}"`, secret),
    ...['Rollout', 'ReplicaSet', 'Widget'].map((kind) => dump({ ...secretive(secret), kind })),
    ...[stored('Secret', 'stringData'), stored('ConfigMap', 'data')].flatMap((object) => [
      dump(object),
      JSON.stringify(object),
      `${dump(object)}---\n${planned}`,
      dump({ apiVersion: 'v1', kind: 'List', items: [object, secretive(secret)] }),
    ]),
    ...[`*${secret}`, `!${secret} x`, `!${secret}!x y`, `"${secret}`, `[${secret}`, `${secret}: x: y`].map((broken) =>
      planned.replace(`value: ${secret}`, `value: ${broken}`),
    ),
    planned.replace(/cpu: .*/, `cpu: ${secret}`),
    planned.replace(/( +)image: .*/, `$&\n$1    - ${secret}`),
    planned.replace('name: planned', `name: planned\n    ${secret}`),
    dump({ containers: secretive(secret).spec.template.spec.containers }),
    `env:\n- name: DB\nvalue: ${secret}`,
    values,
    `${values}\n${EVENT}`,
    `login: ${secret}`,
    `# local\nDB=${secret}\nexport OTHER="a ${secret}"`,
    `DB=${secret}`,
    `[database]\nlogin = ${secret}`,
    `<config><login>${secret}</login></config>`,
    `-----BEGIN PRIVATE KEY-----\n${secret}\n-----END PRIVATE KEY-----`,
    STUCK.replace('Environment:  <none>', `Args:\n      ${secret}\n    Environment:\n      DB:  ${secret}`),
  ];
}

export const quotations = (secret: string) =>
  labelled(secret).flatMap((said) => [
    `why is api pending? I set ${said}`,
    `Warning  FailedMount  2m  kubelet  MountVolume.SetUp failed for volume "data" : refused ${said}`,
    `${STUCK.slice(0, STUCK.indexOf('Containers:'))}Init Containers:\n  migrate:\n    Image: app:1\n    State: Terminated\n      Reason: Error\n      Message: refused ${said}\n      Exit Code: 1\n`,
  ]);
