import type { Work } from '../../common/work.js';
import { Updater } from './updater.js';

/** For a change that the API server refuses. The pods that run now are left alone. */
export class RejectedUpdater extends Updater {
  override isDone(): boolean {
    return false;
  }

  protected override *act(): Work {
    yield void this.createNew();
  }
}
