import { parsePeriod } from '../../common/duration.js';
import { languageNamed, type Language } from '../../i18n/language.js';
import { fromSlackMarkup } from '../../paste/unwrap.js';
import type { QuestionOf } from '../question.js';
import { kindNamed } from '../target.js';
import { isOrdinary } from './lexicon.js';

export const LONGEST_COMMAND = 1000;

interface Options {
  language?: Language;
  /** The language was given with `--lang`, and not only written in. */
  isLanguageChosen?: boolean;
  namespace?: string;
  cluster?: string;
}

export type ParsedCommand = Options &
  (
    | { verb: 'list' }
    | { verb: 'help' }
    | { verb: 'paste' }
    | { verb: 'history'; page?: number }
    | { verb: 'lang'; choice?: Language | 'auto' }
    | { verb: 'explain'; target: string }
    /** Only the cluster can tell which of its words are names. */
    | { verb: 'sentence'; text: string }
    | { verb: 'incidents'; periodMs?: number; weekly?: boolean }
    | QuestionOf<'drain' | 'scale' | 'capacity' | 'fit' | 'headroom'>
    | {
        verb: 'mistake';
        mistake: 'too-long' | 'unknown-flag' | 'missing-value' | 'unknown-language' | 'period' | 'replicas' | 'size';
        word: string;
      }
  );

const VERBS = [
  ['help', /^(help|-h|--help|\?|帮助)$/],
  ['history', /^(history|历史)$/],
  ['paste', /^(paste|粘贴)$/],
  ['list', /^(list|列表|\*)$/],
] as const;

