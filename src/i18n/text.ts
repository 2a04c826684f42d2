/** Text stays in pieces until it reaches Slack or a terminal, which each escape it in their own way. */
export type Span =
  { words: string; url?: string } | { code: string } | { time: number; hasAge?: true } | { slackId: string };

export type Text = Span[];

export const formatUtc = (time: number): string => `${new Date(time).toISOString().slice(0, 16).replace('T', ' ')} UTC`;

export function plainText(text: Text): string {
  return text
    .map((span) => {
      if ('words' in span) return span.words;
      if ('code' in span) return span.code;
      return 'time' in span ? formatUtc(span.time) : span.slackId;
    })
    .join('');
}

export const joinText = (parts: readonly Text[], separator: string): Text =>
  parts.flatMap((part, at) => (at > 0 && separator ? [{ words: separator }, ...part] : part));

/** Cuts between characters, never inside one. */
export const clip = (text: string, length: number): string =>
  text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\uD800-\uDBFF]$/, '')}…`;

/** Control characters in the cluster's text must not reorder a message, move the cursor or retitle the window. */
export const printable = (text: string): string => text.replace(/[^\P{C}\n\t]/gu, '�');
