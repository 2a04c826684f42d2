import { APP } from './directory.js';

export const BOT_MENTION = `<@${APP.userId}>`;

const TYPED_MENTION = new RegExp(`(?<![\\w.])@${APP.name}\\b`, 'gi');
const URL_OR_HOST =
  /\bhttps?:\/\/[^\s<>"'`|]*[^\s<>"'`|.,:;!?)]|(?<![\w.@/-])(?:[a-z\d-]{1,63}\.){1,8}(?:com|io|org|net|dev|sh|cn)\b(?:\/[\w./-]*\w)?/gi;

/** What Slack stores for what a person typed. It links bare host names too, which mangles keys like kubernetes.io/os. */
export function asStored(typed: string): string {
  return typed
    .split(BOT_MENTION)
    .map((part) => wrapLinks(part).replace(TYPED_MENTION, BOT_MENTION))
    .join(BOT_MENTION);
}

function wrapLinks(text: string): string {
  let stored = '';
  let position = 0;
  for (const { 0: match, index } of text.matchAll(URL_OR_HOST)) {
    const link = escapeEntities(match);
    stored += escapeEntities(text.slice(position, index));
    stored += /^https?:\/\//i.test(link) ? `<${link}>` : `<http://${link}|${link}>`;
    position = index + match.length;
  }
  return stored + escapeEntities(text.slice(position));
}

const escapeEntities = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
