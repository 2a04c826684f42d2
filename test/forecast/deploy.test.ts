import { nodePool } from '../support/controllers.js';
import { forecastFor, running } from '../support/forecasts.js';
import {
  claim,
  deployment,
  namespace,
  node,
  pod,
  podRule,
  storageClass,
  volume,
  workload,
} from '../support/objects.js';

const ZONE = 'topology.kubernetes.io/zone';
const nodes = [namespace('default'), node('a', { labels: { pool: 'web' } }), node('b', { labels: { pool: 'web' } })];
const own = (kind: string, spec: object, apiVersion = 'v1') => ({
  apiVersion,
  kind,
  metadata: { name: 'team', namespace: 'default' },
  spec,
});
const api = (options = {}) => deployment('api', { replicas: 2, requests: { cpu: '1' }, ...options });
const NEXT = { image: 'registry.example.com/app:2' };
const check = (manifest: object[], others: object[] = [], options = {}) =>
  forecastFor([...nodes, ...others], { manifest, ...options });

describe('a new workload', () => {
  test('that is larger than every node is stuck, and no number of nodes is advised', () => {
    const { outcome, text, workloads, addNodes } = check([api({ requests: { cpu: '9' } })]);
    expect([outcome, workloads[0].causes, addNodes]).toEqual(['stuck', ['insufficient-resource'], undefined]);
    expect(text).toMatch(/No\. default\/api would get 0 of its 2 pods\. .*9 CPUs/);
  });

  test('gets its remedy as YAML, since there is nothing yet to patch', () => {
    const { text } = check([api({ nodeSelector: { pool: 'wbe' } })]);
    expect(text).toMatch(/pool: web/);
    expect(text).not.toMatch(/kubectl.* patch/);
  });

  test('shares the room with the others of its manifest', () => {
    const [first, second] = ['api', 'web'].map((name) => deployment(name, { replicas: 5, requests: { cpu: '1' } }));
    expect([check([first]).outcome, check([first, second]).outcome]).toEqual(['fits', 'stuck']);
    expect(check([first, second]).addNodes).toMatchObject([{ like: 'a', count: 1 }]);
  });

  test('is unsure where the order of placing decides', () => {
    const { outcome, text } = check([api({ replicas: 4 }), deployment('large', { requests: { cpu: '3' } })]);
    expect(outcome).toBe('unsure');
    expect(text).toMatch(/which nodes the scheduler picks/);
  });

  test('CronJobs are not taken to run at once', () => {
    const cron = (name: string, cpu: string) => ({
      ...own(
        'CronJob',
        { jobTemplate: workload('Job', name, { requests: { cpu }, spec: { parallelism: 2 } }) },
        'batch/v1',
      ),
      metadata: { name },
    });
    expect(check([cron('night', '3'), cron('day', '3')])).toMatchObject({
      outcome: 'fits',
      counts: { night: '2/2', day: '2/2' },
    });
    expect(check([cron('night', '5')]).counts).toEqual({ night: '0/2' });
  });

  test('a lone pod is one pod', () => {
    expect(check([pod('debug', { requests: { cpu: '4' } })]).counts).toEqual({ debug: '1/1' });
    expect(check([pod('debug', { requests: { cpu: '5' } })]).outcome).toBe('stuck');
  });

  test('names what may make pods and was not read, and nothing else', () => {
    const others = [
      own('Workflow', {}, 'argoproj.io/v1alpha1'),
      own('Service', {}),
      own('ServiceMonitor', {}, 'monitoring.coreos.com/v1'),
    ];
    expect(check([api(), ...others]).text).toMatch(/what pods would come of Workflow\/team\.$/m);
  });

  test('leaves out a Helm test', () => {
    const hook = pod('test', { requests: { cpu: '99' }, annotations: { 'helm.sh/hook': 'test' } });
    expect(check([api(), hook]).counts).toEqual({ api: '2/2' });
  });
});

