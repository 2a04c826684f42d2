// Records what kubectl prints for each scenario, so that most tests need no cluster.
// Usage: node dist/sandbox/record-scenarios.js [NAME...]
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { CoreV1Event, CoreV1EventList, V1Pod, V1PodCondition } from '@kubernetes/client-node';
import { type ControlPlane, startControlPlane } from './cluster/control-plane.js';
import { startKubelet } from './cluster/kubelet.js';
import { projectRoot } from './paths.js';
import { scenario, scenarioNames } from './scenarios.js';
import { findServers, MissingServers, type Servers } from './servers.js';
import { until } from './wait.js';

interface Recording {
  snapshot: string;
  /** Null when the workload could create no pod. */
  describe: string | null;
  schedulerSaid: string | null;
}

/** The part of a scenario's expected answers that names the stuck pod or Deployment. */
interface Subject {
  target: string;
  namespace: string;
}

const RECORDINGS_FILE = join(projectRoot, 'test/fixtures/scenarios.json.gz');
const KINDS = 'namespaces,nodes,pods,deployments,replicasets,pv,pvc,storageclasses,resourcequotas';
// Longer than the volume binder's period, so that a claim that can bind has done so.
const QUIET_MS = 2_000;

const answersFile = (name: string): string => join(projectRoot, 'test/fixtures/scenarios', `${name}.json`);

const scheduling = (pod?: V1Pod): V1PodCondition | undefined =>
  pod?.status?.conditions?.find(({ type }) => type === 'PodScheduled');

function isStuckPodOf({ target }: Subject, { metadata, status }: V1Pod): boolean {
  const replicaPrefix = `${target}-${metadata?.labels?.['pod-template-hash']}-`;
  return status?.phase === 'Pending' && (metadata?.name === target || metadata?.generateName === replicaPrefix);
}

/** Whether the scheduler or the kubelet has said all that it will about this pod. */
function hasVerdict(pod: V1Pod, warnings: CoreV1Event[]): boolean {
  const { metadata, spec, status } = pod;
  const hasWarning = warnings.some(({ involvedObject }) => involvedObject.uid === metadata?.uid);
  if (status?.phase !== 'Pending') return true;
  if (spec?.nodeName) return hasWarning && status.containerStatuses !== undefined;
  if (spec?.schedulingGates?.length || spec?.schedulerName !== 'default-scheduler') return true;
  return hasWarning && scheduling(pod) !== undefined;
}

async function hasSettled(cluster: ControlPlane, subject: Subject): Promise<boolean> {
  // Events are left out, as a controller that retries never stops counting them up.
  const objects = (): Promise<string> => cluster.kubectl('get', KINDS, '--all-namespaces', '-o', 'json');
  const before = await objects();
  await sleep(QUIET_MS);

  const path = `/api/v1/namespaces/${subject.namespace}/events?fieldSelector=type=Warning`;
  const warnings = (await cluster.request<CoreV1EventList>('GET', path)).items;
  const pods = await cluster.pods(subject.namespace);
  const isStuck =
    pods.some((pod) => isStuckPodOf(subject, pod)) || warnings.some(({ reason }) => reason === 'FailedCreate');
  return isStuck && pods.every((pod) => hasVerdict(pod, warnings)) && before === (await objects());
}

async function record(servers: Servers, name: string): Promise<Recording> {
  const subject = JSON.parse(readFileSync(answersFile(name), 'utf8')) as Subject;
  // Namespaces outlive a reset, so a shared control plane would carry one scenario's into the next snapshot.
  const cluster = await startControlPlane(servers);
  // It writes the container statuses and events of the scenarios that are stuck after scheduling.
  const kubelet = startKubelet(cluster);
  try {
    await cluster.create(scenario(name));
    await until(() => hasSettled(cluster, subject), { what: `${subject.target} to be stuck in ${name}` });
    const pod = (await cluster.pods(subject.namespace)).find((each) => isStuckPodOf(subject, each));
    return {
      snapshot: await cluster.kubectl('get', `${KINDS},events`, '--all-namespaces', '-o', 'yaml'),
      describe: pod ? await cluster.kubectl('describe', 'pod', pod.metadata!.name!, '-n', subject.namespace) : null,
      schedulerSaid: scheduling(pod)?.message ?? null,
    };
  } finally {
    await kubelet.stop();
    await cluster.stop();
  }
}

function save(name: string, recording: Recording): void {
  const saved = JSON.parse(gunzipSync(readFileSync(RECORDINGS_FILE)).toString()) as Record<string, Recording>;
  saved[name] = recording;
  // Going by the scenarios' files drops the recording of one that was removed.
  const current = Object.fromEntries(scenarioNames().map((each) => [each, saved[each]]));
  writeFileSync(RECORDINGS_FILE, gzipSync(JSON.stringify(current), { level: 9 }));
}

function fail(message: string): never {
  process.stderr.write(`${message}\n`);
  process.exit(1);
}

const known = scenarioNames();
const names = process.argv.length > 2 ? process.argv.slice(2) : known;
for (const name of names) {
  if (!known.includes(name)) fail(`There is no scenario ${name}. Choose from: ${known.join(', ')}.`);
  if (!existsSync(answersFile(name))) fail(`Write ${answersFile(name)} first: it names the workload to describe.`);
}

const programs = ['etcd', 'kube-apiserver', 'kube-scheduler', 'kube-controller-manager', 'kubectl'];
const servers = await findServers({ programs }).catch((failure: unknown) => {
  if (failure instanceof MissingServers) fail(failure.message);
  throw failure;
});
for (const name of names) {
  save(name, await record(servers, name));
  process.stdout.write(`Recorded ${name}\n`);
}
