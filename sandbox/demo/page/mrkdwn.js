import { formatDate } from './dates.js';
import { h } from './dom.js';
import { nameOf } from './session.js';

const TAGS = { '*': 'strong', _: 'em', '~': 's' };
const ANGLE_TOKEN = /<([^<>\n]+)>/g;
// Slack is reported to ignore a marker that touches a CJK character or full-width punctuation, so this does too.
const EDGE = String.raw`[^\s!-/:-@[-\x60{-~]`;
const INLINE = new RegExp(
  [
    ANGLE_TOKEN.source,
    String.raw`(?<!${EDGE})\x60([^\x60\n]+)\x60(?!${EDGE})`,
    String.raw`(?<!${EDGE})([*_~])(?=\S)((?:\x60[^\x60\n]+\x60|<[^<>\n]+>|[^\n\x60<]){1,}?)\3(?!${EDGE})`,
  ].join('|'),
  'g',
);

export const decode = (text) => text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');

/** Slack's markup as a list of DOM nodes. */
export function mrkdwn(text) {
  return text
    .split(/\n?```\n?([^]+?)\n?```\n?/)
    .map((part, index) => (index % 2 ? h('pre', {}, tokensOnly(part)) : quotesAndLines(part)));
}

export function textObject({ type, text }) {
  return type === 'mrkdwn' ? mrkdwn(text) : decode(text);
}

function quotesAndLines(text) {
  return text.split(/((?:^(?:>|&gt;).*\n?)+)/m).map((part, index) => {
    if (index % 2 === 0) return inline(part);
    return h('blockquote', {}, inline(part.replace(/^(?:>|&gt;) ?/gm, '').trimEnd()));
  });
}

function inline(text) {
  return replaceWithNodes(text, INLINE, ([, token, code, marker, marked]) => {
    if (token) return angleToken(token);
    return code ? h('code', {}, tokensOnly(code)) : h(TAGS[marker], {}, inline(marked));
  });
}

/** Code switches styles off, but not links and mentions. */
const tokensOnly = (text) => replaceWithNodes(text, ANGLE_TOKEN, ([, token]) => angleToken(token));

function replaceWithNodes(text, pattern, toNode) {
  const nodes = [];
  let position = 0;
  for (const match of text.matchAll(pattern)) {
    nodes.push(decode(text.slice(position, match.index)), toNode(match));
    position = match.index + match[0].length;
  }
  return [...nodes, decode(text.slice(position))];
}

function angleToken(token) {
  const [target, label] = token.split(/\|(.*)/).map(decode);
  const [kind, argument, template] = target.split('^');
  const mention = (text) => h('span', { class: 'mention' }, text);
  if (/^[@#][A-Z\d]+$/.test(target)) return mention(target[0] + nameOf(target.slice(1)));
  if (['!here', '!channel', '!everyone'].includes(target)) return mention(`@${target.slice(1)}`);
  if (kind === '!subteam') return mention(`@${nameOf(argument)}`);
  if (kind === '!date') return /^\d{1,11}$/.test(argument) && template ? formatDate(argument, template) : label;
  if (/^(https?|mailto):/i.test(target))
    return h('a', { href: target, target: '_blank', rel: 'noreferrer' }, label ?? target);
  return label ?? `<${target}>`;
}
