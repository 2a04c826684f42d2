import { sortBy } from '../common/collections.js';
import { maskSecrets } from '../common/mask.js';
import { isFromKarpenter } from '../diagnosis/unscheduled/cross-check.js';
import { readClauses, readStatements, type Statement } from '../kube-messages/statements.js';
import type { Speaker } from '../kube-messages/wordings.js';
import { NODE_CLAIMED, openingsIn, type Opening } from './openings.js';
import type { PastedPod } from './pasted-pod.js';

export const LONGEST_MESSAGE = 2000;

/** One message of a component's, whole. It is stored in Redis. */
export interface PastedMessage {
  speaker: Speaker;
  /** Absent for a log line, and for a message that was pasted without its row. */
  reason?: string;
  /** The event's From column. */
  source?: string;
  isWarning?: boolean;
  ageMs?: number;
  text: string;
}

interface Located {
  message: PastedMessage;
  start: number;
  end: number;
}

/** Where line breaks were lost: other output, a shell's prompt, or the asker's own Chinese. */
const OTHER_TEXT =
  /(?:^|\s)Events:|\s(?:apiVersion:|Name:\s?[a-z]|Environment:|(?:env|stringData|data):|NAME\s|LAST\sSEEN|(?:\S{1,80}[$#]|\$)\s|kubectl\s(?:-n|get|describe|logs))|[\p{Script=Han}，。？]/u;
/** The kubelet passes on what `mount` printed, line by line. */
const MOUNT_OUTPUT = /^(?:\n(?:Mounting (?:command|arguments):|Output:|mount[.:]|Created symlink|dmesg)[^\n]*)+/;
/** A log has lines on everything, and only these are about a pod that waits. */
const ABOUT_WAITING =
  /can't be scheduled|(?:unable to|error|failed to) (?:schedul|sync)|scale-up|Volume\.\w+ failed|sandbox.{0,40} failed|PullImage|Unable to (?:attach|mount)|is forbidden|calling webhook|network not ready|update cni config/i;
/** A line that ends like this was broken in the middle of a sentence. */
const UNFINISHED = /(?:[:=,]|\s(?:to|for|of|from|and|or|the|no|not|dial|tcp|pod|image|volume|failed|such|connection))$/;
/** A line that begins in the middle of a chain of errors. */
const MID_CHAIN = /^(?:desc ?=|: |["(/a-z\d][^\n:]{0,300}[ "][^\n:]{0,300}: \S|"[^"\n]{1,300}": )/;
/** Settings may hold secrets, commands are the asker's, and a row is about another pod. */
const NEVER_CONTINUES = /^(?:[\w.-]{1,99} ?[:=] ?\S*$|[$#%] |kubectl |sudo |\S{1,253} \d{1,3}\/\d{1,3}(?: |$))/;
/** YAML folds a long message, and only the closing quote shows where it ends. */
const QUOTED_REST = /^(?:[^']|'')+'(?= ?(?:\n|$))/;

function continues(line: string, next: string): boolean {
  return !NEVER_CONTINUES.test(next) && (MID_CHAIN.test(next) || (UNFINISHED.test(line) && /^[^A-Z]/.test(next)));
}

/** A message ends with its line, unless a wording or a chain of errors that began in it goes on below. */
function endOf(text: string, from: number, statements: readonly Statement[], limit: number): number {
  const lineEnd = (at: number): number => at + `${text.slice(at, limit)}\n`.indexOf('\n');
  const quoted = text.startsWith(": '", from - 3) && QUOTED_REST.exec(text.slice(from, limit))?.[0];
  if (quoted && !quoted.split('\n').some((line) => NEVER_CONTINUES.test(line))) return from + quoted.length - 1;
  let end = lineEnd(from);
  for (const statement of statements)
    if (statement.at < end && statement.end > end) end = lineEnd(Math.min(statement.end, limit));
  end += MOUNT_OUTPUT.exec(text.slice(end, limit))?.[0].length ?? 0;
  while (end < limit) {
    const nextEnd = lineEnd(end + 1);
    const beginsAnother = statements.some(({ at, speaker }) => at > end && at < nextEnd && speaker !== 'kubelet');
    if (beginsAnother || !continues(text.slice(from, end).trimEnd(), text.slice(end + 1, nextEnd))) break;
    end = nextEnd;
  }
  const other = text.slice(from, end).search(OTHER_TEXT);
  return other < 0 ? end : from + other;
}

/** Undoes the escapes of JSON and YAML. */
export const unescaped = (written: string): string =>
  written
    .replace(/\\+(n?)/g, (_escape, lineBreak: string) => lineBreak && ' ')
    .replaceAll("''", "'")
    .replace(/\s+/g, ' ')
    .trim();

function located(text: string, opening: Opening, statements: readonly Statement[], limit: number): Located {
  const { start, messageAt, speaker = 'kubelet', reason, source, isWarning, ageMs } = opening;
  const end = opening.end ?? endOf(text, messageAt, statements, Math.min(limit, messageAt + LONGEST_MESSAGE));
  const words = unescaped(text.slice(messageAt, end));
  const from = isFromKarpenter({ source: '', message: words }) ? 'autoscaler' : speaker;
  return { start, end, message: { speaker: from, reason, source, isWarning, ageMs, text: maskSecrets(words) } };
}

/** The messages in the output about one object, in their order there. */
export function messagesIn(text: string): Located[] {
  const statements = readStatements(text);
  const openings = sortBy(openingsIn(text), ({ start }) => [start]);
  const found: Located[] = [];
  let next = 0;
  const take = (opening: Opening, limit: number): void => {
    const covered = found.at(-1)?.end ?? 0;
    if (opening.messageAt < covered) return;
    while ((statements[next]?.at ?? Infinity) < opening.messageAt) next++;
    found.push(located(text, opening, statements.slice(next, next + 20), limit));
  };
  let bare = 0;
  /** A known wording outside any row is a message that was pasted by itself. */
  const takeBareBefore = (limit: number): void => {
    for (; (statements[bare]?.at ?? Infinity) < limit; bare++) {
      const { at: start, speaker } = statements[bare]!;
      take({ start, messageAt: start, speaker, isWarning: true }, limit);
    }
  };
  for (const [at, opening] of openings.entries()) {
    takeBareBefore(opening.start);
    take(opening, openings[at + 1]?.start ?? text.length);
  }
  takeBareBefore(text.length);
  return found.filter(
    ({ message: { text: words, reason, isWarning } }) => words && (reason || isWarning || ABOUT_WAITING.test(words)),
  );
}

/** Each attempt has an id of its own, and a copy may end in the middle of one. */
const gistOf = ({ text }: PastedMessage): string => text.replace(/\b[\da-f]{12,}\b|(?<=")[\da-f]+$|\.{3}$|…$/g, '');

/** A warning that was cut off gives way to a whole copy of it. */
export const completed = (messages: readonly PastedMessage[]): PastedMessage[] =>
  messages.map((message) => {
    const gist = gistOf(message);
    const isWhole = (other: PastedMessage): boolean =>
      other.reason === message.reason && other.text.length > message.text.length && gistOf(other).startsWith(gist);
    return { ...message, text: ((message.isWarning && gist.includes(' ') && messages.find(isWhole)) || message).text };
  });

/** These warnings come from pods that have started. */
export const isOfRunningPod = ({ reason, text }: PastedMessage): boolean =>
  reason === 'Evicted' || /^(Liveness|Readiness) probe|back-off (\w+ )?restarting/i.test(text);

export const isFailure = (message: PastedMessage): boolean =>
  !isOfRunningPod(message) &&
  (message.isWarning !== false || readClauses(message.text).length > 0 || message.speaker === 'autoscaler');

/** Latest first. Scheduling's events stay on a pod that has since got a node, and each attempt's on the next. */
export function currentMessages(pod: PastedPod): PastedMessage[] {
  const { node, name, messages } = pod;
  const isPlaced = ({ speaker }: PastedMessage): boolean => speaker === 'kubelet';
  // Without a name, the messages may be about several pods, so only the latest can show that this one has a node.
  const hasNode =
    node ||
    (node !== null && messages.slice(0, name ? undefined : 1).some((one) => isPlaced(one) && (name ?? one.reason)));
  if (hasNode) return messages.filter(isPlaced);
  const isAttempt = ({ speaker, reason = '' }: PastedMessage): boolean =>
    speaker === 'scheduler' && /chedul/.test(reason);
  const lastAttempt = messages.find((message) => isAttempt(message) && isFailure(message));
  // Karpenter claims nodes for other pods all the time, so a failure of its own says more.
  const hasFailed = messages.some(({ speaker, reason }) => speaker === 'autoscaler' && reason !== NODE_CLAIMED);
  return messages.filter((message) =>
    isAttempt(message) ? message === lastAttempt : !(hasFailed && message.reason === NODE_CLAIMED),
  );
}

export const statesAReason = (pod: PastedPod): boolean => currentMessages(pod).some(isFailure);
