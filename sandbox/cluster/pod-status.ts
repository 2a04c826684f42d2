import type { V1Container, V1Pod } from '@kubernetes/client-node';

/** What a kubelet would write about a pod: a patch for its status and, if it is stuck, a warning event. */
export interface KubeletReport {
  status: object;
  warning?: { reason: string; message: string };
}

export function running({ spec }: V1Pod): KubeletReport {
  const now = new Date().toISOString();
  const started = (container: V1Container): object => containerStatus(container, { running: { startedAt: now } }, true);
  const finished = (container: V1Container): object => ({
    ...containerStatus(container, { terminated: { exitCode: 0, reason: 'Completed', finishedAt: now } }, true),
    started: false,
  });
  return {
    status: {
      phase: 'Running',
      startTime: now,
      conditions: conditions({ Initialized: true, ContainersReady: true, Ready: true }),
      initContainerStatuses: spec?.initContainers?.map((init) => (init.restartPolicy ? started(init) : finished(init))),
      containerStatuses: spec?.containers.map(started),
    },
  };
}

export function imagePullBackOff(pod: V1Pod): KubeletReport {
  const image = pod.spec?.containers[0]?.image;
  return {
    status: waiting(pod, (container) => ({
      reason: 'ImagePullBackOff',
      message: `Back-off pulling image "${container.image}"`,
    })),
    warning: {
      reason: 'Failed',
      message:
        `Failed to pull image "${image}": failed to resolve reference "${image}": pull access denied, ` +
        'repository does not exist or may require authorization: authorization failed: no basic auth credentials',
    },
  };
}

export function failedMount(pod: V1Pod): KubeletReport {
  return {
    status: waiting(pod, () => ({ reason: 'ContainerCreating' })),
    warning: {
      reason: 'FailedMount',
      message:
        `MountVolume.SetUp failed for volume "${pod.spec?.volumes?.[0]?.name}" : mount failed: exit status 32\n` +
        'Output: mount.nfs: Connection timed out',
    },
  };
}

function waiting({ spec }: V1Pod, why: (container: V1Container) => object): object {
  return {
    startTime: new Date().toISOString(),
    conditions: conditions({ Initialized: true, ContainersReady: false, Ready: false }),
    containerStatuses: spec?.containers.map((container) =>
      containerStatus(container, { waiting: why(container) }, false),
    ),
  };
}

function containerStatus({ name, image }: V1Container, state: object, ready: boolean): object {
  return { name, image, imageID: '', state, ready, started: ready, restartCount: 0 };
}

function conditions(states: Record<string, boolean>): object[] {
  const lastTransitionTime = new Date().toISOString();
  // A pod created with a nodeName never meets the scheduler, so the kubelet sets PodScheduled too.
  const others = Object.entries(states).map(([type, holds]) => ({
    type,
    status: holds ? 'True' : 'False',
    lastTransitionTime,
  }));
  return [{ type: 'PodScheduled', status: 'True' }, ...others];
}
