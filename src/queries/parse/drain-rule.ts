import { AHEAD, isAboutNow } from './mood.js';
import { namesOf, takePlaces, type Context, type Reading, type Rule } from './reading.js';
import { is, PLACE, Tokens } from './tokens.js';

/** These take a node away only if it is their object. "Remove the taint from gen-1" does not. */
function isTakenAway(tokens: Tokens): boolean {
  const between = 'can|feasible|opens|all|atOnce|asks|period|in|now|and|it|else|except|number';
  const bare = new Tokens(tokens.all.filter((one) => !is(one, between) || is(one, 'remove')));
  return (
    bare.has(`remove|without ${PLACE}`, `remove on ${PLACE}`, `${PLACE} remove`, `${PLACE} to|runs remove`) ||
    (bare.has(`take ${PLACE}`) && bare.has(`${PLACE} away|reason`)) ||
    (tokens.has('suppose|impact|fits') && bare.has(`${PLACE} dies`, `${PLACE} suppose dies`, `dies ${PLACE}`)) ||
    (tokens.has('impact|fits') && tokens.has('upkeep'))
  );
}

/** "All of general except gen-1" is the other nodes of gen-1's pool, by name. */
function allExcept(named: string[], count: number | undefined, { ruledOut, known, doubt }: Context): Reading[] {
  const pool = known.length === 1 ? known[0]!.node?.pool : undefined;
  if (!pool || named.some((name) => name !== pool.name)) return [];
  const names = pool.nodes.filter((name) => !namesOf(ruledOut).includes(name));
  // Without the pool's name, all of the cluster may be meant.
  if (named.length === 0 || (count ?? names.length) !== names.length) doubt();
  return names.length > 0 && names.length < pool.nodes.length ? [{ verb: 'drain', names }] : [];
}

/** Places in one list are drained together. One that stands apart may be named for another reason. */
function takeChoices(tokens: Tokens): string[][] {
  const joins = `${PLACE}|and|in|from${tokens.has('drain place and drain') ? '|drain' : ''}`;
  const listed = namesOf(tokens.runFrom(tokens.those(PLACE)[0]!, joins).those(PLACE));
  const names = takePlaces(tokens);
  const apart = names.filter((name) => !listed.includes(name));
  return apart.length > 0 ? [names, listed, apart] : [names];
}

/** "Can we lose zone a?" The answer to an unknown name lists the nodes that do exist. */
export const drain: Rule = {
  isForecast: true,
  needs: ['drain|remove|dies|take|without|upkeep'],
  never: ['told|scale', 'place in cause|other|elsewhere|unknown'],
  doubts: [
    `to ${PLACE}`, // move its pods to gen-2
    `fits|runs on ${PLACE}`, // will they fit on gen-2
    'place fits', // can gen-2 hold them
    'or place', // gen-1 or gen-2
    'number in place', // two of general
    'place opens trouble', // while gen-2 is down
    'and|drain else', // gen-1 and the rest
    'drain the else',
    'node harmless place', // a node like gen-1
    'drain|node reason|after place', // the one before gen-2
    'place harmless it|node', // gen-1 后面那台
    'dies|trouble|harmless in it', // 坏的那台
    'howMany capacity|full|resources', // how much room is left afterwards
    'place help', // will draining gen-1 help
    'else all drain|remove', // 其他都排空
  ],
  allows: 'drain|remove|dies|upkeep|suppose|trouble|howMany|else|and|fits',
  read(tokens, context) {
    const isExcepting = context.ruledOut.some((one) => is(one, 'place'));
    const hasNode = tokens.all.some(({ isNode }) => isNode);
    const isOneOfPool = tokens.has('node in place') || tokens.find('place node')?.[1]!.text === 'node';
    const isPartOfPool = !hasNode && isOneOfPool && !tokens.has('all node', 'all place node');
    const isPoolOfNode = tokens.find('place pool')?.[0]!.isNode;
    if (isPartOfPool || isPoolOfNode || isAboutNow(tokens)) context.doubt();
    if (tokens.has('impact') || (tokens.has('suppose') && tokens.has('trouble'))) tokens.take('who');
    const isInTurn = tokens.has('inTurn', 'place then place', 'place and then');
    const order = tokens.has('atOnce') ? 'at-once' : isInTurn ? 'in-turn' : undefined;
    tokens.take('the|node|pool');
    const isLost = tokens.has(AHEAD) && isTakenAway(tokens) && (tokens.has('place') || isExcepting);
    if (!tokens.has('drain') && !isLost) return [];
    tokens.take(`to ${PLACE}`);
    if (isExcepting && !hasNode) {
      const count = tokens.take('except|number').find((one) => is(one, 'number'))?.value;
      return allExcept(takePlaces(tokens), count, context);
    }
    const { length } = tokens.those(PLACE);
    // "All of general but gen-2" does not add the node to the pool.
    if (hasNode && tokens.those('place').some(({ isNode }) => !isNode) && !tokens.has('place in|from place'))
      context.doubt();
    if (length === 0) return [];
    // The forecast tells how each workload would fare.
    tokens.take(
      'impact|keep workload',
      'impact to|on workload',
      'workload impact|runs|can|fine|fits',
      'workload replica impact|runs',
    );
    // A number may count the nodes that are named, or be the version that they are upgraded to.
    tokens.drop(
      tokens.those('number').filter(({ text, value }) => (length > 1 && value === length) || /^1\.\d\d$/.test(text)),
    );
    return takeChoices(tokens).map((names) => ({ verb: 'drain', names, order }));
  },
};
