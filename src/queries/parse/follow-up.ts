import type { Mentions } from '../mentions.js';
import type { Question, QuestionOf } from '../question.js';
import type { FollowUp } from '../questions/follow-up.js';
import { namesOf } from './reading.js';
import { meaningOf } from './sentence.js';
import { tokenize } from './tokenize.js';
import { is, NAME, type InCluster, type Token } from './tokens.js';

export interface AskedOfThread {
  asks: FollowUp;
  /** The node that the thread's pods are thought to fit on. */
  node?: string;
}

/** The first topic with a pattern that the sentence matches is what was asked. */
const TOPICS: [FollowUp, ...patterns: string[]][] = [
  ['alternatives', 'alternatives', 'not|dismiss fix'],
  ['risk', 'risk', 'need approves'],
  // A name splits the phrase in "roll api back".
  ['rollback', 'rollback', 'roll workload'],
  ['approvers', 'approvers free|approves'],
  ['pull-request', 'pull'],
  ['approvers', 'approvers', 'can unknown|harmless approves', 'unknown can approves'],
  ['changes', 'changes'],
  ['fix', 'fix'],
];

/**
 * What a sentence asks about the thread that it is in, whose workloads and nodes are `own`. It asks nothing of the
 * thread if it names something else, or is a whole question of another kind.
 */
export function followUpIn(
  text: string,
  known: InCluster<Mentions>[],
  own: readonly string[],
): AskedOfThread | undefined {
  const tokens = tokenize(text, known);
  const [asks = 'status'] = TOPICS.find(([, ...patterns]) => tokens.has(...patterns)) ?? [];
  const isOwn = ({ text: name, workloads = [] }: Token): boolean =>
    own.includes(name) || workloads.some(({ subject }) => own.includes(subject.name));

  // "Why not worker-1?" and "can't it run on worker-1?" ask what keeps the thread's pods off that node.
  const [node, ...more] = tokens.those(NAME).filter((name) => name.isNode || !isOwn(name));
  const isAboutPlacing =
    tokens.has('why not|notSo', 'place why trouble', 'on|about place') &&
    !tokens.has('drain|remove|action|capacity|all');
  if (node && (node.isNode || is(node, 'stranger')) && more.length === 0 && isAboutPlacing)
    return { asks: 'status', node: node.misspelt ?? node.text };

  if (tokens.those(NAME).some((name) => (is(name, 'stranger') ? tokens.has('trouble') : !isOwn(name))))
    return undefined;
  const meaning = meaningOf(text, known);
  if (meaning.verb === 'unnamed') return meaning.otherwise.verb === 'list' && tokens.has('else') ? undefined : { asks };
  const covered = asks === 'status' ? ['explain'] : ['explain', 'node', 'history'];
  const readings = meaning.verb === 'ask' ? meaning.readings : [meaning];
  return readings.every(({ verb }) => covered.includes(verb)) ? { asks } : undefined;
}

/** "Can I scale it to 5?" with the thread's workload named, if the sentence may be about a number of its replicas. */
export function withWorkload(text: string, known: InCluster<Mentions>[], name: string): string | undefined {
  const tokens = tokenize(text, known);
  if (tokens.has(NAME) || !tokens.has('scale|add|reduce|more|replica|double|triple|halve')) return undefined;
  if (!tokens.has('number|double|triple|halve', 'howMany more|can|fits', 'can scale|add|runs howMany'))
    return undefined;
  const named = text.replace(/\b(it|this)\b|它/, ` ${name} `);
  return named === text ? `${name} ${text}` : named;
}

export type Repeatable = QuestionOf<'scale' | 'drain'>;

export const isRepeatable = (question: Question): question is Repeatable =>
  question.verb === 'scale' || question.verb === 'drain';

/** "What about 20?" under a forecast puts it again with that number, and "how about gen-2?" with that node. */
export function askedAgain(text: string, known: InCluster<Mentions>[], asked: Repeatable): Repeatable | undefined {
  const tokens = tokenize(text, known);
  tokens.take('about|asks|suppose|correction|feasible|fits|can|total|then');
  if (asked.verb === 'drain') {
    // "And gen-2?" may mean both nodes.
    if (is(tokens.all[0], 'and')) return undefined;
    tokens.take('and|node|pool|the');
    const isPlaces = tokens.all.length > 0 && tokens.all.every((one) => is(one, 'place') && !one.misspelt);
    return isPlaces ? { ...asked, names: namesOf(tokens.all) } : undefined;
  }
  tokens.take('and|replica|to|the');
  const [{ value: replicas } = {}, other] = tokens.all;
  const isCount = is(tokens.all[0], 'number') && !other && Number.isInteger(replicas);
  return isCount ? { ...asked, replicas: replicas! } : undefined;
}
