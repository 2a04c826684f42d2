import { find } from './dom.js';
import { words } from './words.js';

const NOTICE_MS = 6000;

export const config = await (await fetch('api/config')).json();
export const viewer = { role: new URLSearchParams(location.search).get('as') === 'member' ? 'member' : 'approver' };

export const nameOf = (id) => config.names[id] ?? id;

let stream;
let noticeTimer;

/** Follows what the viewer sees; the server sends all of it again after each change. */
export function follow({ onChat, onCluster }) {
  stream?.close();
  stream = new EventSource(`api/events?role=${viewer.role}`);
  stream.addEventListener('chat', ({ data }) => onChat(JSON.parse(data)));
  stream.addEventListener('clusters', ({ data }) => onCluster(JSON.parse(data)));
  stream.addEventListener('error', () => notify(words().disconnected));
}

/** Does something as the viewer, and resolves to whether it worked. A failure is shown at the top of the page. */
export async function act(type, fields = {}) {
  const { error } = await fetch('api/actions', {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ type, role: viewer.role, ...fields }),
  })
    .then((response) => response.json())
    .catch(() => ({ error: words().disconnected }));
  if (error) notify(words().errors[error] ?? error);
  return !error;
}

function notify(text) {
  const notice = Object.assign(find('#notice'), { textContent: text, hidden: false });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (notice.hidden = true), NOTICE_MS);
}
