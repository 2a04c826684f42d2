import { plainText, type Text } from './text.js';

const WORD_JOINER = '\u2060';

/**
 * One line in which a forge finds no mention, reference or address. It looks for them after it has read Markdown's
 * escapes, and for words that close an issue even in code, so an invisible character breaks them up.
 */
export const inert = (text: string): string =>
  text
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .replace(
      /[@#!](?=[\w"])|:(?=\/\/)|\bwww(?=\.)|\bGH(?=-\d)|\/(?=(issues|pulls?|merge_requests)\/)/gi,
      `$&${WORD_JOINER}`,
    );

const escaped = (words: string): string => inert(words).replace(/[\\`*_[\]<>&~|$]/g, '\\$&');

const inertCode = (code: string): string => `\`${inert(code).replaceAll('`', 'ˋ')}\``;

/** Writes one paragraph. Its first character cannot begin a heading, a list or one of GitLab's commands. */
export const markdown = (text: Text, codeSpan = inertCode): string =>
  text
    .map((span) => ('code' in span ? codeSpan(span.code) : escaped(plainText([span]))))
    .join('')
    .trim()
    .replace(/^[/#+=-]/, '\\$&');
