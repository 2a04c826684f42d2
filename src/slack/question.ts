import { unique } from '../common/collections.js';
import { kindNamed } from '../queries/target.js';
import type { Mentions, MentionedWorkload } from '../queries/mentions.js';
import { asksAboutCapacity, asksAboutDrain, orderIn, replicasIn, type ForecastQuestion } from './forecast-question.js';

/** Words that are never looked up, unless nothing else in the question is a name. */
const FILLER = new Set(
  (
    'why whys what whats which is are was were does do did has have isnt arent doesnt wont cant not no still so ' +
    'the my our this that a an any anything it there with to on of about wrong going up please pls can could you ' +
    'me tell check look at see help hi hey pending stuck waiting schedule scheduled scheduling start starting ' +
    'running get getting being state in namespace ns k8s kubernetes kube cluster'
  ).split(' '),
);

/** Enough for any question, and a bound on what is looked up. */
const MOST_WORDS = 60;

const NAMESPACE_FORMS = [
  /([a-z\d][a-z\d-]*) ?命名空间/,
  /命名空间 ?([a-z\d][a-z\d-]*)/,
  /\b(?:namespace|ns) (?!is\b|has\b)([a-z\d][a-z\d-]*)$/,
  /\bin (?:the )?(?:namespace |ns )?(?!pending\b|the\b|containercreating\b|init\b)([a-z\d][a-z\d-]*)/,
];

export const wordsIn = (text: string): string[] =>
  (text.match(/[a-z\d](?:[\w./-]*[a-z\d])?/g) ?? []).slice(0, MOST_WORDS);

export const namesIn = (text: string): string[] => wordsIn(text).filter((word) => !FILLER.has(word));

export type Guess = { namespace?: string } & ({ verb: 'list' } | { verb: 'explain'; target: string });

/** What a question such as "why is api pending in shop?" means if it holds one name. Only the cluster can tell for sure. */
function readQuestion(words: readonly string[]): Guess | undefined {
  const text = words.join(' ');
  const [place = '', namespace] = NAMESPACE_FORMS.map((form) => form.exec(text)).find(Boolean) ?? [];
  const names = namesIn(text.replace(place, ' '));
  const [kind] = names.filter((word) => kindNamed(word));
  const [target, ...others] = names.filter((word) => word !== kind);
  if (others.length > 0) return undefined;
  const where = namespace && { namespace };
  // People say "the api pod" of a Deployment's pods too.
  return target
    ? { verb: 'explain', target: kind && kindNamed(kind) !== 'Pod' ? `${kind}/${target}` : target, ...where }
    : { verb: 'list', ...where };
}

/** The words to look up. `shop/api` is two, and so is `apis`, which may have lost an apostrophe. */
export const lookedUp = (text: string): string[] =>
  wordsIn(text)
    .flatMap((word) => word.split('/'))
    .flatMap((word) => unique([word, word.replace(/s$/, '')]));

export type FollowUp = 'status' | 'fix' | 'changes';

/** What a sentence with no name asks about the thread that it is in. */
export function followUpIn(text: string): FollowUp {
  if (/\bchang|\bdifferent|\bhappened|\bwho did|\btouch|\brecent|[变改][了动过化更]|什么变|动过|发生了什么/.test(text))
    return 'changes';
  const asksHow =
    /\b(fix|solve|resolve|unblock|remedy|solution|workaround|sort it|command|next steps?|(i|we|to)( \w+)? do)\b|怎么(办|修|解|处理|弄|搞)|如何|咋[办整弄修]|办法|方案|该做/;
  return asksHow.test(text) ? 'fix' : 'status';
}

const ASKS_FOR_HELP =
  /^(hi|hey|hello|yo|hiya|thanks|good (morning|evening))\b|(what|how) (can|do|does) (you|this|i use)|(who|what) are you|\b(commands|usage|examples?)\b|你好|您好|嗨|哈喽|在吗|你是|你[能会可]|怎么用|帮助|功能/;
