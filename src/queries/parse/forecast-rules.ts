import { takeCounts, takeRequests } from './amounts.js';
import { isAboutNow, OF_A_CLUSTER } from './mood.js';
import { takePlaces, takeWorkloads, type Reading, type Rule } from './reading.js';
import { is, Tokens, type Token } from './tokens.js';

/** In "web to 5 and checkout to 4", each workload has its own number. */
function byWorkload(tokens: Tokens): Tokens[] {
  const [workloads, numbers] = [tokens.those('workload'), tokens.those('number')];
  if (workloads.length < 2 || workloads.length !== numbers.length) return [tokens];
  const leads = is(tokens.those('workload|number')[0], 'number') ? numbers : workloads;
  const starts = leads.map((lead, at) => (at === 0 ? 0 : tokens.all.indexOf(lead)));
  return starts.map((start, at) => new Tokens(tokens.all.slice(start, starts[at + 1])));
}

function scaleReadings(tokens: Tokens, stated?: Token): Reading[] {
  const countsFrom = takeCounts(tokens, stated);
  // A second number may correct the first, so neither is offered alone.
  const others = tokens.those('number').map(({ value }) => value!);
  // A bare pod or an unknown name has no present number, and then only a total can be read.
  return takeWorkloads(tokens).flatMap(({ target, namespace, replicas: now = NaN }) =>
    (countsFrom ? [...countsFrom(now), ...others] : [])
      .filter((count) => Number.isInteger(count) && count >= 0)
      .map((replicas) => ({ verb: 'scale', target, namespace, replicas })),
  );
}

/** A word after the name makes the number that of a part of the workload, such as its traffic or its batch size. */
function isOfPart(tokens: Tokens): boolean {
  if (tokens.has('workload in')) return !tokens.has('workload in replica|namespace|cluster|number|the|total');
  return tokens.has('workload harmless') && !tokens.has('number replica|workload', 'number more');
}

/** All that may follow a number of replicas. Any other word may be what is counted, as in "3 more days". */
const AFTER_COUNT =
  'replica|workload|number|times|fold|total|now|asks|opens|can|feasible|fine|fits|runs|trouble|impact|request|look|' +
  'and|or|to|in|on|from|reason|after|without|suppose|past|correction|resources|cluster|most|the|it|not|scale|add|free|full';

function countsAnotherThing(tokens: Tokens): boolean {
  const counted = new Tokens(tokens.all.filter((one) => !is(one, 'more|fewer')));
  return counted.those('number|howMany').some((one) => {
    const next = counted.beside(one, 1);
    // A version may be a whole number too, as 2.0 is.
    return (next && !is(next, AFTER_COUNT)) || (one.text.includes('.') && !is(next, 'times|fold'));
  });
}

const RESIZES = 'scale|add|reduce|more|another|double|triple|halve';

/** "Will 12 replicas of api fit?" or "Is there room for another 11 web pods?" */
export const scale: Rule = {
  isForecast: true,
  needs: [`${RESIZES}|change|level|fits|suppose|can|total`, 'to|again number', 'number replica asks feasible'],
  never: [
    'told|why',
    'number node|pool|vague|Gi|Mi|cpu|gpu|requests', // on 2 nodes, by 50%
    'number more node',
    'times period', // 10 times a day
    'action to', // 升级到 3
    'action workload to', // upgrade redis to 7
    'cpu|memory|gpu|pool to|number', // its memory to 4
    'double|triple workload cpu|memory|gpu',
  ],
  doubts: [
    'level to', // 升到 7 may be a version
    'the number', // the 3 pods that it has
    'the harmless|trouble|relative number', // the new one
    'workload trouble to|change|add|can', // web 超时调到 30
    'to number to number', // 扩到 5 到 8 个
    'scale workload in|on number', // scale web at 5
    'runs workload to', // move redis to 7
    'number replica node|pool', // 4 replicas per node
    'all node|pool', // in each zone
    'add|relative|remove node', // on new nodes
    'number on|in fits|harmless', // 5 on spot
    'the harmless scale', // will the HPA scale it
    'workload impact', // can web survive with one
    'workload fits the harmless', // can web handle the load
  ],
  allows: 'scale|change|level|suppose|trouble|fits|else',
  read(tokens, { doubt, stated }) {
    if (isAboutNow(tokens) && !tokens.has('scale')) return [];
    // "Can web handle 200?" does not say of what.
    if (
      !tokens.has(
        `${RESIZES}|replica|counted|again|times|fold`,
        'to number',
        'number workload',
        'fits on number',
        'fits reason workload on number',
      )
    )
      doubt();
    // "The HPA's maximum for web is 30" gives the number that is asked about.
    if (tokens.has('fits')) tokens.take('harmless most');
    if (isOfPart(tokens) || countsAnotherThing(tokens)) doubt();
    // "Are 5 replicas enough?" is about the application.
    if (
      tokens.has('enough') &&
      !tokens.has(`${RESIZES}|to|suppose|cluster|node|resources|capacity|full|cpu|memory|again`, 'enough fits|runs')
    )
      doubt();
    // Anything can be set to 30.
    if (tokens.has('change') && !tokens.has(`${RESIZES}|replica|counted|fits|scheduling`)) doubt();
    return byWorkload(tokens).flatMap((own) => scaleReadings(own, stated));
  },
};