describe('what comes in the same manifest', () => {
  test('a quota, with the least that would do', () => {
    const { counts, text, workloads } = check([
      api({ replicas: 5 }),
      own('ResourceQuota', { hard: { 'requests.cpu': '3' } }),
    ]);
    expect([counts, workloads[0].causes]).toEqual([{ api: '3/5' }, ['quota']]);
    expect(text).toMatch(/Raise the quota team to requests\.cpu: 5,/);
  });

  test('a quota that holds up several is told once, with a figure that lets them all in', () => {
    const chart = ['1', '2', '3'].map((cpu) => deployment(`web-${cpu}`, { requests: { cpu } }));
    const under = (cpu: string) => check(chart, [own('ResourceQuota', { hard: { 'requests.cpu': cpu } })]);
    expect(under('500m').text.match(/would run out|Raise the quota[^,]*/g)).toEqual([
      'Raise the quota team to requests.cpu: 6',
      'would run out',
    ]);
  });

  test('a Pod Security level that several break in different ways is told once', () => {
    const enforcing = namespace('default', { labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } });
    expect(check([api({ hostNetwork: true }), deployment('web'), enforcing]).text.match(/enforces/g)).toHaveLength(1);
  });

  test('a quota that wants limits stated', () => {
    expect(check([api(), own('ResourceQuota', { hard: { 'limits.memory': '3Gi' } })]).text).toMatch(
      /state limits\.memory/,
    );
  });

  test('a quota for another priority class does not count', () => {
    const scopeSelector = { matchExpressions: [{ scopeName: 'PriorityClass', operator: 'In', values: ['low'] }] };
    expect(check([api(), own('ResourceQuota', { hard: { pods: '0' }, scopeSelector })]).outcome).toBe('fits');
  });

  test('a namespace that enforces Pod Security', () => {
    const enforcing = (level: string) =>
      namespace('default', { labels: { 'pod-security.kubernetes.io/enforce': level } });
    expect(check([api(), enforcing('baseline')]).outcome).toBe('fits');
    expect(check([api({ hostNetwork: true }), enforcing('baseline')]).workloads[0].causes).toEqual(['pod-security']);
    expect(check([api(), enforcing('restricted')]).text).toMatch(/runAsNonRoot, allowPrivilegeEscalation/);
  });

  test('a claim and its class', () => {
    const user = api({ replicas: 1, claims: ['data'] });
    const standard = storageClass('standard', { volumeBindingMode: 'WaitForFirstConsumer' });
    expect(check([user]).workloads[0].causes).toEqual(['pvc-missing']);
    expect(check([user, claim('data', { storageClassName: 'standard' }), standard]).outcome).toBe('fits');
    expect(check([user, claim('data', { storageClassName: 'fast' }), standard]).workloads[0].causes).toEqual([
      'pvc-unbound',
    ]);
  });

  test('a priority class, and whom it preempts', () => {
    const high = { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name: 'high' }, value: 10 };
    const batch = running(deployment('batch', { replicas: 2, requests: { cpu: '3' } }), ['a', 'b']);
    const { outcome, counts, text } = check(
      [api({ replicas: 1, requests: { cpu: '2' }, priorityClassName: 'high' }), high],
      batch,
    );
    expect([outcome, counts]).toEqual(['stuck', { api: '1/1', batch: '1/2' }]);
    expect(text).toMatch(/only by pushing out others/);
    expect(check([api({ priorityClassName: 'higher' })], [high]).text).toMatch(/PriorityClass higher does not exist/);
  });
});

