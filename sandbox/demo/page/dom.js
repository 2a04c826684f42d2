/** Builds an element. Strings among the children become text nodes, so nothing is ever read as markup. */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name.slice('on'.length), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? '' : value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

export const find = (selector) => document.querySelector(selector);

const drawnFrom = new WeakMap();

/** Redraws only the items whose data changed, so that focus and selected text survive an update. */
export function syncChildren(parent, items, draw) {
  const existing = new Map([...parent.children].map((child) => [drawnFrom.get(child), child]));
  const wanted = items.map((item) => {
    const data = document.documentElement.lang + JSON.stringify(item);
    const child = existing.get(data) ?? draw(item);
    drawnFrom.set(child, data);
    return child;
  });
  for (const child of existing.values()) if (!wanted.includes(child)) child.remove();
  wanted.forEach((child, index) => {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  });
}

/** Redraws a pane, and leaves its scroll position and the focus where they were. Details and Less are one control. */
export function keepingPlace(pane, redraw) {
  const { scrollTop } = pane;
  const focused = pane.contains(document.activeElement) ? document.activeElement : undefined;
  const kind = focused?.dataset.actionId?.split('_')[0];
  const ts = focused?.closest('[data-ts]')?.dataset.ts;
  redraw();
  if (kind && !focused.isConnected)
    pane.querySelector(`${ts ? `[data-ts="${ts}"] ` : ''}[data-action-id^="${kind}"]`)?.focus({ preventScroll: true });
  pane.scrollTop = scrollTop;
}
