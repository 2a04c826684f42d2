import { SetMap } from '../common/collections.js';
import type { QueuedWork } from './model/queues.js';
import { subjectKey, type Subject } from './model/workload.js';

const ownerKey = ({ namespace, owner }: QueuedWork): string => (owner ? subjectKey({ namespace, ...owner }) : '');

/** Kueue's Workloads by `namespace/name`, and by the job or pod that each stands for. */
export class QueuedWorkIndex extends Map<string, QueuedWork> {
  private readonly byOwner = new SetMap<string, QueuedWork>();

  of(owner: Subject): QueuedWork | undefined {
    return [...(this.byOwner.get(subjectKey(owner)) ?? [])].at(-1);
  }

  override set(key: string, work: QueuedWork): this {
    this.delete(key);
    this.byOwner.add(ownerKey(work), work);
    return super.set(key, work);
  }

  override delete(key: string): boolean {
    const old = this.get(key);
    if (old) this.byOwner.remove(ownerKey(old), old);
    return super.delete(key);
  }
}
