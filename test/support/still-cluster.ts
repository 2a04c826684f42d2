import { ApiError } from '../../src/cluster/api/errors.js';
import { clusterFromObjects } from '../../src/cluster/dump.js';
import { KINDS } from '../../src/cluster/kinds.js';
import { namespace } from './objects.js';

const keyOf = ({ kind, metadata }: any) => `${kind}/${metadata.namespace}/${metadata.name}`;

/** A cache and an API server over objects that only a test changes: nothing is scheduled, and a patch is only noted. */
export class StillCluster {
  cluster = clusterFromObjects([]);
  readonly server = 'https://kubernetes.default.svc';
  revision = 0;
  synced = true;
  staleSince?: number;
  /** The nodes that were patched, and those that were dry-run. */
  readonly writes: string[] = [];
  readonly dryRuns: string[] = [];
  /** Nodes on which an admission webhook refuses every patch. */
  readonly guarded = new Set<string>();
  readonly events: string[] = [];
  private readonly eventBodies: any[] = [];
  losesAnswers = false;
  onWrite?: () => unknown;
  private readonly objects = new Map<string, any>();

  constructor(private readonly clock: { now(): number }) {}

  /** Adds or replaces objects. A pod without a node or a status has been turned down by the scheduler. */
  put(...objects: any[]) {
    this.putUnwatched(...objects);
    this.catchUp();
  }

  /** The API server has them, and the cache has yet to hear. */
  putUnwatched(...objects: any[]) {
    for (const object of objects) {
      const key = keyOf(object);
      const { creationTimestamp = new Date(this.clock.now()).toISOString() } = this.objects.get(key)?.metadata ?? {};
      const status = object.spec?.nodeName
        ? { phase: 'Running' }
        : { phase: 'Pending', conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }] };
      this.objects.set(key, {
        ...object,
        metadata: { uid: key, creationTimestamp, ...object.metadata },
        status: object.status ?? (object.kind === 'Pod' ? status : undefined),
      });
    }
  }

  /** Plays the controllers: a Deployment's pods are replaced by new ones, which wait unless `on` names a node. */
  deploy(deployment: any, { on }: { on?: string } = {}) {
    const { name, namespace } = deployment.metadata;
    const { replicas = 1, selector, template } = deployment.spec;
    const generation = (this.objects.get(keyOf(deployment))?.metadata.generation ?? 0) + 1;
    const annotations = { 'deployment.kubernetes.io/revision': String(generation) };
    const ready = on ? replicas : 0;
    const status = { observedGeneration: generation, replicas, updatedReplicas: replicas, readyReplicas: ready };
    const ownedBy = (owner: any) => ({
      namespace,
      labels: { ...template.metadata.labels, 'pod-template-hash': `r${generation}` },
      ownerReferences: [
        { apiVersion: 'apps/v1', kind: owner.kind, name: owner.metadata.name, uid: keyOf(owner), controller: true },
      ],
    });
    const replicaSet = {
      apiVersion: 'apps/v1',
      kind: 'ReplicaSet',
      metadata: { name: `${name}-r${generation}`, annotations, ...ownedBy(deployment) },
      spec: { replicas, selector, template },
      status,
    };
    const pods = Array.from({ length: replicas }, (_, at) => ({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: `${replicaSet.metadata.name}-${at}`, ...ownedBy(replicaSet) },
      spec: { ...template.spec, nodeName: on },
    }));
    for (const [key, { metadata }] of this.objects)
      if (metadata.namespace === namespace && new RegExp(`^${name}-r\\d+(-\\d+)?$`).test(metadata.name))
        this.objects.delete(key);
    const metadata = {
      ...deployment.metadata,
      generation,
      annotations: { ...deployment.metadata.annotations, ...annotations },
    };
    this.put({ ...deployment, metadata, status: { ...status, availableReplicas: ready } }, replicaSet, ...pods);
  }

  /** Plays the scheduler for the waiting pods whose names begin with `prefix`, or for the first `count` of them. */
  schedule(prefix: string, nodeName: string, count = Infinity) {
    const waiting = this.all('Pod').filter(({ metadata, spec }) => metadata.name.startsWith(prefix) && !spec.nodeName);
    this.put(...waiting.slice(0, count).map((pod) => ({ ...pod, spec: { ...pod.spec, nodeName }, status: undefined })));
  }

  all(kind: string) {
    return [...this.objects.values()].filter((object) => object.kind === kind);
  }

  async servedVersion(kind: keyof typeof KINDS) {
    return KINDS[kind].apiVersion;
  }

  async list(kind: string, take: (items: any[]) => void) {
    take(this.all(kind));
  }

  remove(...names: string[]) {
    for (const [key, { metadata }] of this.objects) if (names.includes(metadata.name)) this.objects.delete(key);
    this.catchUp();
  }

  catchUp() {
    this.cluster = clusterFromObjects([namespace('default'), ...this.objects.values()]);
    this.revision++;
  }

  async request(method: string, path: string, { query = {}, body }: any = {}) {
    const [name, plural] = path.split('/').reverse();
    const all = [...this.objects.values()];
    if (name === 'pods')
      return { items: all.filter(({ spec }) => query.fieldSelector.startsWith(`spec.nodeName=${spec?.nodeName},`)) };
    if (path === '/version') return { gitVersion: 'v1.34.3' };
    if (path === '/apis' || path === '/api/v1') return { groups: [], resources: [] };
    const listed = Object.keys(KINDS).find((kind) => KINDS[kind].plural === name);
    if (listed && listed !== 'Event') {
      const items = this.all(listed).filter(
        ({ metadata }) => query.fieldSelector?.endsWith(`=${metadata.name}`) ?? true,
      );
      return { apiVersion: KINDS[listed].apiVersion, items };
    }
    if (name === 'events' && query.fieldSelector?.startsWith('reason=')) return { items: this.eventBodies };
    if (name === 'events' && method === 'POST')
      this.eventBodies.push({ ...body, firstTimestamp: new Date(this.clock.now()).toISOString() });
    if (name === 'events' && method === 'GET')
      return { items: this.events.filter((event) => query.fieldSelector.endsWith(event)) };
    if (name === 'events') return void this.events.push(body.metadata.name);
    if (method === 'PATCH') {
      if (!query.dryRun) await this.onWrite?.();
      (query.dryRun ? this.dryRuns : this.writes).push(name);
      if (this.losesAnswers && !query.dryRun) throw new Error('socket hang up');
      if (this.guarded.has(name)) throw new ApiError(400, `admission webhook "guard" denied the request for ${name}`);
    }
    const found = all.find(({ kind, metadata }) => `${kind.toLowerCase()}s` === plural && metadata.name === name);
    if (!found) throw new ApiError(404, 'not found');
    return found;
  }
}
