import { unique } from '../../common/collections.js';
import type { Mentions, MentionedWorkload } from '../mentions.js';
import type { FollowUp } from '../questions/follow-up.js';
import { kindNamed } from '../target.js';
import {
  asksAboutCapacity,
  asksAboutDrain,
  asksAboutGpus,
  asksHowManyFit,
  asksWhetherItFits,
  isAboutNow,
  orderIn,
  replicasIn,
  type ForecastQuestion,
} from './forecast-question.js';
import { placesMeant } from './places.js';
import { sizeIn, type SizeReading } from './pod-size.js';

/** Words that are never looked up, unless nothing else in the question is a name. */
const FILLER = new Set(
  (
    'why whys what whats which is are was were does do did has have isnt arent doesnt wont cant not no still so ' +
    'the my our this that a an any anything it there with to on of about wrong going up please pls can could you ' +
    'me tell check look at see help hi hey pending stuck waiting schedule scheduled scheduling start starting ' +
    'running get getting being state in namespace ns k8s kubernetes kube cluster'
  ).split(' '),
);

/** No question needs more words, and the limit bounds the work of looking them up. */
const MOST_WORDS = 60;

const NAMESPACE_FORMS = [
  /([a-z\d][a-z\d-]*) ?命名空间/,
  /命名空间 ?([a-z\d][a-z\d-]*)/,
  /\b(?:namespace|ns) (?!is\b|has\b)([a-z\d][a-z\d-]*)$/,
  /\bin (?:the )?(?:namespace |ns )?(?!pending\b|the\b|containercreating\b|init\b)([a-z\d][a-z\d-]*)/,
];

const wordsIn = (text: string): string[] => (text.match(/[a-z\d](?:[\w./-]*[a-z\d])?/g) ?? []).slice(0, MOST_WORDS);

const namesIn = (text: string): string[] => wordsIn(text).filter((word) => !FILLER.has(word));

type Guess = { namespace?: string } & ({ verb: 'list' } | { verb: 'explain'; target: string });