describe('an update', () => {
  const apart = { affinity: podRule('podAntiAffinity', 'api') };
  const live = running(api(apart), ['a', 'b']);

  test('that blocks itself is stuck, and the strategy is the first remedy', () => {
    const { outcome, text } = check([api({ ...apart, ...NEXT })], live);
    expect(outcome).toBe('stuck');
    expect(text).toMatch(/stop at 0 of 2 new pods[^]*blocks itself[^]*Unblock the rollout[^]*Add 1 node/);
  });

  test.each([{ type: 'Recreate' }, { rollingUpdate: { maxUnavailable: 1 } }])('goes through with %j', (strategy) => {
    expect(check([api({ ...apart, ...NEXT, spec: { strategy } })], live)).toMatchObject({
      outcome: 'fits',
      counts: { api: '2/2' },
    });
  });

  test('of nothing replaces no pod, which a paste cannot show', () => {
    expect(check([api(apart)], live).outcome).toBe('fits');
    expect(check([api(apart)], live, { isPasted: true }).text).toMatch(
      /Not certain: default\/api may get stuck\. It works if the pods' template is unchanged/,
    );
  });

  describe('that only takes something out of the template', () => {
    const withContainer = (fields: object, metadata = {}) => {
      const object: any = api(apart);
      Object.assign(object.spec.template.spec.containers[0], fields);
      return { ...object, metadata: { ...object.metadata, ...metadata } };
    };
    const outcomeOf = (before: object, after = {}, metadata = {}) =>
      check([withContainer(after)], [withContainer(before, metadata), ...live.slice(1)]).outcome;
    const DEBUG = { args: ['--debug'] };

    test('rolls if the last apply had it, and is unsure if nothing says who wrote it', () => {
      const applied = (fields: object) => ({
        annotations: {
          ...live[0].metadata.annotations,
          'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(withContainer(fields)),
        },
      });
      const outcomes = [applied(DEBUG), applied({}), {}].map((metadata) => outcomeOf(DEBUG, {}, metadata));
      expect(outcomes).toEqual(['stuck', 'fits', 'unsure']);
    });

    test("rolls if the deployer's field manager has it", () => {
      const { name } = live[0].spec.template.spec.containers[0];
      const helmHas = (field: string) => {
        const containers = { [`k:${JSON.stringify({ name })}`]: { '.': {}, [field]: {} } };
        const spec = { 'f:selector': {}, 'f:template': { 'f:spec': { 'f:containers': containers } } };
        return { managedFields: [{ manager: 'helm', fieldsV1: { 'f:spec': spec } }] };
      };
      expect(['f:args', 'f:image'].map((field) => outcomeOf(DEBUG, {}, helmHas(field)))).toEqual(['stuck', 'fits']);
    });

    test('rolls for a field that is turned off, but not for what the server fills in or drops', () => {
      expect(outcomeOf({ tty: true }, { tty: false })).toBe('stuck');
      expect(outcomeOf({}, { securityContext: { allowPrivilegeEscalation: false } })).toBe('stuck');
      expect(outcomeOf({ imagePullPolicy: 'IfNotPresent', terminationMessagePolicy: 'File' }, { tty: false })).toBe(
        'fits',
      );
    });
  });

  test('that is stuck says so if the old pods have gone by then', () => {
    const tooLarge = (type: string) =>
      check([api({ ...apart, requests: { cpu: '9' }, spec: { strategy: { type } } })], live);
    expect(tooLarge('Recreate').text).toMatch(/default\/api would be left with nothing serving/);
    expect(tooLarge('RollingUpdate').text).not.toMatch(/nothing serving/);
  });

  test('without replicas keeps the live count', () => {
    expect(
      check([api({ ...NEXT, replicas: undefined })], running(api({ replicas: 3 }), ['a', 'a', 'b'])).counts,
    ).toEqual({ api: '3/3' });
  });

  test('needs quota for one more pod than it ends with', () => {
    const quota = own('ResourceQuota', { hard: { pods: '2' } });
    expect(check([api(NEXT)], [...running(api(), ['a', 'b']), quota]).text).toMatch(/blocks itself.*to pods: 3,/);
  });

  test("warns if its autoscaler's maximum would not fit", () => {
    const scaler = (maxReplicas: number) =>
      own(
        'HorizontalPodAutoscaler',
        { scaleTargetRef: { kind: 'Deployment', name: 'api' }, maxReplicas },
        'autoscaling/v2',
      );
    expect(check([api(), scaler(20)])).toMatchObject({
      outcome: 'fits',
      text: expect.stringMatching(/20 pods, and there is room for only 8/),
    });
    expect(check([api(), scaler(8)]).text).not.toMatch(/autoscaler/);
  });

  test('is counted with the sidecar that its running pods have', () => {
    const meshed = running(api(), ['a', 'b']);
    for (const one of meshed.filter(({ kind }) => kind === 'Pod'))
      one.spec.containers = [...one.spec.containers, { name: 'proxy', resources: { requests: { cpu: '1' } } }];
    expect(check([api({ replicas: 5 })], meshed)).toMatchObject({
      counts: { api: '4/5' },
      text: expect.stringMatching(/with proxy, which Unpend learned/),
    });
    expect(check([deployment('web', { replicas: 3, requests: { cpu: '1' } })], meshed).counts).toEqual({ web: '2/3' });
  });

  test('whose pods share a disk depends on the node that the new one gets', () => {
    const disk = [claim('data', { volumeName: 'pv', status: { phase: 'Bound' } }), volume('pv')];
    const options = { replicas: 1, claims: ['data'] };
    const others = [...disk, ...running(api(options), ['a'])];
    expect(check([api({ ...options, ...NEXT })], others).text).toMatch(
      /Not certain\. .* attaches to one node at a time/,
    );
    expect(check([api({ ...options, ...NEXT, spec: { strategy: { type: 'Recreate' } } })], others).outcome).toBe(
      'fits',
    );
  });
});

describe('with an autoscaler', () => {
  const many = api({ replicas: 14 });

  test('the outcome is unsure, with the nodes that are needed', () => {
    const { outcome, text } = check([many], [deployment('cluster-autoscaler')]);
    expect(outcome).toBe('unsure');
    expect(text).toMatch(/Only if an autoscaler adds 2 nodes to web\./);
  });

  test('a zone without nodes may have a group at zero', () => {
    expect(check([api({ nodeSelector: { [ZONE]: 'moon' } })], [deployment('cluster-autoscaler')]).outcome).toBe(
      'unsure',
    );
  });

  test('it is stuck still if no node would help', () => {
    expect(
      check([api({ nodeSelector: { 'kubernetes.io/hostname': 'moon' } })], [deployment('cluster-autoscaler')]).outcome,
    ).toBe('stuck');
    expect(check([api({ claims: ['absent'] })], [nodePool('default')]).outcome).toBe('stuck');
  });

  test('Karpenter helps only below its limit', () => {
    const pool = (cpu: string) => nodePool('default', { limits: { cpu }, status: { resources: { cpu: '8' } } });
    expect([check([many], [pool('100')]).outcome, check([many], [pool('8')]).outcome]).toEqual(['unsure', 'stuck']);
  });
});

test('a dump that may lack quotas promises nothing good', () => {
  const { outcome, text } = forecastFor([node('a'), pod('other', { nodeName: 'a' })], { manifest: [api()] });
  expect(outcome).toBe('unsure');
  expect(text).toMatch(/cannot see every Pod, ResourceQuota, LimitRange/);
});

test('claims count towards the limit too', () => {
  const volumeClaimTemplates = Array.from({ length: 10 }, (_, at) => claim(`data-${at}`));
  expect(() => check([workload('StatefulSet', 'db', { replicas: 4000, spec: { volumeClaimTemplates } })])).toThrow(
    'too-many-objects',
  );
});
