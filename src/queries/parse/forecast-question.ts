import type { QuestionOf } from '../question.js';

export type ForecastQuestion = QuestionOf<'drain' | 'scale' | 'capacity'>;

const IN_TURN = /one (?:node )?(?:at a time|by one)|逐个|逐台|依次|一个一个/;
const AT_ONCE = /at once|together|同时|一起/;

export const orderIn = (text: string): 'at-once' | 'in-turn' | undefined =>
  IN_TURN.test(text) ? 'in-turn' : AT_ONCE.test(text) ? 'at-once' : undefined;

/** The forms that need no names looked up, such as `drain zone a` and `check api --replicas 12`. */
export function readForecastCommand(
  words: readonly string[],
  replicas: number | undefined,
): ForecastQuestion | undefined {
  const text = words.join(' ');
  if (replicas !== undefined) {
    const [, target] = /^(?:check |scale )?([\w./-]+(?: [\w.-]+)?)$/.exec(text) ?? [];
    return target ? { verb: 'scale', target: target.replace(' ', '/'), replicas } : undefined;
  }
  const rest = text.replace(IN_TURN, '').replace(AT_ONCE, '').trim();
  const [, target] = /^(?:drain|腾空) (?:(?:node|pool|zone) )?(?!pending$|stuck$|pods?$)([\w.-]+)$/.exec(rest) ?? [];
  if (target) return { verb: 'drain', names: [target], order: orderIn(text) };
  return /^(show capacity|capacity all|(集群|查看)?容量)$/.test(text) ? { verb: 'capacity' } : undefined;
}

/** It asks why something is so now, and not what would happen. */
const isAboutNow = (text: string): boolean => /\b(why|whys)\b|为什么|为何|为啥/.test(text);

const TAKES_OUT =
  /(?<![\w./-])(drain(ing)?|evict(ing)?|los(e|ing)|kill|reboot(ing)?|decommission|remov(e|ing)|shut(ting)?|take \S+ (down|out|offline)|without)(?![\w./-])|腾空|排空|清空|驱逐|下线|摘掉|重启|挂了|关机|关掉/;

export const asksAboutDrain = (text: string): boolean => TAKES_OUT.test(text) && !isAboutNow(text);

const ENGLISH_NUMBERS = ['one', 'two', 'three', 'four', 'five', 'six', 'seven', 'eight', 'nine', 'ten'];
const CHINESE_NUMBERS = '一二三四五六七八九十';
const NUMBER = String.raw`(?<![\w./-])(\d{1,9}|${ENGLISH_NUMBERS.join('|')})(?![\w./-])|(?<![两${CHINESE_NUMBERS}])([两${CHINESE_NUMBERS}])(?=个)`;
const COUNT_FORMS = [
  String.raw`(?:\bto|[到至成]|replicas ?[=:]) ?(?:${NUMBER})`,
  String.raw`(?:${NUMBER}) ?(?:more )?(?:[\w-]+ )?(?:个 ?)?(?:replicas?|pods?|copies|instances|副本|实例)`,
].map((form) => new RegExp(form));
const SUPPOSES =
  /\b(scal\w+|bump\w*|fit|room|enough|if|will|would|can (i|we)|replicas)\b|[扩缩]|加到|调到|改成|放得下|够|行不行|能.*吗|会.*吗/;

/** How many replicas a sentence asks about, if it asks what would happen with that many. */
export function replicasIn(text: string): { replicas: number; isMore: boolean } | undefined {
  const found =
    SUPPOSES.test(text) && !isAboutNow(text) ? COUNT_FORMS.map((form) => form.exec(text)).find(Boolean) : undefined;
  const written = found?.[1] ?? found?.[2];
  // "Can you look at the 3 api pods that are stuck?" supposes nothing.
  if (!written || (/\b(stuck|(are|is|still) pending)\b|卡/.test(text) && !/\bif\b|如果|会/.test(text)))
    return undefined;
  const position = Math.max(ENGLISH_NUMBERS.indexOf(written), CHINESE_NUMBERS.indexOf(written.replace('两', '二')));
  const replicas = /^\d/.test(written) ? Number(written) : position + 1;
  return { replicas, isMore: /\bmore\b|\badd\b|再加|多加/.test(text) && !/\btotal\b|一共|总共/.test(text) };
}

export const asksAboutCapacity = (text: string): boolean =>
  /\b(capacity|headroom|utili[sz]ation|maxed|how full)\b|\bhow much\b.*\b(left|free|room|spare)\b|容量|水位|剩多少|余量|满[了没不]|资源.*(够|剩)/.test(
    text,
  );
