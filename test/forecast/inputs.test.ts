import { dump } from 'js-yaml';
import { applying } from '../../src/cli/check/check.js';
import { clusterFromObjects } from '../../src/cluster/dump.js';
import { readManifest } from '../../src/forecast/manifest.js';
import { readMessage } from '../../src/slack/paste-listeners.js';
import { forecastFor, running } from '../support/forecasts.js';
import { claim, deployment, namespace, node, volume, workload } from '../support/objects.js';

const nodes = [namespace('default'), node('a'), node('b')];
const NEXT = { image: 'registry.example.com/app:2' };
const api = (options = {}) => deployment('api', { replicas: 2, requests: { cpu: '1' }, ...options });
const check = (manifest: object[], others: object[] = []) => forecastFor([...nodes, ...others], { manifest });
const yaml = (object: object) => dump(object, { skipInvalid: true });
const other = (type: string, spec = {}) => ({
  apiVersion: type.slice(0, type.lastIndexOf('/')),
  kind: type.split('/').at(-1),
  metadata: { name: 'main', namespace: 'default' },
  spec,
});
const withContainer = (fields: object) => api({ containers: [{ name: 'main', image: 'app', ...fields }] });

describe('what is not played', () => {
  test.each([
    'monitoring.coreos.com/v1/Prometheus',
    'helm.toolkit.fluxcd.io/v2/HelmRelease',
    'argoproj.io/v1alpha1/Application',
    'keda.sh/v1alpha1/ScaledObject',
    'v1/ReplicationController',
    'v1/Deploymnet',
    'sparkoperator.k8s.io/v1beta2/SparkApplication',
    'apps.openshift.io/v1/DeploymentConfig',
    'nvidia.com/v1/ClusterPolicy',
    'install.istio.io/v1alpha1/IstioOperator',
    'gateway.networking.k8s.io/v1/Gateway',
  ])('%s is named, even in a List', (type) => {
    const { outcome, text } = check([{ kind: 'List', items: [other(type)] }]);
    expect([outcome, text]).toEqual(['unsure', expect.stringContaining(`${other(type).kind}/main`)]);
    expect(text).not.toMatch(/no pods/);
  });

  test('what makes no pods leaves a Yes', () => {
    const types = [
      'v1/Service',
      'monitoring.coreos.com/v1/ServiceMonitor',
      'cert-manager.io/v1/Certificate',
      'rbac.authorization.k8s.io/v1/Role',
      'gateway.networking.k8s.io/v1/HTTPRoute',
    ];
    expect(check([api(), ...types.map((type) => other(type))]).outcome).toBe('fits');
  });

  test.each([
    [{ prometheus: {} }, 'fits'],
    [{ job: { spec: {} } }, 'unsure'],
  ])('an analysis that measures with %j leaves it %s', (provider, outcome) => {
    const analysis = other('argoproj.io/v1alpha1/AnalysisTemplate', { metrics: [{ provider }] });
    expect(check([api(), analysis]).outcome).toBe(outcome);
  });

  test('what is stuck anyway stays so', () => {
    expect(check([api({ replicas: 9 }), other('keda.sh/v1alpha1/ScaledObject')])).toMatchObject({
      outcome: 'stuck',
      text: expect.stringContaining('ScaledObject/main'),
    });
  });
});

describe('a manifest that was cut short', () => {
  const whole = yaml(api());
  test.each([
    [`${whole}---\napiVersion: apps/v1\n`, true],
    [whole.replace(/ +cpu.*\n/, ''), true],
    [`${whole}      tolerations:`, true],
    [yaml({ apiVersion: 'v1', items: [api()] }), true],
    [`${whole}      tolerations:\n`, false],
    [`${whole}# See also:`, false],
    [whole.trimEnd(), false],
  ])('is told by its end %#', (text, isCutShort) => expect(readManifest(text).isCutShort).toBe(isCutShort));

  test.each([
    [{ files: [{ preview: whole, lines_more: 40 }] }, true],
    [{ text: `\`\`\`${whole}` }, true],
    [{ files: [{ preview: whole, lines_more: 0 }] }, false],
    [{ text: `\`\`\`${whole}\`\`\`` }, false],
  ])('is told by Slack %#', async (message, isCutShort) =>
    expect(await readMessage(message)).toMatchObject({ manifest: { isCutShort } }),
  );

  test.each([2, 9])('promises nothing of %d replicas', (replicas) => {
    expect(check([api({ replicas }), { apiVersion: 'apps/v1' }])).toMatchObject({
      outcome: 'unsure',
      text: expect.stringContaining('cut short'),
    });
  });
});

