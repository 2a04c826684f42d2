import { ApiError } from '../../src/cluster/api/errors.js';
import { clusterFromObjects } from '../../src/cluster/dump.js';
import { namespace } from './objects.js';

const keyOf = ({ kind, metadata }: any) => `${kind}/${metadata.namespace}/${metadata.name}`;

/** A cache and an API server over objects that only a test changes: nothing is scheduled, and a patch is only noted. */
export class StillCluster {
  cluster = clusterFromObjects([]);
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
    if (name === 'deployments')
      return {
        items: all.filter(
          ({ kind, metadata }) => kind === 'Deployment' && query.fieldSelector.endsWith(`=${metadata.name}`),
        ),
      };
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
