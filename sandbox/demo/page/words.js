const en = {
  standIn: 'A local stand-in for Slack. Nothing is sent to Slack.',
  viewAs: 'View as',
  approver: 'Approver',
  member: 'Member',
  language: 'Language',
  welcomeTitle: 'Why is my pod Pending?',
  welcome: 'Ask below, open the thread, approve a fix, and watch the pod get scheduled.',
  welcomeReadOnly: 'Ask below and open the thread. The bot is read-only here: it shows commands and changes nothing.',
  messages: 'Messages',
  suggestions: 'Suggested commands',
  composer: 'Message',
  composerHint: 'Type /pending, or mention @unpend',
  send: 'Send',
  thread: 'Thread',
  place: 'Place in Slack',
  direct: 'Direct message',
  kubeconfigHint: 'To run the commands that it prints, first run:',
  home: 'App Home',
  threadMessages: 'Thread messages',
  closeThread: 'Close thread',
  reply: 'Reply',
  replyHint: 'Reply, or mention @unpend',
  replyInThread: 'Reply in thread',
  replies: (count) => (count === 1 ? '1 reply' : `${count} replies`),
  explainThis: 'Explain this',
  onlyYou: 'Only visible to you',
  edited: '(edited)',
  app: 'APP',
  choose: 'Choose an option',
  cancel: 'Cancel',
  cluster: 'Cluster',
  pendingCount: (count) => `${count} Pending`,
  waiting: 'Waiting for a node',
  nothingWaiting: 'Every pod has a node.',
  nodes: 'Nodes',
  noPods: 'No pods',
  cordoned: 'cordoned',
  notReady: 'not ready',
  partial: 'This cluster is large, so only part of it is shown.',
  unreadable: (reason) => `Cannot read the cluster: ${reason}`,
  disconnected: 'The demo has stopped. Start it again with npm run demo.',
  errors: {
    command_in_thread: 'Slash commands do not work in threads. Mention @unpend instead.',
    unknown_command: 'The only command here is /pending.',
    dispatch_failed: 'The bot is not connected. Try again in a moment.',
    operation_timeout: 'The bot did not answer within 3 seconds.',
  },
};

const zh = {
  standIn: '这是 Slack 的本地替身，不会向 Slack 发送任何内容。',
  viewAs: '当前身份',
  approver: '审批人',
  member: '普通成员',
  language: '语言',
  welcomeTitle: '我的 Pod 为什么一直 Pending？',
  welcome: '在下方提问，打开消息列，批准修复，然后看着 Pod 被调度。',
  welcomeReadOnly: '在下方提问，然后打开消息列。机器人在这里是只读的：只给出命令，不做任何更改。',
  messages: '消息列表',
  suggestions: '推荐命令',
  composer: '消息',
  composerHint: '输入 /pending，或提及 @unpend',
  send: '发送',
  thread: '消息列',
  place: 'Slack 中的位置',
  direct: '私信',
  kubeconfigHint: '要执行它给出的命令，请先运行：',
  home: '应用主页',
  threadMessages: '消息列中的消息',
  closeThread: '关闭消息列',
  reply: '回复',
  replyHint: '回复，或提及 @unpend',
  replyInThread: '在消息列中回复',
  replies: (count) => `${count} 条回复`,
  explainThis: '解释这条消息',
  onlyYou: '仅你可见',
  edited: '（已编辑）',
  app: '应用',
  choose: '请选择',
  cancel: '取消',
  cluster: '集群',
  pendingCount: (count) => `${count} 个 Pending`,
  waiting: '等待调度',
  nothingWaiting: '所有 Pod 都已调度。',
  nodes: '节点',
  noPods: '没有 Pod',
  cordoned: '不可调度',
  notReady: '未就绪',
  partial: '集群较大，这里只显示一部分。',
  unreadable: (reason) => `无法读取集群：${reason}`,
  disconnected: '演示已停止。运行 npm run demo 可重新启动。',
  errors: {
    command_in_thread: '消息列中不能使用斜杠命令，请改为提及 @unpend。',
    unknown_command: '这里只有 /pending 这一个命令。',
    dispatch_failed: '机器人未连接，请稍后重试。',
    operation_timeout: '机器人未在 3 秒内响应。',
  },
};

export const language = () => document.documentElement.lang;
export const words = () => (language() === 'zh-CN' ? zh : en);

export function applyLanguage(tag) {
  document.documentElement.lang = tag;
  const fill = (attribute, property) => {
    for (const element of document.querySelectorAll(`[${attribute}]`)) {
      element[property] = words()[element.getAttribute(attribute)];
    }
  };
  fill('data-text', 'textContent');
  fill('data-label', 'ariaLabel');
  fill('data-placeholder', 'placeholder');
}
