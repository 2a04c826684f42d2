import { diffArrays } from 'diff';

/** Puts `lines` in the place of `count` lines of a text, from the index `at`. Each line has its ending. */
export interface LineEdit {
  at: number;
  count: number;
  lines: string[];
}

const linesOf = (text: string): string[] => text.split(/(?<=\n)/);
const haveSameKey = (one: string, other: string): boolean => one.split(/[:=]/)[0] === other.split(/[:=]/)[0];
/** A list may stand level with its key. */
const depthOf = (line: string): number => line.search(/\S|$/) + (/^\s*- /.test(line) ? 0.5 : 0);

/** Each block is a line of YAML with the lines that are nested under it. */
function blocksOf(lines: readonly string[]): string[][] {
  const blocks: string[][] = [];
  for (const line of lines)
    if (blocks.length > 0 && depthOf(line) > depthOf(blocks.at(-1)![0]!)) blocks.at(-1)!.push(line);
    else blocks.push([line]);
  return blocks;
}

/** The edits that turn a text into an earlier one. Neighbouring lines may be of two workloads, so each edit is of one key. */
export function editsBack(text: string, earlier: string): LineEdit[] {
  // A checkout may have other line endings than its commits.
  const wanted = linesOf(earlier.replace(/\r?\n/g, text.includes('\r\n') ? '\r\n' : '\n'));
  const [own, edits]: [string[], LineEdit[]] = [linesOf(text), []];
  let [at, wantedAt] = [0, 0];
  const hunks = diffArrays(own, wanted);
  for (const [index, hunk] of hunks.entries()) {
    const next = hunks[index + 1];
    if (hunk.added && hunks[index - 1]?.removed) continue;
    const parts =
      hunk.removed && next?.added ? diffArrays(hunk.value, next.value, { comparator: haveSameKey }) : [hunk];
    for (const { added, removed, value } of parts)
      for (const block of added || removed ? blocksOf(value) : value.map((line) => [line])) {
        const count = added ? 0 : block.length;
        const lines = removed ? [] : wanted.slice(wantedAt, (wantedAt += block.length));
        if (added || removed || lines[0] !== own[at]) edits.push({ at, count, lines });
        at += count;
      }
  }
  return edits;
}

export function withLineEdits(text: string, edits: readonly LineEdit[]): string {
  const own = linesOf(text);
  for (const { at, count, lines } of edits.toReversed()) own.splice(at, count, lines.join(''));
  return own.join('');
}

/** Drops halves, then quarters and so on, of the edits that are not needed. All of them together must work. */
export async function fewest<T>(edits: readonly T[], works: (some: T[]) => Promise<boolean>): Promise<readonly T[]> {
  let kept = edits;
  const parts = [edits];
  for (const part of parts) {
    const rest = kept.filter((edit) => !part.includes(edit));
    if (rest.length > 0 && (await works(rest))) kept = rest;
    else if (part.length > 1) parts.push(part.slice(0, part.length >> 1), part.slice(part.length >> 1));
  }
  return kept;
}
