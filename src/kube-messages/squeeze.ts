import { matchesIn } from '../common/patterns.js';

/**
 * Text without what pasting disturbs: white space, apostrophes, backticks and escapes.
 * A wording is then found however it was wrapped, even in the middle of a word.
 */
export class Squeezed {
  readonly text: string;
  private readonly offsets: number[] = [];

  constructor(readonly original: string) {
    const pieces: string[] = [];
    for (const { 0: piece, index } of matchesIn(original, /[^\s'‘’`\\]+/g)) {
      pieces.push(piece);
      for (let at = 0; at < piece.length; at++) this.offsets.push(index + at);
    }
    this.offsets.push(original.length);
    this.text = pieces.join('').replace(/[“”]/g, '"');
  }

  originalIndex(at: number): number {
    return this.offsets[Math.min(at, this.text.length)]!;
  }

  /** What was dropped just before this position. */
  gapBefore(at: number): string {
    return this.original.slice(at === 0 ? 0 : this.originalIndex(at - 1) + 1, this.originalIndex(at));
  }

  /** A stretch as it was written, on one line. */
  quote(start: number, end: number): string {
    if (end <= start) return '';
    return this.original.slice(this.originalIndex(start), this.originalIndex(end - 1) + 1).replace(/\s+/g, ' ');
  }
}

/** Turns a pattern, written as people read it, into one for squeezed text. */
export const squeezed = (pattern: RegExp, flags = ''): RegExp =>
  new RegExp(pattern.source.replace(/[ ']/g, ''), `i${flags}`);