/** What a question such as "why is api pending in shop?" means if it holds one name. Only the cluster can tell for sure. */
function guessFrom(text: string): Guess | undefined {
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

/** Where several clusters were asked, this says which one knows the name. */
interface InCluster {
  cluster?: string;
}

export type Meaning =
  | Guess
  | ForecastQuestion
  | SizeReading
  | { verb: 'choose'; workloads: (MentionedWorkload & InCluster)[] }
  | { verb: 'node'; node: NonNullable<Mentions['node']> & InCluster }
  /** The sentence names nothing, so inside a thread it is about that thread. `otherwise` is its meaning elsewhere. */
  | { verb: 'unnamed'; otherwise: { verb: 'list' | 'help' } };

/** A sentence, and what the clusters know by its words. */
interface Sentence {
  text: string;
  guess?: Guess;
  /** Only the workloads that are most likely meant. */
  workloads: (MentionedWorkload & InCluster)[];
  namespaces: string[];
  places: string[];
  node?: NonNullable<Mentions['node']> & InCluster;
}

/** Each preference in turn narrows the workloads, unless that would leave none. */
function likeliest<T extends MentionedWorkload>(all: T[], namespaces: string[], guess: Guess | undefined): T[] {
  const hasUncommonName = ({ word = '' }: T): boolean => !FILLER.has(word);
  const isInNamedNamespace = ({ subject: { namespace, name } }: T): boolean =>
    namespaces.includes(namespace) && name !== namespace;
  const isNotTheNamespace = ({ subject }: T): boolean => subject.name !== guess?.namespace;
  const isStuck = (workload: T): boolean => workload.isStuck;
  // A healthy workload that is called by a common word, such as `check`, is never the one that was meant.
  const candidates = all.filter((workload) => isStuck(workload) || hasUncommonName(workload));
  return [hasUncommonName, isInNamedNamespace, isNotTheNamespace, isStuck].reduce(
    (left, isPreferred) => (left.some(isPreferred) ? left.filter(isPreferred) : left),
    candidates,
  );
}

/** The namespace that the sentence gives, or else the only one that has the workload. */
function namespaceOfWorkload({ workloads, namespaces, guess }: Sentence): string | undefined {
  const homes = unique(workloads.map(({ subject }) => subject.namespace));
  return namespaces.find((name) => name === guess?.namespace) ?? (homes.length === 1 ? homes[0] : undefined);
}

function placesOf({ text, places, workloads, namespaces }: Sentence, within = text): string[] {
  const others = [...namespaces, ...workloads.flatMap(({ word }) => word ?? [])];
  return placesMeant(within, places, others, (word) => FILLER.has(word) || Boolean(kindNamed(word)));
}

/** A stuck workload is also found by the beginning of its name, which may be just what a pool or a resource is called. */
const namesWorkload = ({ text, workloads, places }: Sentence): boolean =>
  workloads.some(
    ({ word }) =>
      !word ||
      (!places.includes(word) && lookedUp(text).some((one) => one.startsWith(word))) ||
      !places.some((place) => word.startsWith(place)),
  );

/** In a question about GPUs, that word is a pool's name only where the sentence calls it a pool. */
const withoutGpus = (text: string): string =>
  text.replace(/(?<!pool )\b(gpu|cpu|memory)s?\b(?![./-]\w| ?((node ?)?pool|节点池|池))/g, ' ');

/** The first rule that gives a meaning wins. Each has an example above it. */
const RULES: Record<string, (sentence: Sentence) => Meaning | undefined> = {
  // "Can we lose zone a?" or "Can I drain worker-1 and worker-9?" The answer to that lists the nodes that do exist.
  drain(sentence) {
    const { text, workloads, places } = sentence;
    if (!asksAboutDrain(text)) return undefined;
    const mayBeUnknown = workloads.length === 0 && /\bdrain\b|腾空/.test(text);
    const meant = placesOf(sentence);
    const names = meant.length > 0 ? meant : namesIn(text).filter((word) => /[a-z]-?\d|-[a-z]/.test(word));
    const isDrain = names.length > 0 && (mayBeUnknown || meant.some((name) => places.includes(name)));
    return isDrain ? { verb: 'drain', names, order: orderIn(text) } : undefined;
  },

  // "Would a pod of 4 CPUs and 8Gi fit?"
  podOfSize(sentence) {
    const size = sizeIn(sentence.text);
    if (!size || namesWorkload(sentence)) return undefined;
    const isSizeAlone = /^(and|an?|pod|of|with|[\s,+的])*$/.test(size.rest);
    if (!isSizeAlone && !asksWhetherItFits(sentence.text)) return undefined;
    return { ...size.reading, names: placesOf(sentence, withoutGpus(size.rest).trim()) };
  },

  // "How many more replicas of web fit?" A name that nothing has gets an error that says so.
  headroom(sentence) {
    const { text, workloads } = sentence;
    const names = unique(workloads.map(({ subject }) => subject.name));
    const [, ofUnknown] =
      /\breplicas (?:of|for) (?:the |my |our )?([\w./-]+)/.exec(text) ??
      /^([a-z][\w./-]+) ?(?:最多|还).*副本/.exec(text) ??
      [];
    const target = names.length === 1 && namesWorkload(sentence) ? names[0] : names.length === 0 && ofUnknown;
    if (!target || !asksHowManyFit(text) || replicasIn(text) || sizeIn(text)) return undefined;
    return { verb: 'headroom', target, namespace: namespaceOfWorkload(sentence) };
  },

  // "How full is the batch pool?" or "How many GPUs are free?"
  capacity(sentence) {
    const { text, node } = sentence;
    const isAboutGpus = asksAboutGpus(text);
    if (namesWorkload(sentence) || !(isAboutGpus || asksAboutCapacity(text)) || (node && isAboutNow(text)))
      return undefined;
    return { verb: 'capacity', names: placesOf(sentence, withoutGpus(text)), isAboutGpus };
  },

  // "api trainer"
  severalWorkloads: ({ workloads }) =>
    unique(workloads.map(({ subject }) => subject.name)).length > 1 ? { verb: 'choose', workloads } : undefined,

  // "Will 12 replicas of api fit?"
  scaling(sentence) {
    const [workload] = sentence.workloads;
    const count = replicasIn(sentence.text);
    if (!workload || !count) return undefined;
    return { verb: 'scale', target: workload.subject.name, namespace: namespaceOfWorkload(sentence), ...count };
  },

  // "Why is the api deployment stuck?" If the sentence gives a kind, the target keeps it.
  oneWorkload(sentence) {
    const { guess, workloads } = sentence;
    if (!workloads[0]) return undefined;
    const { word, subject } = workloads[0];
    const withKind = guess?.verb === 'explain' && guess.target.endsWith(`/${word}`) ? guess.target : undefined;
    return { verb: 'explain', target: withKind ?? word ?? subject.name, namespace: namespaceOfWorkload(sentence) };
  },

  // "What is wrong with worker-1?"
  node: ({ node }) => node && { verb: 'node', node },

  // "Why is chekout pending?" An ordinary word counts as a name only if the question is built around it.
  unknownName({ text, guess, namespaces, places }) {
    if (guess?.verb !== 'explain' || [...namespaces, ...places].includes(guess.target)) return undefined;
    const looksLikeName = /[\d-]/.test(guess.target);
    const isAskedAbout = /^(why|whys|check)\b|为什么/.test(text) && !guess.target.endsWith('ing');
    return looksLikeName || isAskedAbout ? guess : undefined;
  },

  // "What is stuck in shop?"
  knownNamespace: ({ namespaces: [namespace] }) => (namespace ? { verb: 'list', namespace } : undefined),

  // "What is stuck in namespace shpo?"
  unknownNamespace: ({ text, guess }) =>
    guess?.verb === 'list' && guess.namespace && /namespace|\bns\b|命名空间/.test(text) ? guess : undefined,

  // "What can you do?"
  help: ({ text }) =>
    ASKS_FOR_HELP.test(text) && !ASKS_WHAT_WAITS.test(text)
      ? { verb: 'unnamed', otherwise: { verb: 'help' } }
      : undefined,
};

/** What a sentence means, given what each cluster knows by its words. */
export function meaningOf(text: string, mentions: readonly (Mentions & InCluster)[]): Meaning {
  const guess = guessFrom(text);
  const namespaces = mentions.flatMap((one) => one.namespaces).filter((word) => !FILLER.has(word));
  const workloads = mentions.flatMap(({ workloads: some, cluster }) => some.map((one) => ({ ...one, cluster })));
  const sentence: Sentence = {
    text,
    guess,
    workloads: likeliest(workloads, namespaces, guess),
    namespaces,
    places: mentions.flatMap((one) => one.places),
    node: mentions.flatMap(({ node, cluster }) => (node ? { ...node, cluster } : []))[0],
  };
  for (const rule of Object.values(RULES)) {
    const meaning = rule(sentence);
    if (meaning) return meaning;
  }
  return { verb: 'unnamed', otherwise: { verb: 'list' } };
}
