import type { Work } from '../../common/work.js';
import { capacityOf, type Capacity } from '../../forecast/capacity.js';
import { capacityPage } from '../../report/capacity.js';
import { withinBudget } from '../forecast.js';
import type { Inquiry } from '../inquiry.js';
import { wordedBy, type QuestionResult } from '../result.js';

/** How full is each pool? */
export interface CapacityQuestion {
  verb: 'capacity';
}

export function* answerCapacity(
  _question: CapacityQuestion,
  inquiry: Inquiry,
): Work<QuestionResult & { capacity: Capacity }> {
  const capacity = yield* withinBudget(inquiry, capacityOf(inquiry.cluster));
  return { capacity, answersFor: wordedBy((translator) => capacityPage(capacity, translator)) };
}
