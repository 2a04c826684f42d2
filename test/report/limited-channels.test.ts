import { describe, expect, test } from '@jest/globals';
import { audienceIn } from '../../src/bot/bot.js';
import { inEveryLanguage, LANGUAGES } from '../../src/i18n/language.js';
import { Translator } from '../../src/i18n/translator.js';
import { answerOf } from '../../src/report/explanation.js';
import { detailView } from '../../src/slack/views/detail.js';
import { headView } from '../../src/slack/views/head.js';
import { outcomeView } from '../../src/slack/views/outcome.js';
import { ownedBy, running } from '../support/companies.js';
import { condition, kueueWorkload } from '../support/controllers.js';
import { claim, event, namespace, node, pod, podRule, storageClass, volume, workload } from '../support/objects.js';
import { clusterOf, explained, NOW } from '../support/offline.js';
import { leaksIn } from '../support/plants.js';
import { type Random, randomFrom } from '../support/random.js';
import { offer, thread, underFixes } from '../support/records.js';

// Everything outside the channel's namespace carries this, in every field that can.
const MARK = 'zzmark';
const THEIRS = { namespace: `${MARK}-ns` };
const ERRORS = [
  `failed calling webhook "inject.${MARK}-ns.svc": Post "https://${MARK}-svc.${MARK}-ns.svc:443/?timeout=2s": service "${MARK}-svc" not found`,
  `failed calling webhook "a.example.com": Post "https://${MARK}.${MARK}-gone.svc:443/": EOF`,
  `Multi-Attach error for volume "${MARK}-pv" Volume is already used by pod(s) ${MARK}-pod-a`,
  `failed to get secret ${MARK}-ns/${MARK}-login: secrets "${MARK}-login" not found in namespace "${MARK}-ns"`,
  `User "system:serviceaccount:${MARK}-ns:${MARK}-robot" cannot use the claim ${MARK}-claim`,
];

function theirObjects(r: Random) {
  const repelling = {
    labelSelector: { matchExpressions: [{ key: MARK, operator: 'NotIn', values: [MARK] }] },
    namespaceSelector: {},
    topologyKey: r.pick(['kubernetes.io/hostname', `rack.${MARK}`]),
  };
  const placed = (nodeName: string) =>
    running(`${MARK}-pod-${nodeName}`, nodeName, {
      ...THEIRS,
      image: MARK,
      labels: { app: 'db', [MARK]: MARK },
      metadata: { ...ownedBy('StatefulSet', MARK), deletionTimestamp: r.maybe(0.2, () => 'x') },
      requests: r.maybe(0.4, () => ({ cpu: '4' })),
      ports: r.maybe(0.4, () => [{ containerPort: 80, hostPort: 80 }]),
      nodeSelector: r.maybe(0.5, () => ({ pool: 'web' })),
      tolerations: [{ key: 'team', operator: 'Exists' }, { key: MARK }],
      affinity: r.maybe(0.3, () => ({
        podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [repelling] },
      })),
    });
  return [
    namespace(THEIRS.namespace, { labels: { [MARK]: MARK } }),
    ...['a', 'b'].map(placed),
    pod(`${MARK}-waiting`, THEIRS),
    workload('DaemonSet', `${MARK}-agent`, { ...THEIRS, nodeSelector: { pool: 'batch' } }),
    claim(r.pick(['data', 'date']), THEIRS),
    claim(`${MARK}-claim`, THEIRS),
    volume(`${MARK}-pv`, {
      storageClassName: r.pick(['local', MARK]),
      needs: 'pool In web',
      claimRef: { ...THEIRS, name: `${MARK}-claim` },
      status: { phase: r.pick(['Bound', 'Released']) },
    }),
  ];
}

function ourObjects(r: Random, error: string) {
  const companion: any = podRule(r.pick(['podAffinity', 'podAntiAffinity']), 'db');
  for (const rule of Object.values<any>(companion))
    rule.requiredDuringSchedulingIgnoredDuringExecution[0].namespaceSelector = {};
  const stored = [pod('app', { claims: ['data'] })];
  return r.pick([
    [pod('app', { requests: { cpu: '1' } })],
    [pod('app', { ports: [{ containerPort: 80, hostPort: 80 }] })],
    [pod('app', { nodeSelector: { pool: 'batch' } })],
    [pod('app', { affinity: companion })],
    stored,
    [
      ...stored,
      claim('data', { storageClassName: 'local' }),
      storageClass('local', { provisioner: 'kubernetes.io/no-provisioner' }),
    ],
    [
      ...stored,
      claim('data', { storageClassName: 'csi' }),
      storageClass('csi'),
      event('PersistentVolumeClaim/data', 'ProvisioningFailed', error),
    ],
    [pod('app', { nodeName: 'a' }), event('app', 'FailedAttachVolume', error)],
    [workload('StatefulSet', 'app'), event('StatefulSet/app', 'FailedCreate', error)],
  ]);
}

const botFor = (objects: object[], sees?: (namespace: string) => boolean): any => ({
  rules: {},
  fleet: { others: [], accessIn: () => ({ limits: { sees } }) },
  live: { cluster: clusterOf(objects) },
});