/** "Would a pod of 4 CPUs and 8Gi fit?" */
export const fit: Rule = {
  isForecast: true,
  needs: ['cpu|memory|gpu|storage|Gi|Mi|Ti|milli'],
  // These describe a new node, a change to a workload, or the past.
  never: ['cpu|Gi node', 'cpu|Gi in node', 'change|scale|level|reduce|told|was', 'it fits|runs suppose', 'ed past'],
  doubts: [
    'cpu|Gi|memory enough', // is 4Gi enough
    'cpu|Gi|memory asks enough',
    'total', // 3 pods with 2 CPUs in total
    'all node', // on every node
    'runs node number', // get a machine with 16 cores
    'ed number', // we freed 4 CPUs
    'replica number replica', // a pod with 2 containers
  ],
  allows: 'suppose|trouble|howMany|requests|more|add|fits',
  read(tokens, { doubt }) {
    if (isAboutNow(tokens)) return [];
    const isAsked = tokens.has('fits|runs|free|feasible|take|node|scheduling', 'can|harmless trouble', 'opens it|the');
    const found = takeRequests(tokens);
    if (found.length === 0 && !tokens.has('number stranger gpu')) return [];
    const isSizeAlone = tokens.all.every((one) => is(one, 'and|add|replica|in'));
    if ((!isAsked && !isSizeAlone) || (found.length === 1 && tokens.has('add'))) doubt();
    // With two requests and a word of Kubernetes, the rest can only say what the pod is for.
    if (found.length > 1 && tokens.has('replica|cluster|scheduling')) tokens.take('unknown');
    const requests = Object.fromEntries(found);
    const isEachOnce = found.length > 0 && found.length === Object.keys(requests).length;
    // "A GPU pod" asks for one.
    if (tokens.take('gpu').length > 0) requests['gpu'] ??= '1';
    const isCounted = tokens.has('number replica|times', 'counted');
    const [count = 1, second] = tokens.take('number').flatMap(({ value }) => (value === 1 ? [] : value!));
    const isCountClear = count === 1 || (isCounted && second === undefined && Number.isInteger(count) && count > 0);
    // A volume and a GPU's own memory are no requests, and must not be taken for one.
    const isRequests = tokens.take('cpu|memory|cause').every((one) => is(one, 'cpu|memory|requests'));
    if (isEachOnce && isCountClear && isRequests) return [{ verb: 'fit', requests, count, names: takePlaces(tokens) }];
    tokens.take('stranger');
    return [{ verb: 'mistake', mistake: 'size', word: '' }];
  },
};

/** "How many more replicas of web fit?" A name that nothing has gets an error that says so. */
export const headroom: Rule = {
  isForecast: true,
  needs: ['howMany|most|more|scale|capacity|full'],
  never: ['why|number', 'to stranger', 'howMany|more node|cpu|memory|gpu|period'],
  doubts: [
    'need|past', // how many do we need, 最多跑过几个
    'workload|scale|can away|dies', // how many can fail
    'replica opens harmless', // how many more are coming
    'harmless most', // the HPA's maximum
    'reason period', // scale it for 2 hours
  ],
  allows: 'howMany|most|more|scale|add|suppose|trouble|capacity|full',
  read(tokens, { doubt }) {
    const isStory = (isAboutNow(tokens) || tokens.has('told')) && !tokens.has('howMany|most');
    if (isStory || !tokens.has('can|fits|more|most|add|capacity')) return [];
    // "Is there room for api?" may be about the pods that wait already, and "how full is redis?" about its data.
    if (!tokens.has('replica|most|more|scale|add|runs|again') || countsAnotherThing(tokens)) doubt();
    return takeWorkloads(tokens).map(({ target, namespace }) => ({ verb: 'headroom', target, namespace }));
  },
};

/** "How full is the batch pool?" or "How many GPUs are free?" */
export const capacity: Rule = {
  isForecast: true,
  needs: [
    'capacity|full|cpu|memory|gpu|resources',
    'most|howMany replica|node',
    'howMany in replica',
    'free howMany|in',
    'place pool free',
    'cluster free',
    'howMany more can the cluster',
  ],
  never: ['why|told|workload'],
  doubts: ['after|need'],
  allows: 'capacity|full|cpu|memory|gpu|howMany|most|more|who|requests|else',
  read(tokens, { doubt }) {
    const isCountOfPods = tokens.has('howMany replica') && !tokens.has('fits|can');
    if (isAboutNow(tokens) || isCountOfPods || !tokens.has('capacity|full|free|howMany|fits|most|look')) return [];
    // "In general, how full is the cluster?" does not ask about the pool of that name.
    const isBeyondPlace =
      tokens.has('the else', 'else pool', 'cluster') && !tokens.has('in cluster', 'in the cluster', 'cluster in');
    const isIdiom =
      tokens.has('in place harmless', 'place capacity list') || tokens.find('in place')?.[0] === tokens.all[0];
    if (tokens.has('place') && (isBeyondPlace || (isIdiom && !tokens.has('pool')))) doubt();
    // A room and a person can be full or busy too, and only the present is known.
    if (
      !tokens.has(`${OF_A_CLUSTER}|capacity|howMany`, 'look full') ||
      tokens.those('period').some((one) => !is(one, 'now'))
    )
      doubt();
    return [{ verb: 'capacity', ...(tokens.has('gpu') && { isAboutGpus: true }), names: takePlaces(tokens) }];
  },
};