/** Kubernetes names are lower-case ASCII, so case, width, quotes and a phone's punctuation carry no meaning. A comma ends each clause. */
function wordsOf(text: string): string[] {
  return (
    fromSlackMarkup(text.replace(/<@\w+(?:\|[^<>]*)?>/g, ' '))
      .normalize('NFKC')
      .toLowerCase()
      .replace(/\p{Cf}/gu, '')
      // What is struck through has been taken back.
      .replace(/(?<![\w~])~[^\s~][^~\n]{0,80}~(?![\w~])/g, ' ')
      .replace(/[`'"‘’“”「」]/g, '')
      // A phone turns two hyphens into a long dash.
      .replace(/—/g, '--')
      .replace(/[\p{Pd}−]/gu, '-')
      .replace(/(?<=\S)[.,;?!。]{1,9}\s+(?=[^\s-])/g, ' , ')
      .split(/\s+/)
      .map((word) => word.replace(/^\*(.+)\*$/, '$1').replace(/(?<=.)[.,:;?!。、]{1,9}$/, ''))
      .filter(Boolean)
  );
}

/** People quote these with a kubectl command, and they do not change the question. */
const WITHOUT_EFFECT =
  /^-+(since|a|all-namespaces|timeout|grace-period|o=?wide|output|w|watch|show-labels|ignore-daemonsets|delete-\w+-data|dry-run)?$/;

const CHINESE = /\p{sc=Han}/u;

function incidentsCommand(rest: string): ParsedCommand {
  if (/^(weekly|每周)( on| off| 开| 关)?$/.test(rest)) return { verb: 'incidents', weekly: !/off|关/.test(rest) };
  const periodMs = parsePeriod(rest.replace(/^(last|past|since|最近) ?/, ''));
  return periodMs ? { verb: 'incidents', periodMs } : { verb: 'mistake', mistake: 'period', word: rest };
}

/** The forms that need no names looked up, such as `drain worker-1` and `check api --replicas 12`. */
function forecastCommand(text: string): ParsedCommand | undefined {
  const [, kind, target, count] = /^(?:check |scale )?(?:([\w.]+) )?([\w./-]+) replicas=(\d+)$/.exec(text) ?? [];
  if (target && (!kind || kindNamed(kind)))
    return { verb: 'scale', target: kind ? `${kind}/${target}` : target, replicas: Number(count) };
  const [, verb, name = '', way] = /^(drain|capacity) ([a-z][\w./-]*)( one at a time| at once)?$/.exec(text) ?? [];
  const order = way === undefined ? way : way === ' at once' ? 'at-once' : 'in-turn';
  if (verb && !isOrdinary(name))
    return verb === 'drain' ? { verb, names: [name], order } : { verb: 'capacity', names: [name] };
  return /^(show capacity|capacity all|(集群|查看)?容量)$/.test(text) ? { verb: 'capacity' } : undefined;
}

function verbOf(typed: string[]): ParsedCommand {
  const words = typed.filter((word) => word !== ',');
  const [first = '', second] = words;
  if (/^(lang|language|语言)$/.test(first)) {
    const choice = /^(auto|reset|default|自动)$/.test(second ?? '') ? 'auto' : languageNamed(second);
    return second && !choice
      ? { verb: 'mistake', mistake: 'unknown-language', word: second }
      : { verb: 'lang', choice };
  }
  const verb = VERBS.find(([, pattern]) => pattern.test(first))?.[0];
  if (
    verb &&
    (words.length === 1 || verb === 'paste' || (verb === 'help' && /^(pls|please|me)$/.test(words.slice(1).join(' '))))
  )
    return { verb };
  if (
    /^(incidents|故障记录)$/.test(first) &&
    (words.length === 2 || /^(weekly|每周|last|past|since|最近|\d)/.test(second ?? ''))
  )
    return incidentsCommand(words.slice(1).join(' '));
  if (first === '故障记录') return { verb: 'incidents' };
  if (verb === 'history' && /^(page )?[1-9]\d*$/.test(words.slice(1).join(' ')))
    return { verb, page: Number(words.at(-1)) };
  const forecast = forecastCommand(words.join(' '));
  if (forecast) return forecast;
  if (words.length === 0) return { verb: 'list' };
  if (words.length === 1 && !/\p{sc=Han}|^(why|hi|hey|hello)$/u.test(first)) return { verb: 'explain', target: first };
  if (words.length === 2 && kindNamed(first) && !CHINESE.test(second!) && !isOrdinary(second!))
    return { verb: 'explain', target: `${first}/${second}` };
  // A row of `kubectl get pods`, with or without its namespace column.
  const readyColumn = words.findIndex(
    (word, at) => /^\d+\/\d+$/.test(word) && words[at + 1] !== 'nodes' && !isOrdinary(words[at - 1] ?? ''),
  );
  if (readyColumn === 1 || readyColumn === 2) return { verb: 'explain', target: words.slice(0, readyColumn).join('/') };
  return { verb: 'sentence', text: typed.join(' ').replaceAll(' ,', ',') };
}

/** Reads what follows the slash command or the mention. */
export function parseCommand(text: string): ParsedCommand {
  if (text.length > LONGEST_COMMAND) return { verb: 'mistake', mistake: 'too-long', word: '' };
  const words = wordsOf(text);
  if (words[0] === 'kubectl' || words[0]?.startsWith('/')) words.shift();
  if (words.length > 1 && /^(get|describe|explain)$/.test(words[0]!)) words.shift();

  // Whoever asks in Chinese reads it.
  const options: Options = CHINESE.test(text) ? { language: 'zh-CN' } : {};
  const rest: string[] = [];
  let mistake: ParsedCommand | undefined;
  let replicas: string | undefined;
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    // Only `-n` may have its value joined on, as for kubectl.
    const [, flag, attached] =
      /^-+(namespace|ns|n|language|lang|cluster|context|replicas|cpu|memory|gpu)(?:=(.*))?$/.exec(word) ??
      /^-(n)(?!o-)(.+)$/.exec(word) ??
      [];
    if (flag) {
      const value = attached || words.shift();
      if (!value) mistake ??= { verb: 'mistake', mistake: 'missing-value', word };
      else if (flag === 'replicas' && /^\d{1,9}$/.test(value)) replicas = `replicas=${value}`;
      else if (flag === 'replicas') mistake ??= { verb: 'mistake', mistake: 'replicas', word };
      else if (/^(cpu|memory|gpu)$/.test(flag)) rest.push(`${flag}=${value}`);
      else if (flag.startsWith('c')) options.cluster = value;
      else if (flag.startsWith('n')) options.namespace = value;
      else if (languageNamed(value)) Object.assign(options, { language: languageNamed(value), isLanguageChosen: true });
      else mistake ??= { verb: 'mistake', mistake: 'unknown-language', word: value };
    } else if (/^-+(h|help)$/.test(word)) mistake = { verb: 'help' };
    else if (/^--(one-at-a-time|all-at-once)$/.test(word))
      rest.push(word.slice(2).replace('all-', '').replaceAll('-', ' '));
    else if (!/^-+([a-z]|$)/.test(word)) rest.push(word);
    else if (/^-+((o|output) (wide|yaml|json|name)|(timeout|grace-period) \d+[smh]?)$/.test(`${word} ${words[0]}`))
      words.shift();
    else if (!WITHOUT_EFFECT.test(word)) mistake ??= { verb: 'mistake', mistake: 'unknown-flag', word };
  }
  const command = mistake ?? verbOf(replicas ? [...rest, replicas] : rest);
  // A question mark may be all that makes a sentence a question.
  if (command.verb === 'sentence' && /[?？]\W*$/.test(text)) command.text += '?';
  return { ...options, ...command };
}
