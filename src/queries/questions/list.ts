import type { Cluster } from '../../cluster/cluster.js';
import type { Work } from '../../common/work.js';
import type { Stuck } from '../../diagnosis/stuck.js';
import { ForecastError } from '../../forecast/errors.js';
import { listAnswer, type WorkloadList } from '../../report/list.js';
import type { NamespaceScope } from '../audience.js';
import { wordedBy, type Inquiry, type QuestionResult } from '../inquiry.js';
import { listOfStuck, type Knowledge } from '../knowledge.js';
import { Names } from '../names.js';

/** What is Pending? */
export interface ListQuestion {
  verb: 'list';
}

/** For a list that is not confined to one message in Slack. */
const MOST_LISTED = 100;

const stuckIn = (cluster: Cluster, scope: NamespaceScope): Stuck[] =>
  new Names(cluster, scope).stuck({ namespace: scope.namespace, isName: () => true });

const lacksNamespace = (cluster: Cluster, namespace: string | undefined): boolean =>
  Boolean(namespace && !cluster.namespaces.has(namespace) && !cluster.hidden.has('Namespace'));

/** All that is stuck in the scope. It throws where an empty list would wrongly say that all is well. */
export function allStuckIn(cluster: Cluster, scope: NamespaceScope): Stuck[] {
  const { namespace } = scope;
  const stuck = stuckIn(cluster, scope);
  const seesPods = namespace ? cluster.hidden.get('Pod')?.has(namespace) : cluster.pods.size > 0;
  if (stuck.length === 0 && cluster.hidden.has('Pod') && !seesPods) throw new ForecastError('cli.no-pods-seen');
  if (lacksNamespace(cluster, namespace)) throw new ForecastError('cli.no-such-namespace', { namespace: namespace! });
  return stuck;
}

/** A fleet does not pick one cluster for a list. It joins what they all know. */
export function* knowsList(_question: ListQuestion, inquiry: Inquiry, scope: NamespaceScope): Work<Knowledge> {
  const { cluster } = inquiry;
  const list = yield* listOfStuck(inquiry, stuckIn(cluster, scope));
  return { ...list, lacksNamespace: lacksNamespace(cluster, scope.namespace), match: 'stuck', isExact: true };
}

export function* answerList(
  _question: ListQuestion,
  inquiry: Inquiry,
  scope: NamespaceScope,
): Work<QuestionResult & { list: WorkloadList }> {
  const list = yield* listOfStuck(inquiry, allStuckIn(inquiry.cluster, scope), MOST_LISTED);
  return { list, answersFor: wordedBy((translator) => listAnswer(list, translator)) };
}
