import type { V1Container, V1Pod } from '@kubernetes/client-node';

// The wordings are those of kubelet 1.34 and containerd 1.6, and test/node compares them with the real ones.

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
      conditions: conditions(true, []),
      initContainerStatuses: spec?.initContainers?.map((init) => (init.restartPolicy ? started(init) : finished(init))),
      containerStatuses: spec?.containers.map(started),
    },
  };
}

function refusedPull(image = ''): string {
  const [, host, tag = 'latest'] = /^([^/]+)\/[^:]+(?::(.+))?$/.exec(image) ?? [];
  return (
    `failed to pull and unpack image "${image}": failed to resolve reference "${image}": ` +
    `pulling from host ${host ?? 'docker.io'} failed with status code [manifests ${tag}]: 401 Unauthorized`
  );
}

export function imagePullBackOff(pod: V1Pod): KubeletReport {
  const image = pod.spec?.containers[0]?.image;
  return {
    status: waiting(pod, true, (container) => ({
      reason: 'ImagePullBackOff',
      message: `Back-off pulling image "${container.image}": ErrImagePull: ${refusedPull(container.image)}`,
    })),
    warning: { reason: 'Failed', message: `Failed to pull image "${image}": ${refusedPull(image)}` },
  };
}

export function failedMount(pod: V1Pod): KubeletReport {
  const { name, nfs } = pod.spec?.volumes?.[0] ?? {};
  const target = `/var/lib/kubelet/pods/${pod.metadata?.uid}/volumes/kubernetes.io~nfs/${name}`;
  const lines = [
    `MountVolume.SetUp failed for volume "${name}" : mount failed: exit status 32`,
    'Mounting command: mount',
    `Mounting arguments: -t nfs ${nfs?.server ?? 'nfs.example.com'}:${nfs?.path ?? '/exports'} ${target}`,
    'Output: mount.nfs: Connection timed out',
  ];
  return {
    status: waiting(pod, false, () => ({ reason: 'ContainerCreating' })),
    warning: { reason: 'FailedMount', message: lines.join('\n') },
  };
}

function waiting({ spec }: V1Pod, hasSandbox: boolean, why: (container: V1Container) => object): object {
  const containers = spec?.containers ?? [];
  return {
    startTime: new Date().toISOString(),
    conditions: conditions(hasSandbox, containers),
    containerStatuses: containers.map((container) => containerStatus(container, { waiting: why(container) }, false)),
  };
}

function containerStatus({ name, image }: V1Container, state: object, ready: boolean): object {
  return { name, image, imageID: '', state, ready, started: ready, restartCount: 0 };
}

function conditions(hasSandbox: boolean, unready: readonly V1Container[]): object[] {
  const lastTransitionTime = new Date().toISOString();
  // Nulls, so that the patch removes what an earlier failure wrote.
  const readiness =
    unready.length === 0
      ? { status: 'True', reason: null, message: null }
      : {
          status: 'False',
          reason: 'ContainersNotReady',
          message: `containers with unready status: [${unready.map(({ name }) => name).join(' ')}]`,
        };
  return [
    // A pod created with a nodeName never meets the scheduler, so the kubelet sets PodScheduled too.
    { type: 'PodScheduled', status: 'True' },
    { type: 'PodReadyToStartContainers', status: hasSandbox ? 'True' : 'False', lastTransitionTime },
    { type: 'Initialized', status: 'True', lastTransitionTime },
    { type: 'ContainersReady', ...readiness, lastTransitionTime },
    { type: 'Ready', ...readiness, lastTransitionTime },
  ];
}