describe('what stops pods from being made', () => {
  test.each([
    [api({ spec: { selector: { matchLabels: { app: 'web' } } } }), /selector does not match/],
    [api({ restartPolicy: 'Never' }), /restartPolicy has a value/],
    [api({ spec: { strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: '0%' } } } }), /strategy has settings/],
    [workload('StatefulSet', 'a'.repeat(60)), /name is too long/],
    [withContainer({ env: [{ name: 'PORT', value: 80 }] }), /env\[0\]\.value is not a string/],
    [withContainer({ volumeMounts: [{ name: 'data', mountPath: '/data' }] }), /names a volume/],
    [api({ requests: { 'nvidia.com/gpu': '1' } }), /limits\.nvidia\.com\/gpu must be set/],
    [api({ runtimeClassName: 'gvisor' }), /RuntimeClass gvisor does not exist/],
    [api({ namespace: 'new', serviceAccountName: 'api' }), /ServiceAccount api does not exist/],
  ])('%#', (object, says) =>
    expect(check([object])).toMatchObject({ outcome: 'stuck', text: expect.stringMatching(says) }),
  );

  test('a ServiceAccount is known from the manifest, from running pods or from a dump', async () => {
    const user = api({ serviceAccountName: 'main' });
    const account = other('v1/ServiceAccount');
    const outcomes = [check([user]), check([user, account]), check([user], running(user, ['a', 'b']))];
    expect(outcomes.map(({ outcome }) => outcome)).toEqual(['unsure', 'fits', 'fits']);
    const found = async (...from: object[]) => {
      const { manifest } = await applying([user])({
        cluster: clusterFromObjects([]),
        from,
        namespace: 'default',
        destinations: [],
      });
      return manifest.drafts[0].hasAccount;
    };
    const usual = { ...account, metadata: { name: 'default', namespace: 'default' } };
    expect([await found(), await found(usual), await found(usual, account)]).toEqual([undefined, false, true]);
  });

  const db = (size: string) =>
    workload('StatefulSet', 'db', { spec: { volumeClaimTemplates: [claim('data', { size })] } });
  test.each([
    ['selector', api(), api({ labels: { tier: 'web' }, spec: { selector: { matchLabels: { tier: 'web' } } } })],
    ['volumeClaimTemplates', db('1Gi'), db('2Gi')],
    ['template', workload('Job', 'migrate'), workload('Job', 'migrate', NEXT)],
  ])('a changed %s', (field, live, next) => {
    expect(check([next], running(live, ['a']))).toMatchObject({
      outcome: 'stuck',
      text: expect.stringContaining(`spec.${field} cannot be changed`),
    });
    expect(check([live], running(live, ['a'])).outcome).toBe('fits');
  });

  test('a namespace that is being deleted, or cannot exist', () => {
    const leaving = namespace('old', { deletionTimestamp: '2026-01-01T00:00:00Z' });
    expect(check([api({ namespace: 'old' })], [leaving]).text).toMatch(/old is being deleted/);
    expect(() => check([api({ namespace: 'Bad_NS' })])).toThrow('error.namespace');
  });
});

