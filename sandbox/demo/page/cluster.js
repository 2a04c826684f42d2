import { find, h } from './dom.js';
import { config } from './session.js';
import { words } from './words.js';

let view = { nodes: [], pods: [] };
let arrivals = new Set();

export function showCluster(latest = view) {
  const wasWaiting = new Set(view.pods.filter((pod) => !pod.node).map(keyOf));
  arrivals = new Set(latest.pods.filter((pod) => pod.node && wasWaiting.has(keyOf(pod))).map(keyOf));
  view = latest;

  const waiting = view.pods.filter((pod) => !pod.node);
  const pending = view.pods.filter((pod) => pod.phase === 'Pending').length;
  const isKnown = !view.error && view.nodes.length + view.pods.length > 0;
  const count = isKnown && words().pendingCount(view.partial ? `${pending}+` : pending);
  find('#show-cluster').textContent = [words().cluster, count].filter(Boolean).join(' · ');

  const heading = h('h2', {}, words().cluster, h('span', {}, config.clusterName));
  if (!isKnown) return find('#cluster').replaceChildren(heading, note(view.error && words().unreadable(view.error)));
  find('#cluster').replaceChildren(
    heading,
    h('h3', {}, words().waiting),
    h('section', { class: 'card', 'aria-label': words().waiting }, podList(waiting, words().nothingWaiting)),
    h('h3', {}, words().nodes),
    ...view.nodes.map(drawNode),
    note(view.partial && words().partial),
  );
}

const keyOf = ({ namespace, name }) => `${namespace}/${name}`;
const note = (text) => h('p', { class: 'note' }, text);
const tag = (kind, text) => h('span', { class: `tag ${kind}` }, text);

function drawNode({ name, ready, cordoned, taints, labels, memory }) {
  const tags = [
    !ready && tag('blocker', words().notReady),
    cordoned && tag('blocker', words().cordoned),
    taints.map((taint) => tag('blocker', taint)),
    labels.map((label) => tag('label', label)),
  ];
  const pods = view.pods.filter((pod) => pod.node === name);
  return h(
    'section',
    { class: 'card', 'aria-label': name },
    h('h4', {}, name, h('small', {}, memory)),
    h('div', { class: 'tags' }, tags),
    podList(pods, words().noPods),
  );
}

function podList(pods, whenEmpty) {
  return pods.length > 0 ? h('ul', {}, pods.map(drawPod)) : note(whenEmpty);
}

function drawPod(pod) {
  const attributes = { class: arrivals.has(keyOf(pod)) ? 'pod arrived' : 'pod', 'data-phase': pod.phase };
  return h('li', { ...attributes, title: keyOf(pod) }, h('span', {}, pod.name), h('small', {}, pod.phase));
}
