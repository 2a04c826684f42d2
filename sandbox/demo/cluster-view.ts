import {
  CoreV1Api,
  Observable,
  type ConfigurationOptions,
  type KubeConfig,
  type V1Node,
  type V1Pod,
} from '@kubernetes/client-node';

export interface ClusterView {
  nodes: { name: string; ready: boolean; cordoned: boolean; taints: string[]; labels: string[]; memory: string }[];
  pods: { namespace: string; name: string; phase: string; node?: string }[];
  /** The cluster holds more than is shown. */
  partial?: boolean;
  error?: string;
}

const MAX_NODES = 30;
const MAX_PODS = 100;
const MAX_LABELS = 4;
const TIMEOUT_MS = 15_000;
/** The node's state already says this. */
const CORDON_TAINT = 'node.kubernetes.io/unschedulable';

const withTimeout: ConfigurationOptions = {
  middlewareMergeStrategy: 'append',
  middleware: [
    {
      pre(request) {
        request.setSignal(AbortSignal.timeout(TIMEOUT_MS));
        return new Observable(Promise.resolve(request));
      },
      post: (response) => new Observable(Promise.resolve(response)),
    },
  ],
};

/** Reads what the page's panel shows. It asks the API server, not the bot, so the panel is a second witness. */
export function clusterReader(kubeConfig: KubeConfig): () => Promise<ClusterView> {
  const api = kubeConfig.makeApiClient(CoreV1Api);
  const listPods = (fieldSelector: string) =>
    api.listPodForAllNamespaces({ fieldSelector, limit: MAX_PODS }, withTimeout);
  return async () => {
    const [nodes, pending, running] = await Promise.all([
      api.listNode({ limit: MAX_NODES }, withTimeout),
      listPods('status.phase=Pending'),
      listPods('status.phase=Running'),
    ]);
    // A pod that starts between the two lists is in both.
    const pods = new Map([...pending.items, ...running.items].map((pod) => [pod.metadata?.uid, pod]));
    return {
      nodes: nodes.items.map(nodeView),
      pods: [...pods.values()].map(podView),
      partial: [nodes, pending, running].some(({ metadata }) => metadata?._continue),
    };
  };
}

/** One line: client-node's own message for a refusal holds the whole response. */
export function reasonOf(failure: unknown): string {
  const { code, message } = failure as { code?: number | string; message: string };
  return typeof code === 'number' ? `the API server answered ${code}` : message.split('\n', 1).join();
}

function nodeView({ metadata, spec, status }: V1Node): ClusterView['nodes'][number] {
  const taints = (spec?.taints ?? []).filter(({ key }) => key !== CORDON_TAINT);
  // A label with a domain is nearly always the platform's, and every node has dozens.
  const labels = Object.entries(metadata?.labels ?? {}).filter(([key]) => !key.includes('/'));
  return {
    name: metadata?.name ?? '',
    ready: status?.conditions?.some((condition) => condition.type === 'Ready' && condition.status === 'True') ?? false,
    cordoned: spec?.unschedulable ?? false,
    taints: taints.map(({ key, value, effect }) => `${key}${value ? `=${value}` : ''}:${effect}`),
    labels: labels.slice(0, MAX_LABELS).map((label) => label.join('=')),
    memory: status?.allocatable?.memory ?? '',
  };
}

function podView({ metadata, spec, status }: V1Pod): ClusterView['pods'][number] {
  return {
    namespace: metadata?.namespace ?? '',
    name: metadata?.name ?? '',
    phase: metadata?.deletionTimestamp ? 'Terminating' : (status?.phase ?? 'Pending'),
    node: spec?.nodeName,
  };
}
