import { pinnedNodeOf } from '../../cluster/pod-spec.js';
import { podCountOf } from '../../cluster/rollouts.js';
import { groupBy, keepIf } from '../../common/collections.js';
import { spend, type Work } from '../../common/work.js';
import { selectsNode } from '../../scheduler/filters/node-affinity.js';
import { untoleratedTaints } from '../../scheduler/tolerations.js';
import { weightOf } from '../../scheduler/weight.js';
import type { Run } from '../run.js';
import type { Update } from '../updates.js';
import { isLive, isPlaced, isReady, type Replica } from './controller.js';
import { Updater } from './updater.js';

interface Place {
  node: string;
  old?: Replica;
  current?: Replica;
}

export class DaemonSetUpdater extends Updater {
  private readonly placeOf = new Map<Replica, Place>();
  /** Those at which something has happened, or whose pod could not be made, since the last sync. */
  private readonly changed = new Set<Place>();
  /** Those whose old pod is ready and has no successor yet. */
  private readonly untouched = new Set<Place>();
  /** Those that count against `maxSurge` or `maxUnavailable`. */
  private readonly underWay = new Set<Place>();
  private readonly places: Place[] = [];
  /** Its pods on nodes that it is no longer to run on. */
  private readonly misplaced: Replica[] = [];

  /** The nodes that are down and have one of its pods. Each counts as unavailable, even if it is to have none. */
  private readonly down: Set<string | undefined>;

  constructor(run: Run, update: Update) {
    super(run, update);
    const { spec } = update.model;
    const byNode = groupBy(this.live(), ({ pod }) => pod.nodeName ?? pinnedNodeOf(pod.spec));
    this.down = new Set(update.onDownNodes.map(({ nodeName }) => nodeName));
    spend(run.snapshot.cluster.nodes.size * weightOf(update.model));
    for (const node of run.order.shuffled(run.snapshot.cluster.nodes.values())) {
      const here = byNode.get(node.name) ?? [];
      const taints = untoleratedTaints(spec.tolerations, node);
      const isSelected = selectsNode(spec, node);
      const [current, old] = [true, false].map((isCurrent) => here.find((one) => one.isCurrent === isCurrent));
      if (isSelected && taints.length === 0) this.addPlace({ node: node.name, old, current });
      // A NoSchedule taint keeps a new pod away but leaves a running one.
      else if (!isSelected || taints.some(({ effect }) => effect === 'NoExecute')) this.misplaced.push(...here);
    }
    this.wanted = this.places.length;
  }

  override scheduled(): number {
    return this.places.filter(({ current }) => current && isPlaced(current)).length;
  }

  override isDone(): boolean {
    const isManual = this.update.workload.rollout!.strategy === 'OnDelete';
    return this.places.every(({ old, current }) => (current ? isPlaced(current) : isManual && old && isPlaced(old)));
  }

  override onMoved(replica: Replica): void {
    super.onMoved(replica);
    const place = this.placeOf.get(replica);
    if (place) this.changed.add(place);
  }

  protected override *act(): Work {
    const { strategy, rollingUpdate: { maxSurge = 0, maxUnavailable = 1 } = {} } = this.update.workload.rollout!;
    const surge = podCountOf(maxSurge, this.wanted);
    yield* this.deleteAll(this.misplaced.splice(0));
    const changed = [...this.changed];
    this.changed.clear();
    for (const place of changed) {
      if (surge === 0 && this.down.has(place.node)) continue;
      if (place.old?.state === 'gone') place.old = undefined;
      if (place.current?.state === 'gone') place.current = undefined;
      if (!place.old && !place.current) this.start(place);
      yield;
      if (strategy === 'OnDelete') continue;
      const { old, current } = place;
      if (old && (isReady(current) || !isReady(old))) this.run.delete(old);
      const isUnderWay = surge > 0 ? old && isLive(old) && current : !isReady(old) && !isReady(current);
      keepIf(this.underWay, place, Boolean(isUnderWay));
      keepIf(this.untouched, place, isReady(old) && !current);
    }
    let room = (surge || Math.max(1, podCountOf(maxUnavailable, this.wanted)) - this.down.size) - this.underWay.size;
    for (const place of this.untouched) {
      if (room-- <= 0) break;
      if (surge > 0) this.start(place);
      else this.run.delete(place.old!);
      yield;
    }
  }

  private addPlace(place: Place): void {
    this.places.push(place);
    this.changed.add(place);
    for (const replica of [place.old, place.current]) if (replica) this.placeOf.set(replica, place);
  }

  private start(place: Place): void {
    place.current = this.createNew(this.nextName(), place.node);
    if (place.current) this.placeOf.set(place.current, place);
    this.changed.add(place);
  }
}