const ASKS_WHAT_WAITS =
  /\b(pending|stuck|pods?|broken|wrong|list|schedul\w*|unschedul\w*|waiting|running|everything)\b|卡|调度|起不来|异常|问题/;

export type Meaning<Found> =
  | Guess
  | ForecastQuestion
  | { verb: 'help' }
  | { verb: 'choose'; workloads: (MentionedWorkload & Found)[] }
  | { verb: 'node'; node: NonNullable<Mentions['node']> & Found }
  /** Nothing was named, so inside a thread it is about that thread. `otherwise` is for elsewhere. */
  | { verb: 'unnamed'; otherwise: Guess | { verb: 'help' } };

/** What a sentence means, given what each cluster knows by its words. */
export function meaningOf<Found extends object>(
  text: string,
  mentions: readonly (Mentions & { found: Found })[],
): Meaning<Found> {
  const guess = readQuestion([text]);
  const all = mentions.flatMap(({ workloads, found }) => workloads.map((one) => ({ ...one, ...found })));
  const namespaces = mentions.flatMap((one) => one.namespaces).filter((word) => !FILLER.has(word));
  const narrowed = <T>(items: T[], test: (item: T) => boolean): T[] => (items.some(test) ? items.filter(test) : items);
  const meant = [
    ({ word = '' }: MentionedWorkload) => !FILLER.has(word),
    ({ subject }: MentionedWorkload) => namespaces.includes(subject.namespace) && subject.name !== subject.namespace,
    ({ subject }: MentionedWorkload) => subject.name !== guess?.namespace,
    ({ isStuck }: MentionedWorkload) => isStuck,
    // A healthy workload that is called by a common word, such as `check`, was not meant.
  ].reduce(
    narrowed,
    all.filter(({ word = '', isStuck }) => isStuck || !FILLER.has(word)),
  );
  const [first] = meant;
  const places = mentions.flatMap((one) => one.places);
  // A zone may be called `a`.
  const place = places.find((word) => !FILLER.has(word)) ?? places.find((word) => text.includes(`zone ${word}`));
  const unknownPlace =
    first || !/\bdrain\b|腾空/.test(text) ? undefined : namesIn(text).find((word) => /[a-z]-?\d|-[a-z]/.test(word));
  if ((place ?? unknownPlace) && asksAboutDrain(text))
    return { verb: 'drain', target: (place ?? unknownPlace)!, order: orderIn(text) };
  if (first && meant.some(({ subject }) => subject.name !== first.subject.name))
    return { verb: 'choose', workloads: meant };
  if (first) {
    const isOnePlace = meant.every(({ subject }) => subject.namespace === first.subject.namespace);
    const asked = namespaces.find((name) => name === guess?.namespace);
    const target =
      guess?.verb === 'explain' && guess.target.endsWith(`/${first.word}`)
        ? guess.target
        : (first.word ?? first.subject.name);
    const namespace = asked ?? (isOnePlace ? first.subject.namespace : undefined);
    const count = replicasIn(text);
    return count
      ? { verb: 'check', target: first.subject.name, namespace, ...count }
      : { verb: 'explain', target, namespace };
  }
  const [node] = mentions.flatMap((one) => (one.node ? { ...one.node, ...one.found } : []));
  if (node) return { verb: 'node', node };
  if (asksAboutCapacity(text)) return { verb: 'capacity' };
  // An ordinary word is no unknown name, unless the question is built around it.
  const isName =
    guess?.verb === 'explain' &&
    ![...namespaces, ...places].includes(guess.target) &&
    (/[\d-]/.test(guess.target) || (/^(why|whys|check)\b|为什么/.test(text) && !guess.target.endsWith('ing')));
  if (isName) return guess;
  if (namespaces[0] ?? (guess?.verb === 'list' && /namespace|\bns\b|命名空间/.test(text) && guess.namespace))
    return { verb: 'list', namespace: namespaces[0] ?? guess!.namespace };
  const wantsHelp = ASKS_FOR_HELP.test(text) && !ASKS_WHAT_WAITS.test(text);
  return { verb: 'unnamed', otherwise: { verb: wantsHelp ? 'help' : 'list' } };
}
