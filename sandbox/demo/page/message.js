import { drawBlocks } from './blocks.js';
import { formatDate } from './dates.js';
import { confirmed } from './dialogs.js';
import { h } from './dom.js';
import { mrkdwn } from './mrkdwn.js';
import { act, config, nameOf } from './session.js';
import { words } from './words.js';

/** Without `openThread` the message is drawn for the thread pane, where it has no link to its replies. */
export function drawMessage(message, { openThread, openWhenAnswered } = {}) {
  const isBot = message.user === config.botUser;
  const author = words()[nameOf(message.user)] ?? nameOf(message.user);
  const heading = h(
    'header',
    {},
    h('strong', {}, author),
    isBot && h('span', { class: 'badge' }, words().app),
    h('time', {}, formatDate(message.ts, '{time}')),
    message.edits.length > 0 && h('span', {}, words().edited),
    message.visibleTo && h('span', { class: 'only-you' }, words().onlyYou),
  );
  const replies =
    message.replyCount > 0 &&
    h('button', { class: 'replies', onclick: () => openThread(message.ts) }, words().replies(message.replyCount));
  return h(
    'article',
    { class: message.visibleTo ? 'message private' : 'message', 'data-ts': message.ts, tabindex: -1 },
    isBot ? h('img', { class: 'avatar', src: 'icon.svg', alt: '' }) : avatarOf(message, author),
    h('div', { class: 'content' }, heading, body(message), replies),
    !message.visibleTo && toolbar(message, openThread, openWhenAnswered),
  );
}

const avatarOf = ({ user }, author) => h('span', { class: `avatar ${nameOf(user)}`, 'aria-hidden': 'true' }, author[0]);

/** As in Slack, the text is only a fallback once there are blocks. */
function body({ ts, text, blocks }) {
  if (blocks.length === 0) return h('div', { class: 'text' }, mrkdwn(text));
  return drawBlocks(blocks, async (element, blockIndex, option) => {
    if (element.confirm && !(await confirmed(element.confirm))) return;
    // The blocks go along, so that the click means what was on screen even if the bot has since edited the message.
    await act('click', { ts, blocks, blockIndex, actionId: element.action_id, option });
  });
}

function toolbar({ ts }, openThread, openWhenAnswered) {
  const explain = () => {
    openWhenAnswered?.(ts);
    return act('shortcut', { ts });
  };
  return h(
    'div',
    { class: 'toolbar' },
    openThread && h('button', { onclick: () => openThread(ts) }, words().replyInThread),
    h('button', { onclick: explain }, words().explainThis),
  );
}
