import { SetMap } from '../common/collections.js';
import { subjectKey, type ClusterEvent, type Subject } from './model/workload.js';

/** The only ConfigMap whose events are kept is cluster-autoscaler's, which may have any name and namespace. */
const indexKey = (subject: Subject): string => (subject.kind === 'ConfigMap' ? subject.kind : subjectKey(subject));

/** Events by `namespace/name`, and by the object that they are about. */
export class EventIndex extends Map<string, ClusterEvent> {
  private readonly bySubject = new SetMap<string, ClusterEvent>();

  /** Newest first. A StatefulSet reuses pod names, so a predecessor's events are told apart by uid. */
  about(subject: Subject, uid: string): ClusterEvent[] {
    return [...(this.bySubject.get(indexKey(subject)) ?? [])]
      .filter(({ about }) => !about.uid || !uid || about.uid === uid)
      .reverse()
      .sort((a, b) => b.at - a.at);
  }

  aboutAutoscalerStatus(): ClusterEvent[] {
    return this.about({ kind: 'ConfigMap', namespace: '', name: '' }, '');
  }

  override set(key: string, event: ClusterEvent): this {
    this.delete(key);
    this.bySubject.add(indexKey(event.about), event);
    return super.set(key, event);
  }

  override delete(key: string): boolean {
    const old = this.get(key);
    if (old) this.bySubject.remove(indexKey(old.about), old);
    return super.delete(key);
  }
}
