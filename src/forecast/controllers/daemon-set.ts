import { pinnedNodeOf } from '../../cluster/pod-spec.js';
import { groupBy } from '../../common/collections.js';
import { selectsNode } from '../../scheduler/filters/node-affinity.js';
import { untoleratedTaints } from '../../scheduler/tolerations.js';
import type { Run } from '../run.js';
import type { Update } from '../updates.js';
import { countOf, isLive, isPlaced, isReady, type Replica } from './controller.js';
import { Updater } from './updater.js';

interface Place {
  node: string;
  old?: Replica;
  current?: Replica;
}

export class DaemonSetUpdater extends Updater {
  private readonly places: Place[] = [];

  constructor(run: Run, update: Update) {
    super(run, update);
    const { spec } = update.model;
    const byNode = groupBy(this.replicas, ({ pod }) => pod.nodeName ?? pinnedNodeOf(pod.spec));
    for (const node of run.order.shuffled(run.snapshot.cluster.nodes.values())) {
      const here = byNode.get(node.name) ?? [];
      const taints = untoleratedTaints(spec.tolerations, node);
      const isSelected = selectsNode(spec, node);
      const [current, old] = [true, false].map((isCurrent) => here.find((one) => one.isCurrent === isCurrent));
      if (isSelected && taints.length === 0) this.places.push({ node: node.name, old, current });
      // A NoSchedule taint keeps a new pod away but leaves a running one.
      else if (!isSelected || taints.some(({ effect }) => effect === 'NoExecute'))
        for (const replica of here) run.delete(replica);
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

  protected override act(): void {
    const { strategy, rollingUpdate: { maxSurge = 0, maxUnavailable = 1 } = {} } = this.update.workload.rollout!;
    const surge = countOf(maxSurge, this.wanted);
    let underWay = 0;
    for (const place of this.places) {
      if (place.old?.state === 'gone') place.old = undefined;
      if (place.current?.state === 'gone') place.current = undefined;
      if (!place.old && !place.current) this.start(place);
      const { old, current } = place;
      if (strategy === 'OnDelete') continue;
      if (old && (isReady(current) || !isReady(old))) this.run.delete(old);
      if (surge > 0 ? old && isLive(old) && current : !isReady(old) && !isReady(current)) underWay++;
    }
    let room = strategy === 'OnDelete' ? 0 : (surge || Math.max(1, countOf(maxUnavailable, this.wanted))) - underWay;
    for (const place of this.places) {
      if (room <= 0) break;
      if (!isReady(place.old) || place.current) continue;
      room--;
      if (surge > 0) this.start(place);
      else this.run.delete(place.old!);
    }
  }

  private start(place: Place): void {
    place.current = this.createNew(this.nextName(), place.node);
  }
}
