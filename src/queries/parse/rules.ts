import { DEED, isAsking, isPutAsQuestion } from './mood.js';
import { drain } from './drain-rule.js';
import { capacity, fit, headroom, scale } from './forecast-rules.js';
import { namesOf, takeWorkloads, type Rule } from './reading.js';
import { is, NAME } from './tokens.js';

const HOUR_MS = 3_600_000;

/** Where something is in trouble, the story around it changes nothing: the explanation covers it, or it is past. */
const STORY = 'trouble|why|told|was|notSo|cause|some|means';
const FIGURES = 'number|capacity|full|cpu|memory|gpu|resources|howMany|double|more|most';

/** "Show me last week's incidents." */
const incidents: Rule = {
  needs: ['incidents', 'was trouble period', 'was trouble the period', 'past trouble period'],
  allows: `${STORY}|incidents|history|howMany|unknown`,
  read(tokens) {
    // The document that the list is wanted for is no other topic.
    if (tokens.has('reason the')) tokens.take('other');
    const [period] = tokens.take('period');
    const periodMs = period && period.value! * HOUR_MS;
    return [{ verb: 'incidents', periodMs, namespace: tokens.take('namespace')[0]?.text }];
  },
};

/** "Who approved the last fix?" */
const history: Rule = {
  needs: ['history', 'past|who approves'],
  allows: `${STORY}|history|who|howMany|approves|most|unknown`,
  read: (tokens) => [{ verb: 'history', namespace: tokens.take('namespace')[0]?.text }],
};

/** "Why is the api deployment stuck?" */
const explain: Rule = {
  needs: ['workload|stranger'],
  doubts: [
    'was workload', // why was api pending
    'workload was',
    'past look', // I am already looking
    'past trouble past', // 以前 pending 过吗
    'take workload', // take api down
    'suppose', // if I lowered its requests
    'can workload runs|fits', // would api schedule
    'workload in harmless|remove|action', // api 的活动, trainer 的 loss
    'workload harmless|label opens', // the api migration is stuck
    'the workload harmless trouble', // my api call is failing
    'workload requests opens|trouble', // my api request is pending
  ],
  allows: STORY,
  read(tokens, { ruledOut, doubt }) {
    const isTrouble = tokens.has('trouble|why|incidents');
    if (tokens.has('place') && !tokens.has('workload')) return [];
    if (ruledOut.some((one) => is(one, 'namespace')) && !tokens.has('namespace')) doubt();
    // Without any trouble, the sentence must ask how the workload is, or be little more than its name.
    const isBare = tokens.all.every((one) => is(one, `${NAME}|replica|in|the|request|feasible`) || one.text === '?');
    const asksHow =
      tokens.clauses().some(isAsking) &&
      tokens.has('look|fine|runs|about|howMany') &&
      !tokens.has('help', 'runs reason');
    if (!isTrouble && !isBare && (!asksHow || tokens.has('can'))) doubt();
    // A complaint wants an answer, but "got it, I will look myself" and "leave it pending" do not.
    if (!isPutAsQuestion(tokens) && tokens.has('intends|fine|keep')) doubt();
    // "Why do we use api?" and "why did api restart?" are not about waiting.
    if (!tokens.has('trouble|notSo|incidents') && tokens.has('why') && tokens.has(`harmless|number|${DEED}`)) doubt();
    if (tokens.has('replica')) tokens.take('howMany');
    tokens.drop(tokens.find('the|all number')?.slice(1) ?? []);
    if (isTrouble) tokens.take(`${FIGURES}|place|incidents`);
    else if (tokens.has(`${DEED}|number|cause|cpu|memory`) && !tokens.has('can workload runs')) return [];
    // A word beside these may change their sense, as in "the api key is pending" and "api is pending review".
    const isQualified = tokens.has(
      'workload unknown',
      'unknown workload',
      'workload in unknown',
      'scheduling unknown|harmless|on',
    );
    const isAboutPods = tokens.has('scheduling|replica|node') && !isQualified;
    const meant = takeWorkloads(tokens, true);
    // Only the asker is told that a workload is healthy or unknown, so a mistake costs little.
    if (tokens.has('trouble') && (isAboutPods || !meant.some(({ isStuck }) => isStuck))) tokens.take('unknown');
    tokens.take('or else');
    return meant.map(({ target, namespace }) => ({ verb: 'explain', target, namespace }));
  },
};

/** "Why is worker-1 not taking pods?" Unpend changes no node on request, and the reply says so. */
const node: Rule = {
  needs: ['place'],
  never: ['scale', 'to number'],
  allows: `${STORY}|action|remove|upkeep|add|change|dies|who|howMany|more|else|full|capacity|unknown|dismiss`,
  read(tokens, { doubt }) {
    if (tokens.has('trouble')) tokens.take('number');
    if (tokens.has('why')) tokens.take('drain');
    const isAskedToAct = tokens.those('action|add|change').some((deed) => !is(deed, 'told|ed'));
    const places = tokens.take('place');
    if (places.every(({ isNode }) => isNode))
      return namesOf(places).map((name) => ({ verb: 'node', name, isAskedToAct }));
    doubt();
    return tokens.has(DEED) ? [] : [{ verb: 'capacity', names: namesOf(places) }];
  },
};

/** "What can you do?" */
const help: Rule = {
  needs: ['help|greeting'],
  never: ['trouble', NAME],
  allows: 'help|who|unknown|number|howMany|some|told|action',
  read: (tokens) =>
    tokens.has('help') || tokens.those('greeting|asks').length === tokens.all.length ? [{ verb: 'help' }] : [],
};

/** "What is stuck in shop?" */
const list: Rule = {
  needs: ['trouble|list|namespace'],
  never: ['workload|place|stranger'],
  doubts: ['node opens|trouble', 'number cpu|gpu|Gi'],
  allows: `${STORY}|who|else|except|unknown`,
  read(tokens) {
    tokens.take(tokens.has('trouble') ? FIGURES : 'howMany');
    const namespaces = namesOf(tokens.take('namespace'));
    return (namespaces.length > 0 ? namespaces : [undefined]).map((namespace) => ({ verb: 'list', namespace }));
  },
};

/** The more particular a question, the earlier it comes. */
export const RULES = { drain, scale, fit, headroom, capacity, incidents, history, explain, node, help, list };
