import { find, h } from './dom.js';
import { words } from './words.js';

let views = [];
let arrivals = new Set();

const podsIn = (clusters) => clusters.flatMap(({ name, pods }) => pods.map((pod) => ({ ...pod, cluster: name })));

export function showClusters(latest = views) {
  const wasWaiting = new Set(
    podsIn(views)
      .filter((pod) => !pod.node)
      .map(keyOf),
  );
  arrivals = new Set(
    podsIn(latest)
      .filter((pod) => pod.node && wasWaiting.has(keyOf(pod)))
      .map(keyOf),
  );
  views = latest;

  const pending = podsIn(views).filter((pod) => pod.phase === 'Pending').length;
  const isPartial = views.some(({ partial }) => partial);
  const count = views.length > 0 && views.every(isKnown) && words().pendingCount(isPartial ? `${pending}+` : pending);
  find('#show-cluster').textContent = [words().cluster, count].filter(Boolean).join(' · ');
  find('#cluster').replaceChildren(...views.flatMap(drawCluster));
}

const isKnown = ({ error, nodes, pods }) => !error && nodes.length + pods.length > 0;

function drawCluster(view) {
  const heading = h('h2', {}, words().cluster, h('span', {}, view.name));
  if (!isKnown(view)) return [heading, note(view.error && words().unreadable(view.error))];
  const pods = podsIn([view]);
  return [
    heading,
    h('h3', {}, words().waiting),
    h(
      'section',
      { class: 'card', 'aria-label': words().waiting },
      podList(
        pods.filter((pod) => !pod.node),
        words().nothingWaiting,
      ),
    ),
    h('h3', {}, words().nodes),
    ...view.nodes.map((node) => drawNode(node, pods)),
    note(view.partial && words().partial),
  ];
}

const keyOf = ({ cluster, namespace, name }) => `${cluster}: ${namespace}/${name}`;
const note = (text) => h('p', { class: 'note' }, text);
const tag = (kind, text) => h('span', { class: `tag ${kind}` }, text);

function drawNode({ name, ready, cordoned, taints, labels, memory }, allPods) {
  const tags = [
    !ready && tag('blocker', words().notReady),
    cordoned && tag('blocker', words().cordoned),
    taints.map((taint) => tag('blocker', taint)),
    labels.map((label) => tag('label', label)),
  ];
  const pods = allPods.filter((pod) => pod.node === name);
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
