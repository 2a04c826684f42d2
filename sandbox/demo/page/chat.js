import { find, h, syncChildren } from './dom.js';
import { drawMessage } from './message.js';
import { act, config } from './session.js';

const NEAR_END_PX = 80;

let messages = [];
let threadTs;

/** A private reply has no link that leads to it, so its pane is shown: its thread, or the channel if that is covered. */
function revealPrivateReply(latest) {
  const reply = latest.findLast(({ ts, visibleTo }) => visibleTo && !messages.some((known) => known.ts === ts));
  if (!reply || messages.length === 0) return;
  const isThreadEmpty = !latest.some((message) => message.threadTs === threadTs && threadTs);
  const coversChannel = !find('#channel').checkVisibility();
  if (reply.threadTs || isThreadEmpty || coversChannel) threadTs = reply.threadTs;
}

export function showMessages(latest = messages) {
  revealPrivateReply(latest);
  messages = latest;
  const repliesTo = (ts) => messages.filter((message) => message.threadTs === ts);
  const topLevel = repliesTo(undefined).map((message) => ({
    ...message,
    replyCount: repliesTo(message.ts).filter(({ visibleTo }) => !visibleTo).length,
  }));
  const root = messages.find(({ ts }) => ts === threadTs);
  find('#thread').hidden = !root;
  fill('#channel', topLevel, (message) => drawMessage(message, openThread));
  fill('#thread', root ? [root, ...repliesTo(root.ts)] : [], (message) => drawMessage(message));
}

/** Follows new messages unless the reader has scrolled up. One meant for the reader alone is always brought into view. */
function fill(pane, items, draw) {
  const scroller = find(`${pane} .scroll`);
  const log = find(`${pane} [role=log]`);
  const wasAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END_PX;
  const last = items.at(-1);
  const lastIsNew = last && last.ts !== log.lastElementChild?.dataset.ts;
  syncChildren(log, items, draw);
  if (lastIsNew && (wasAtEnd || last.visibleTo)) log.lastElementChild.scrollIntoView();
  else if (wasAtEnd) scroller.scrollTop = scroller.scrollHeight;
}

function openThread(ts) {
  threadTs = ts;
  showMessages();
  find('#thread .scroll').scrollTop = 0;
  find(ts ? '#close-thread' : '#channel textarea').focus();
}

function send(pane, text) {
  const scroller = find(`${pane} .scroll`);
  scroller.scrollTop = scroller.scrollHeight;
  return act('send', { text, threadTs: pane === '#thread' ? threadTs : undefined });
}

function connectComposer(pane) {
  const form = find(`${pane} form`);
  const field = form.querySelector('textarea');
  field.addEventListener('keydown', (event) => {
    // While an input method is composing, Enter picks a candidate.
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener('submit', async (event) => {
    event.preventDefault();
    const text = field.value.trim();
    field.value = '';
    if (text && !(await send(pane, text))) field.value ||= text;
  });
}

/** A permalink to a message of this channel opens its thread here. */
function followPermalink(event) {
  const [, seconds, micros] = event.target.closest('a')?.pathname.match(/^\/archives\/\w+\/p(\d+)(\d{6})$/) ?? [];
  const message = messages.find(({ ts }) => ts === `${seconds}.${micros}`);
  if (!message) return;
  event.preventDefault();
  openThread(message.threadTs ?? message.ts);
}

export function connectChat() {
  connectComposer('#channel');
  connectComposer('#thread');
  document.addEventListener('click', followPermalink);
  document.addEventListener('keydown', ({ key, isComposing }) => {
    // A dialog or an input method takes Escape for itself.
    if (key === 'Escape' && threadTs && !isComposing && !find('dialog')) openThread(undefined);
  });
  find('#close-thread').addEventListener('click', () => openThread(undefined));
  find('#channel-name').textContent = `# ${config.channelName}`;
  find('#suggestions').append(
    ...config.suggestions.map((command) => h('button', { onclick: () => send('#channel', command) }, command)),
  );
}
