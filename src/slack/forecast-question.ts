import { namesIn, readQuestion } from './question.js';

export type ForecastQuestion = { namespace?: string } & (
  | { verb: 'drain'; target: string; order?: 'at-once' | 'in-turn' }
  /** With `isMore`, on top of those that it has. */
  | { verb: 'check'; target: string; replicas: number; isMore?: boolean }
  | { verb: 'capacity' }
);

const DRAIN = /(?<![\w./-])drain(?:ing|ed)?(?![\w./-])|腾空|排空/;
const DRAIN_WORDS =
  /(?<![\w./-])(i|we|be|if|will|would|should|happens?|safe|safely|ok|okay|now|nodes?|(node-?)?pool|zone|(node)?group|all|upgrade|for)(?![\w./-])/g;
const IN_TURN = /one (?:node )?(?:at a time|by one)|逐个|依次|一个一个/;
const AT_ONCE = /at once|together|同时|一起/;

/** Asks about now, so that `drain` in it is a workload's name. */
const isAboutNow = (text: string): boolean => /\b(why|whys)\b|为什么|为何/.test(text);

function readDrain(text: string): ForecastQuestion | undefined {
  if (!DRAIN.test(text) || isAboutNow(text)) return undefined;
  const order = IN_TURN.test(text) ? 'in-turn' : AT_ONCE.test(text) ? 'at-once' : undefined;
  const rest = text.replace(IN_TURN, ' ').replace(AT_ONCE, ' ').trim();
  // A zone may be called `a`, and a pool `all`.
  const [, named] = /^(?:drain|腾空) (?!pending$|stuck$|pods?$)(\S+)$/.exec(rest) ?? /drain (?:the )?(?:node|pool|zone) (\S+)$/.exec(rest) ?? [];
  const isAboutWorkload = /\b(pending|stuck)\b|\bdrain in\b/.test(rest) && !/\b(if|will|would)\b/.test(rest);
  const names = named ? [named] : namesIn(rest.replace(DRAIN, ' ').replace(DRAIN_WORDS, ' '));
  const nodes = names.filter((name) => !/^(pods?|deploy|deployment|sts|job|leave)$/.test(name));
  return nodes.length === 1 && !isAboutWorkload ? { verb: 'drain', target: nodes[0]!, order } : undefined;
}

const REPLICAS =
  /(?<![\w./-])(\d{1,9}) ?(more )?(?:个 ?)?(?:replicas?|pods?|copies|副本)|(?<=scale .*)to (\d{1,9})(?![\w./-])|[扩缩调]\p{sc=Han}?[到至] ?(\d{1,9})/u;
const SCALE_WORDS =
  /(?<![\w./-])(i|we|be|if|will|would|scale|scaled|scaling|out|down|fit|room|enough|space|for|run|add|go|replicas?|more)(?![\w./-])/g;

function readScaling(text: string, flagged: number | undefined): ForecastQuestion | undefined {
  const found = flagged === undefined ? REPLICAS.exec(text) : undefined;
  const replicas = flagged ?? Number(found?.[1] ?? found?.[3] ?? found?.[4]);
  if (Number.isNaN(replicas) || (found && (isAboutNow(text) || /\b(pending|stuck)\b|卡/.test(text)))) return undefined;
  const [, named] = /^(?:check |scale )?([\w./-]+)$/.exec(text) ?? [];
  const asked = named ? { target: named } : readQuestion([text.replace(found?.[0] ?? '', ' ').replace(SCALE_WORDS, ' ')]);
  const isMore = Boolean(found?.[2]) || /再加|增加|\badd\b/.test(text);
  return asked && 'target' in asked ? { ...asked, verb: 'check', replicas, isMore } : undefined;
}

const CAPACITY = /^(?:(?:show|cluster|all) capacity|capacity (?:all|report)|how full (?:is|are) .*|(?:集群|查看)?容量)$/;

/** A question about what would happen, such as "can I drain worker-2?" or "api 扩到 12 个副本放得下吗". */
export function readForecastQuestion(words: readonly string[], replicas: number | undefined): ForecastQuestion | undefined {
  const text = words.join(' ');
  return CAPACITY.test(text) ? { verb: 'capacity' } : (readScaling(text, replicas) ?? readDrain(text));
}
