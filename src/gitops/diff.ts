import { formatPatch, OMIT_HEADERS, structuredPatch } from 'diff';
import type { FileEdit } from './build.js';

type Texts = Pick<FileEdit, 'path' | 'before' | 'after'>;

/** For `git apply`. */
export function gitPatchOf({ path, before, after }: Texts): string {
  const [from, to] = ['a', 'b'].map((side) =>
    /^[\w./@+=-]+$/.test(path) ? `${side}/${path}` : JSON.stringify(`${side}/${path}`),
  );
  return `diff --git ${from} ${to}\n--- ${from}\n+++ ${to}\n${formatPatch(structuredPatch('', '', before, after, '', '', { context: 3 }), OMIT_HEADERS)}`;
}

const indentOf = (line: string): number => line.search(/[^ -]/);

/** The changed lines under the keys that they belong to. The lines around them may hold secrets, and are left out. */
export function shortDiffOf({ before, after }: Texts): string {
  const lines = before.split(/\r?\n/);
  const shown = new Set<number>();
  const hunks = structuredPatch('', '', before, after, '', '', { context: 0 }).hunks.flatMap(
    ({ oldStart, lines: changed }) => {
      const keys: string[] = [];
      let indent = indentOf(changed[0]!.slice(1));
      for (let at = oldStart - 2; at >= 0 && indent > 0 && keys.length < 2; at--) {
        const line = lines[at] ?? '';
        if (indentOf(line) >= indent || !/^[ -]*[\w./-]+:\s*$/.test(line)) continue;
        indent = indentOf(line);
        if (shown.has(at)) break;
        shown.add(at);
        keys.unshift(` ${line}`);
      }
      return [...keys, ...changed.filter((line) => !line.startsWith('\\')).map((line) => line.replace(/\r$/, ''))];
    },
  );
  // A phone has no room for the indentation that all the lines share.
  const margin = Math.min(...hunks.map((line) => line.slice(1).search(/\S/)).filter((column) => column >= 0));
  return hunks.map((line) => `${line[0]} ${line.slice(1 + margin)}`).join('\n');
}
