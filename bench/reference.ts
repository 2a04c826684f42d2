import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { get } from 'node:https';
import type { ControlPlane } from '../sandbox/cluster/control-plane.js';
import { until } from '../sandbox/wait.js';
import { loadKubeConfig } from '../src/cluster/api/kubeconfig.js';
import { createPod, deletePod, demanding } from './large-cluster.js';

const ATTEMPTS = 20;

/** `VmHWM` is the peak and `VmRSS` the present. Linux only. */
export const memoryMib = (pid: number, field: 'VmHWM' | 'VmRSS'): number =>
  Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1024;

/** User and system time of all its threads, which Linux counts in hundredths of a second. */
export function cpuSeconds(pid: number): number {
  const [, afterName = ''] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ');
  const [user, system] = afterName.split(' ').slice(11);
  return (Number(user) + Number(system)) / 100;
}

export interface Reference {
  schedulerAttemptMs: number;
  schedulerPeakMib: number;
  unpagedListSeconds: number;
}

async function failedAttempts(plane: ControlPlane): Promise<{ count: number; seconds: number }> {
  const metrics = await plane.schedulerMetrics();
  const read = (part: string): number =>
    Number(
      new RegExp(`scheduling_attempt_duration_seconds_${part}\\{.*result="unschedulable"\\} (\\S+)`).exec(
        metrics,
      )?.[1] ?? 0,
    );
  return { count: read('count'), seconds: read('sum') };
}

/** The body is discarded as it comes: it is too large for a string, and parsing is not the server's time. */
async function timeUnpagedList(plane: ControlPlane): Promise<number> {
  const options = {};
  await loadKubeConfig({ kubeconfig: plane.kubeconfig }).applyToHTTPSOptions(options);
  const startedAt = performance.now();
  const [response] = (await once(get(`${plane.url}/api/v1/pods`, options), 'response')) as [IncomingMessage];
  await once(response.resume(), 'end');
  return (performance.now() - startedAt) / 1000;
}

/** Leaves two Pending pods behind, `too-big` and `unlabelled`, and no scheduler running. */
export async function measureReference(plane: ControlPlane): Promise<Reference> {
  await plane.startScheduler();
  const attempt = async (app: string, name: string, cpu: string, nodeSelector = {}): Promise<void> => {
    const before = await failedAttempts(plane);
    await createPod(plane, app, name, cpu, { ...demanding(app), nodeSelector });
    await until(async () => (await failedAttempts(plane)).count > before.count, {
      timeoutMs: 300_000,
      intervalMs: 300,
    });
  };
  // The first attempt also builds the scheduler's snapshot.
  await attempt('too-big', 'too-big-0', '2');
  const warm = await failedAttempts(plane);
  for (let at = 1; at <= ATTEMPTS; at++) await attempt('too-big', `too-big-${at}`, '2');
  const done = await failedAttempts(plane);
  await attempt('unlabelled', 'unlabelled-0', '100m', { accelerated: 'yes' });
  const schedulerPeakMib = memoryMib(plane.pid('kube-scheduler')!, 'VmHWM');
  for (let at = 1; at <= ATTEMPTS; at++) await deletePod(plane, `too-big-${at}`);
  await plane.stopScheduler();
  return {
    schedulerAttemptMs: (1000 * (done.seconds - warm.seconds)) / (done.count - warm.count),
    schedulerPeakMib,
    unpagedListSeconds: await timeUnpagedList(plane),
  };
}
