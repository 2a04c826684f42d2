import type { QuestionOf } from '../question.js';
import { NUMBER_WORD, numberOf } from './numbers.js';

export type ForecastQuestion = QuestionOf<'drain' | 'scale' | 'capacity' | 'fit' | 'headroom'>;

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
  const [, place] = /^(?:show )?(?:capacity|容量) (?:(?:of|for|in|node|pool|zone) )*([a-z][\w./-]*)$/.exec(text) ?? [];
  if (place && !/^(all|pending|stuck|left|please|pls|now|gpus|cpus?|memory)$/.test(place))
    return { verb: 'capacity', names: [place] };
  return /^(show capacity|capacity all|(集群|查看)?容量)$/.test(text) ? { verb: 'capacity' } : undefined;
}

/** It asks why something is so now, and not what would happen. */
export const isAboutNow = (text: string): boolean => /\b(why|whys)\b|为什么|为何|为啥/.test(text);

export const TAKES_OUT =
  /(?<![\w./-])(drain(ing)?|evict(ing)?|los(e|ing)|kill|reboot(ing)?|decommission|remov(e|ing)|shut(ting)?|take \S+ (down|out|offline)|without)(?![\w./-])|腾空|排空|清空|驱逐|下线|摘掉|重启|挂了|关机|关掉/;

export const asksAboutDrain = (text: string): boolean => TAKES_OUT.test(text) && !isAboutNow(text);

const NUMBER = String.raw`(?<![\w./-])(\d{1,9})(?![\w./-])|(?<![\w./-])(${NUMBER_WORD})(?:(?<=[a-z])(?![./-])|(?=个))`;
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
  return {
    replicas: numberOf(written),
    isMore: /\bmore\b|\badd\b|再加|多加/.test(text) && !/\btotal\b|一共|总共/.test(text),
  };
}

export const asksAboutGpus = (text: string): boolean =>
  /\bgpus?\b(?![./-]\w)|显卡|[几多少][张块]卡|空闲的?卡/.test(text) &&
  /\b(free|idle|available|left|spare|unused|how many|capacity|(who|who is|whos) (has|holds|uses|using|holding))\b|空[闲余着的]|闲[置着]|剩|可用|[几多少][张块个]|多少|还有|谁/.test(
    text,
  ) &&
  !isAboutTrouble(text);

export const asksAboutCapacity = (text: string): boolean =>
  /\b(capacity|headroom|utili[sz]ation|maxed|how full|reserved for|(largest|biggest) pod|how (big|large) a pod)\b|\bhow much\b.*\b(left|free|room|spare|space|available)\b|\b(any|there|have) (room|space)\b|容量|水位|剩多少|余量|满[了没不]|资源.*(够|剩)|多少.*资源|多大的 ?pod|最大的? ?pod/.test(
    text,
  );

const isAboutTrouble = (text: string): boolean =>
  isAboutNow(text) ||
  /\b(stuck|(are|is|still) pending|wont|insufficient|no (room|space|capacity)|(it|this) (needs?|requests?|wants?))\b|卡[住在了]|起不来/.test(
    text,
  );

/** Of a sentence that gives a pod's size. "Would it fit with 2 CPUs?" is about a pod that has other rules too. */
export const asksWhetherItFits = (text: string): boolean =>
  /\b(fits?|room|space|enough|capacity|free|available|spare|schedul\w+|can|could|would|will|where|which)\b|[放装跑容塞排][得的不]?[下了起进]|能|够|可以|有没有|还有|有.*吗|容量|哪/.test(
    text,
  ) &&
  !/\b(it|this|that) (fit|schedule|run|work) (with|if)\b/.test(text) &&
  !isAboutTrouble(text);

/** It asks for a number of replicas, where a question about scaling gives one. */
export const asksHowManyFit = (text: string): boolean =>
  /\bhow many\b.*\b(more|additional|extra|fits?|room|space|can|could)\b|\bhow (far|high|much)\b.*\b(scale[ds]?|grow|go)\b|\bmax(imum)?\b.*\b(replicas?|pods|scale)\b|\bheadroom\b|\bscale\b.*\bfurther\b|\b(room|space|capacity)\b.*\b(for|to scale|to grow)\b|(能|可以|够|[放装]得下).*(几个|多少)|(几个|多少).*[放装]得下|扩容(空间|余量)/.test(
    text,
  ) &&
  !isAboutTrouble(text) &&
  !/\b(pending|can ?not)\b|不能/.test(text);
