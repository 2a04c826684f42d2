import { connectChat, showMessages } from './chat.js';
import { showClusters } from './cluster.js';
import { showView } from './dialogs.js';
import { find } from './dom.js';
import { connectHome, refreshHome, showHome } from './home.js';
import { act, config, follow, viewer } from './session.js';
import { applyLanguage } from './words.js';

function setLanguage(language) {
  applyLanguage(language);
  showMessages();
  showClusters();
  void act('locale', { language }).then(refreshHome);
}

function setRole(role) {
  viewer.role = role;
  refreshHome();
  follow({
    onCluster: showClusters,
    onChat: ({ messages, view, home }) => {
      showHome(home);
      showMessages(messages);
      showView(view);
    },
  });
}

/** A row of buttons of which one is pressed. The choice goes into the address, so that it survives a reload. */
function connectSwitch(selector, parameter, initial, apply) {
  const buttons = [...find(selector).children];
  const choose = (value) => {
    for (const button of buttons) button.ariaPressed = String(button.value === value);
    apply(value);
  };
  for (const button of buttons) {
    button.addEventListener('click', () => {
      const url = new URL(location.href);
      url.searchParams.set(parameter, button.value);
      history.replaceState(null, '', url);
      choose(button.value);
    });
  }
  choose(initial);
}

const requestedLanguage = new URLSearchParams(location.search).get('lang') ?? config.language;

find('#welcome-text').dataset.text = config.readOnly ? 'welcomeReadOnly' : 'welcome';
find('#kubeconfig').hidden = !config.kubeconfig;
find('#kubeconfig code').textContent = `export KUBECONFIG=${config.kubeconfig}`;
find('#show-cluster').addEventListener('click', ({ target }) => {
  target.ariaExpanded = String(document.body.classList.toggle('cluster-open'));
});
connectChat();
connectHome();
connectSwitch('#languages', 'lang', requestedLanguage.startsWith('zh') ? 'zh-CN' : 'en', setLanguage);
connectSwitch('#roles', 'as', viewer.role, setRole);