describe('what stops pods from being placed', () => {
  const user = api({ replicas: 1, claims: ['data'] });

  test('a volume that belongs to another claim, or is too small', () => {
    const answers = [{}, { claimRef: { namespace: 'default', name: 'other' } }, { size: '1Mi' }].map((options) =>
      check([user, claim('data', { volumeName: 'pv' })], [volume('pv', options)]),
    );
    expect(answers.map(({ outcome }) => outcome)).toEqual(['fits', 'stuck', 'stuck']);
    expect(answers[1].text).toMatch(/pv already belongs to default\/other/);
  });

  test('a claim without a class, which a static volume may serve', () => {
    expect(check([user, claim('data')]).text).toMatch(/no default/i);
    const manual = { storageClassName: 'manual' };
    expect(check([user, claim('data', manual), volume('pv', manual)]).outcome).toBe('fits');
  });

  test("an autoscaler's minimum, with its workload or alone", () => {
    const scaler = other('autoscaling/v2/HorizontalPodAutoscaler', {
      scaleTargetRef: { kind: 'Deployment', name: 'api' },
      minReplicas: 9,
      maxReplicas: 9,
    });
    for (const manifest of [[api(), scaler], [scaler]])
      expect(check(manifest, running(api(), ['a', 'b']))).toMatchObject({ outcome: 'stuck', counts: { api: '8/9' } });
  });

  test('a hook has ended before the rest begins', () => {
    const job = workload('Job', 'migrate', { requests: { cpu: '4' } });
    const hook = { ...job, metadata: { name: 'migrate', annotations: { 'helm.sh/hook': 'pre-install' } } };
    expect([job, hook].map((one) => check([api({ replicas: 8 }), one]).outcome)).toEqual(['stuck', 'fits']);
  });

  test.each([
    ['DaemonSet', {}],
    ['Deployment', { replicas: 3, strategy: { type: 'Recreate' } }],
    ['StatefulSet', { replicas: 3 }],
  ])("a %s's pod that is Terminating on a node that is down", (kind, spec) => {
    const down = node('c', {
      taints: ['node.kubernetes.io/unreachable'],
      conditions: [{ type: 'Ready', status: 'Unknown' }],
    });
    const live = running(workload(kind, 'api', { spec }), ['a', 'b', 'c']);
    live.at(-1).metadata.deletionTimestamp = '2026-01-01T00:00:00Z';
    expect(check([workload(kind, 'api', { spec, ...NEXT })], [down, ...live])).toMatchObject({
      outcome: 'stuck',
      workloads: [{ scheduled: 0, causes: ['rollout-held'] }],
      text: expect.stringContaining('the node c is down'),
    });
  });

  test("a StatefulSet's ordinals need not start at zero", () => {
    const db = (start: number, replicas: number) =>
      workload('StatefulSet', 'db', { replicas, requests: { cpu: '3' }, spec: { ordinals: { start } } });
    const live = running(db(5, 2), ['a', 'b']);
    for (const [at, { metadata }] of live.slice(1).entries()) metadata.name = `db-${5 + at}`;
    expect(check([db(5, 3)], [...live, node('c')])).toMatchObject({ outcome: 'fits', counts: { db: '3/3' } });
    expect(check([db(6, 3)], live)).toMatchObject({ outcome: 'stuck', counts: { db: '2/3' } });
    expect(check([db(0, 2)], live).text).toContain('No. The change to default/db would never finish.');
  });

  test.each([
    [['a', 'closed'], 'fits'],
    [['closed', 'a'], 'stuck'],
  ])('of two old ReplicaSets, on %j, the older gives up its room first', (places, outcome) => {
    const live = places.flatMap((place, at) => {
      const [top, set, pod] = running(api({ requests: { cpu: '2500m' } }), [place]);
      const name = `api-r${at}`;
      set.metadata = { ...set.metadata, name, creationTimestamp: `2026-01-01T0${at}:00:00Z` };
      pod.metadata = { ...pod.metadata, name, ownerReferences: [{ ...pod.metadata.ownerReferences[0], name }] };
      return [top, set, pod];
    });
    const cluster = [namespace('default'), node('a'), node('closed', { taints: ['dedicated=other'] }), ...live];
    expect(forecastFor(cluster, { manifest: [api({ requests: { cpu: '1500m' } })] }).outcome).toBe(outcome);
  });

  test("a StatefulSet's maxUnavailable counts where the API server knows it", () => {
    const db = (maxUnavailable?: number, cpu = '1') =>
      workload('StatefulSet', 'db', {
        replicas: 3,
        requests: { cpu },
        spec: { updateStrategy: { rollingUpdate: { maxUnavailable } } },
      });
    const left = (live?: number) => check([db(2, '9')], running(db(live), ['a', 'a', 'b'])).workloads[0].troubles[0];
    expect([left(), left(1)]).toMatchObject([{ oldPods: 2 }, { oldPods: 1 }]);
  });
});