function messagesAbout(seed: number, sees: ((namespace: string) => boolean) | undefined) {
  const r = randomFrom(`limited ${seed}`);
  const error = r.pick(ERRORS);
  const nodes = ['a', 'b'].map((name) =>
    node(name, {
      labels: { pool: 'web', [`rack.${MARK}`]: '1' },
      cordoned: r.chance(0.2),
      taints: r.subset(['team=x'], 0.4),
    }),
  );
  const objects = [...nodes, ...theirObjects(r), ...ourObjects(r, error)];
  const answer = explained(objects);
  const bot = botFor(objects, sees);
  const answers = inEveryLanguage((language) => answerOf(answer, audienceIn(bot, 'C1', language)));
  return LANGUAGES.flatMap((language) => {
    const translator = new Translator(audienceIn(bot, 'C1', language));
    const shown = thread({
      language,
      answers,
      showsDetails: true,
      offerGroups: underFixes(
        answers.en,
        answer.fixes.map(() => ({ offers: [], refusal: error })),
      ),
    });
    const refused = offer({ state: 'abandoned', reason: { kind: 'refused', message: error } });
    return [
      headView(shown, translator, 'prod'),
      detailView(shown, [], translator, NOW),
      outcomeView(refused, undefined, translator, NOW),
    ];
  });
}

test('nothing of another namespace reaches a limited channel, though most of it reaches an open one', () => {
  const leaksOf = (messages: unknown[]) => leaksIn(JSON.stringify(messages), MARK);
  let shownInOpenChannels = 0;
  for (let seed = 0; seed < 300; seed++) {
    expect([seed, leaksOf(messagesAbout(seed, (one) => one === 'default'))]).toEqual([seed, []]);
    if (leaksOf(messagesAbout(seed, undefined).slice(0, 2)).length > 0) shownInOpenChannels++;
  }
  expect(shownInOpenChannels).toBeGreaterThan(200);
});

test("the rest of an error, and the channel's own names, stay readable", () => {
  const objects = [namespace('mesh'), pod('api'), pod('api', { namespace: 'mesh' })];
  const bot = botFor(objects, (one) => one === 'default');
  expect(
    new Translator(audienceIn(bot, 'C1', 'en')).quote('pod api: dial injector.mesh.svc:443 at 10.0.0.1: i/o timeout'),
  ).toBe('pod api: dial (hidden here) at 10.0.0.1: i/o timeout');
});

describe('where taints are hidden', () => {
  const job = workload('Job', 'app', { spec: { suspend: true } });
  job.metadata.labels = { 'kueue.x-k8s.io/queue-name': 'team' };
  const speakers: [string, (message: string) => object[]][] = [
    [
      'Kueue',
      (message) => [
        job,
        kueueWorkload('app', { conditions: [condition('QuotaReserved', 'False', 'Pending', message)] }),
      ],
    ],
    ['a controller', (message) => [workload('StatefulSet', 'app'), event('StatefulSet/app', 'FailedCreate', message)]],
    ['the kubelet', (message) => [node('a'), pod('app', { nodeName: 'a' }), event('app', 'FailedMount', message)]],
    [
      'a provisioner',
      (message) => [
        node('a'),
        pod('app', { claims: ['data'] }),
        claim('data', { storageClassName: 'csi' }),
        storageClass('csi'),
        event('PersistentVolumeClaim/data', 'ProvisioningFailed', message),
      ],
    ],
  ];
  const messages = [
    `couldn't assign flavors to pod set main: untolerated taint {${MARK} true NoSchedule <nil>} in flavor spot`,
    `admission webhook "guard" denied the request: Toleration for ${MARK} is not allowed`,
    `refused: ${MARK}=gpu:NoExecute is reserved`,
    `spec.tolerations[0].key: Invalid value: "${MARK}"`,
  ];
  const shown = (objects: object[], hidesTaints: boolean) =>
    JSON.stringify(inEveryLanguage((language) => answerOf(explained(objects), { language, hidesTaints })));

  test.each(speakers)('%s is not quoted on a taint or toleration', (_speaker, objectsWith) => {
    for (const message of messages) {
      expect(shown(objectsWith(message), false)).toContain(MARK);
      expect(shown(objectsWith(message), true)).not.toContain(MARK);
    }
  });

  test.each(speakers)('%s is still quoted on anything else', (_speaker, objectsWith) => {
    expect(shown(objectsWith(`a container constraint of some uncertainty: ${MARK}`), true)).toContain(MARK);
  });

  test.each(messages)("the API server's refusal is hidden: %s", (message) => {
    const refused = offer({ state: 'abandoned', reason: { kind: 'refused', message } });
    const view = (hidesTaints: boolean) =>
      JSON.stringify(outcomeView(refused, undefined, new Translator({ language: 'en', hidesTaints }), NOW));
    expect([view(false).includes(MARK), view(true).includes(MARK)]).toEqual([true, false]);
  });

  test('a name that was cut out of such a message is hidden too', () => {
    const translator = new Translator({ language: 'en', hidesTaints: true }, [messages[1], 'no secret "login"']);
    expect([translator.quote(MARK), translator.quote('login')]).toEqual(['(hidden here)', 'login']);
  });
});
