import { workloadTraits, type RolloutStyle } from '../../cluster/workload-traits.js';
import type { Work } from '../../common/work.js';
import type { Run } from '../run.js';
import type { Update } from '../updates.js';
import { ArgoRolloutUpdater } from './argo-rollout.js';
import { DaemonSetUpdater } from './daemon-set.js';
import { DeploymentUpdater } from './deployment.js';
import { StatefulSetUpdater } from './stateful-set.js';
import { Updater } from './updater.js';

/** For a change that the API server refuses. The pods that run now are left alone. */
class RejectedUpdater extends Updater {
  override isDone(): boolean {
    return false;
  }

  protected override *act(): Work {
    yield void this.createNew();
  }
}

const UPDATERS: Record<RolloutStyle, typeof Updater> = {
  'by-replica-set': DeploymentUpdater,
  'by-steps': ArgoRolloutUpdater,
  'by-ordinal': StatefulSetUpdater,
  'by-node': DaemonSetUpdater,
};

/** Adds the controller of the update's kind to the run. */
export function startUpdater(update: Update, run: Run): Updater {
  // A ReplicaSet by itself is a Deployment that never has old pods.
  const { isRevision, rolls = isRevision ? 'by-replica-set' : undefined } = workloadTraits(update.workload);
  const updater = new (update.isRejected ? RejectedUpdater : rolls ? UPDATERS[rolls] : Updater)(run, update);
  run.add(updater);
  return updater;
}