describe('the answer', () => {
  const many = (count: number, options: object) =>
    Array.from({ length: count }, (_, at) => deployment(`app-${at}`, options));

  test('for thirty workloads leads with what is stuck, and says one cause once', () => {
    const chart = [...many(30, { requests: { cpu: '10m' } }).slice(10), ...many(10, { requests: { cpu: '9' } })];
    const { text } = check(chart);
    expect(text).toMatch(/these 30 workloads fit\?\nNo\. 10 workloads would be stuck: [^.]{1,70} 7 more\.\n/);
    expect([text.match(/would not get its pod/g)?.length, text.includes('app-20')]).toEqual([1, false]);
  });

  test('for pods that no node holds names a node that holds the largest, and says whose remedy it gives', () => {
    const chart = ['5', '7', '6'].map((cpu) => deployment(`app-${cpu}`, { requests: { cpu } }));
    const { text } = check(chart);
    expect(text).toMatch(/a larger node, with 7 CPUs[^]*\nLower the request.* · for default\/app-7 alone\n/);
    expect(check([chart[0]]).text).not.toContain('alone');
  });

  test('for a drain says once that budgets of one kind hold it', () => {
    const guarded = many(6, {}).flatMap((one) => [
      ...running(one, ['a']),
      {
        ...other('policy/v1/PodDisruptionBudget', { minAvailable: 1, selector: one.spec.selector }),
        metadata: one.metadata,
      },
    ]);
    const { text } = forecastFor([...nodes, ...guarded], { drain: ['a'] });
    expect([text.match(/lets no pod go/g)?.length, text.match(/holds up the drain/g)?.length]).toEqual([1, 6]);
  });

  test('names a node that is down and would get a pod', () => {
    const down = node('c', { conditions: [{ type: 'Ready', status: 'Unknown' }] });
    const agent = workload('DaemonSet', 'agent', { tolerations: [{ operator: 'Exists' }] });
    expect(check([agent], [down]).text).toMatch(/would not start until those are back: c\./);
    expect(check([agent]).text).not.toContain('down');
  });

  test('says that CronJobs are tried one at a time', () => {
    const cronJob = (name: string) => ({
      ...other('batch/v1/CronJob', { schedule: '0 2 * * *', jobTemplate: { spec: workload('Job', name).spec } }),
      metadata: { name },
    });
    expect(check([cronJob('a'), cronJob('b')]).text).toContain('Each CronJob is tried by itself');
    expect(check([cronJob('a')]).text).not.toContain('by itself');
  });

  test('for a tight upgrade promises no workload that another order leaves stuck', () => {
    const live = many(4, { requests: { cpu: '1' } }).flatMap((one, at) => running(one, [at < 2 ? 'a' : 'b']));
    const { workloads, text } = check(many(4, { requests: { cpu: '1' }, replicas: 3, ...NEXT }), live);
    expect(workloads.map(({ troubles, mayStick }) => troubles.length > 0 || mayStick)).toEqual([
      true,
      true,
      true,
      true,
    ]);
    expect(text.match(/blocks itself/g)).toHaveLength(1);
    const rivals = check(many(3, { requests: { cpu: '3' } }));
    expect([rivals.outcome, rivals.text.match(/^ +default\S+ +may get stuck too/gm)?.length]).toEqual(['stuck', 2]);
  });

  test('for a drain names the flags that kubectl will need', () => {
    const cache = running(api({ volumes: [{ name: 'tmp', emptyDir: { medium: 'Memory' } }] }), ['a', 'b']);
    const { text } = forecastFor([...nodes, ...cache, ...running(workload('DaemonSet', 'agent'), ['a'])], {
      drain: ['a'],
    });
    expect(text).toMatch(/without --ignore-daemonsets --delete-emptydir-data\./);
    expect(forecastFor([...nodes, ...running(api(), ['a', 'b'])], { drain: ['a'] }).text).not.toMatch(/--/);
  });
});
