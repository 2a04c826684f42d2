import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { V1Pod } from '@kubernetes/client-node';
import { type Client, ignoreStatus } from './client.js';
import { failedMount, imagePullBackOff, type KubeletReport, running } from './pod-status.js';

/** On a pod: `hold` leaves it alone; `image-pull` and `mount` keep it from starting. */
export const KUBELET_ANNOTATION = 'sandbox.unpend.dev/kubelet';

// A watch from version 0 begins with every existing pod, so reconnecting needs no list.
const BOUND_PODS = '/api/v1/pods?watch=true&resourceVersion=0&fieldSelector=spec.nodeName!=';
const RETRY_MS = 250;

export interface Kubelet {
  stop(): Promise<void>;
}

/** Stands in for every node's kubelet. No container runs: it only writes what a kubelet would. */
export function startKubelet(
  { request, watch }: Pick<Client, 'request' | 'watch'>,
  { startDelayMs = 0 }: { startDelayMs?: number } = {},
): Kubelet {
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal }).catch(() => undefined);
  const unhandled = new Map<string, V1Pod>();
  const workers = new Map<string, Promise<void>>();

  async function report(pod: V1Pod, { status, warning }: KubeletReport): Promise<void> {
    const { name, namespace, resourceVersion } = pod.metadata!;
    if (warning) {
      await request('POST', `/api/v1/namespaces/${namespace}/events`, warningEvent(pod, warning)).catch(
        ignoreStatus(409),
      );
    }
    const path = `/api/v1/namespaces/${namespace}/pods/${name}/status`;
    await request('PATCH', path, { metadata: { resourceVersion }, status }, 'application/strategic-merge-patch+json');
  }

  async function sync(pod: V1Pod): Promise<void> {
    const { name, namespace, uid, annotations, deletionTimestamp } = pod.metadata!;
    const behaviour = annotations?.[KUBELET_ANNOTATION];
    if (behaviour === 'hold') return;
    if (deletionTimestamp) {
      const options = { gracePeriodSeconds: 0, preconditions: { uid } };
      await request('DELETE', `/api/v1/namespaces/${namespace}/pods/${name}`, options);
    } else if (pod.status?.phase === 'Pending') {
      const stuck = { 'image-pull': imagePullBackOff, mount: failedMount }[behaviour ?? ''];
      if (!stuck) await report(pod, running(pod));
      else if (!pod.status.containerStatuses) await report(pod, stuck(pod));
    }
  }

  /** Handles one pod's versions in turn, skipping those that a newer one has overtaken. */
  async function work(uid: string): Promise<void> {
    await pause(unhandled.get(uid)?.metadata?.deletionTimestamp ? 0 : startDelayMs);
    for (let pod = unhandled.get(uid); pod && !signal.aborted; pod = unhandled.get(uid)) {
      try {
        // Gone or changed: the watch brings whatever replaced it.
        await sync(pod).catch(ignoreStatus(404, 409));
        if (unhandled.get(uid) === pod) unhandled.delete(uid);
      } catch {
        await pause(RETRY_MS);
      }
    }
    workers.delete(uid);
  }

  async function watchPods(): Promise<void> {
    for await (const { type, object: pod } of watch<V1Pod>(BOUND_PODS, signal)) {
      if (type === 'ERROR') return;
      const uid = pod.metadata!.uid!;
      if (type === 'DELETED') {
        unhandled.delete(uid);
      } else if (pod.status?.phase === 'Pending' || pod.metadata?.deletionTimestamp || unhandled.has(uid)) {
        unhandled.set(uid, pod);
        if (!workers.has(uid)) workers.set(uid, work(uid));
      }
    }
  }

  async function run(): Promise<void> {
    while (!signal.aborted) {
      // Tests take the API server away on purpose.
      await watchPods().catch(() => undefined);
      await pause(RETRY_MS);
    }
    await Promise.all(workers.values());
  }

  const finished = run();
  return {
    stop() {
      stopping.abort();
      return finished;
    },
  };
}

function warningEvent({ metadata, spec }: V1Pod, warning: NonNullable<KubeletReport['warning']>): object {
  const { name, namespace, uid } = metadata!;
  const now = new Date().toISOString();
  return {
    // A fixed name, so that a retry does not add a second event.
    metadata: { name: `${uid}.${warning.reason.toLowerCase()}` },
    involvedObject: { apiVersion: 'v1', kind: 'Pod', name, namespace, uid },
    source: { component: 'kubelet', host: spec?.nodeName },
    type: 'Warning',
    count: 1,
    firstTimestamp: now,
    lastTimestamp: now,
    ...warning,
  };
}
