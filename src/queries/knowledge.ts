import { subjectKey, type Subject } from '../cluster/model/workload.js';
import { sortBy } from '../common/collections.js';
import { done, mapEach, type Work } from '../common/work.js';
import { leadPod, podCounts, type Stuck } from '../diagnosis/stuck.js';
import { MOST_ROWS, MOST_SUGGESTIONS, type ListRow, type WorkloadList } from '../report/list.js';
import { Examination } from './explain.js';
import type { Inquiry } from './inquiry.js';

/** How well one cluster matches a question, with the workloads that a person could choose from. */
export interface Knowledge extends WorkloadList {
  /** With `similar`, the cluster does not have what was named, and the rows are only suggestions. */
  match: 'stuck' | 'present' | 'similar';
  /** The question gave a whole name, and not only the beginning of one. */
  isExact: boolean;
}

function* rowOf(inquiry: Inquiry, stuck: Stuck): Work<ListRow> {
  const { cluster, guard } = inquiry;
  const pod = leadPod(stuck, cluster);
  // A workload that has been set aside is listed without its cause.
  const examination = guard?.holds(stuck, pod) ? undefined : yield* Examination.of(inquiry, stuck, pod);
  const finding = examination?.diagnosis.findings[0];
  return {
    subject: stuck.subject,
    waiting: podCounts(cluster, examination ? yield* examination.waiting() : stuck).waiting,
    cause: finding?.cause,
    starting: finding?.kind === 'starting',
  };
}

/** Each row takes a diagnosis, so only the workloads with the most waiting pods get one. */
export function* listOfStuck(inquiry: Inquiry, all: readonly Stuck[], most = MOST_ROWS): Work<WorkloadList> {
  const sorted = sortBy(all, (stuck) => [-podCounts(inquiry.cluster, stuck).waiting, subjectKey(stuck.subject)]);
  return { rows: yield* mapEach(sorted.slice(0, most), (stuck) => rowOf(inquiry, stuck)), total: all.length };
}

export function listOfNames(subjects: readonly Subject[]): WorkloadList {
  const rows = subjects.slice(0, MOST_SUGGESTIONS).map((subject) => ({ subject }));
  return { rows, total: rows.length };
}

/** For a question whose target a cluster either has or lacks. */
export const presence = (isPresent: boolean, subjects: readonly Subject[] = []): Work<Knowledge> =>
  done({ ...listOfNames(subjects), match: isPresent ? 'present' : 'similar', isExact: true });

/** Lower is better. As within one cluster, a whole name wins over a beginning, and then what is stuck wins. */
export const rankOf = ({ match, isExact }: Knowledge): number =>
  match === 'similar' ? 4 : (isExact ? 0 : 2) + (match === 'stuck' ? 0 : 1);
