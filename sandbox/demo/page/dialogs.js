import { drawBlocks } from './blocks.js';
import { find, h } from './dom.js';
import { textObject } from './mrkdwn.js';
import { act } from './session.js';
import { words } from './words.js';

function openDialog({ role, title, body, cancel, accept, style = 'primary', onAccept, onCancel }) {
  const dismiss = () => {
    closeDialog(dialog);
    onCancel();
  };
  const onsubmit = (event) => {
    event.preventDefault();
    onAccept(Object.fromEntries(new FormData(event.target)), dialog);
  };
  const footer = h(
    'footer',
    {},
    h('button', { type: 'button', class: 'button', onclick: dismiss }, cancel ? textObject(cancel) : words().cancel),
    accept && h('button', { class: `button ${style}` }, textObject(accept)),
  );
  const form = h('form', { onsubmit }, h('h2', {}, textObject(title)), body, footer);
  const dialog = h('dialog', { role, 'aria-label': textObject(title), oncancel: dismiss }, form);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Closing first returns the focus to where it was. */
function closeDialog(dialog) {
  dialog?.close();
  dialog?.remove();
}

/** Shows a control's confirm dialog, and resolves to the answer. */
export function confirmed({ title, text, confirm, deny, style }) {
  return new Promise((resolve) => {
    const body = h('div', { class: 'text' }, textObject(text));
    const onAccept = (_, dialog) => {
      closeDialog(dialog);
      resolve(true);
    };
    const onCancel = () => resolve(false);
    openDialog({ role: 'alertdialog', title, body, cancel: deny, accept: confirm, style, onAccept, onCancel });
  });
}

let shownViewId;

/** Keeps the page's modal in step with the one that the bot has opened, if any. */
export function showView(view) {
  const open = find('dialog[role=dialog]');
  if (view && view.id === shownViewId) return open && showErrors(open, view);
  closeDialog(open);
  shownViewId = view?.id;
  if (!view) return;
  openDialog({
    role: 'dialog',
    title: view.title,
    body: drawBlocks(view.blocks),
    cancel: view.close,
    accept: view.submit,
    onAccept: (values) => act('submit', { values }),
    onCancel: () => act('closeView'),
  });
}

/** In place, so that what the person has typed stays. */
function showErrors(dialog, { blocks, errors = {} }) {
  dialog.querySelectorAll('.block').forEach((drawn, index) => {
    const slot = drawn.querySelector('[role=alert]');
    if (slot) slot.textContent = errors[blocks[index].block_id] ?? '';
  });
}
