import { homeProblems } from './block-kit.js';
import { contentOf, isTrue, MAX_UPDATED_TEXT, optionalString, requiredString, type Arguments } from './content.js';
import { APP, reportedTeamOf, TEAM } from './directory.js';
import { wireMessage, type Message } from './history.js';
import { Refusal } from './refusal.js';
import { socketUrl } from './socket-mode.js';
import type { Home, Workspace } from './workspace.js';

export interface Method {
  scope?: string;
  needsAppToken?: boolean;
  run(workspace: Workspace, args: Arguments): Record<string, unknown>;
}

export const METHODS = new Map<string, Method>([
  ['auth.test', { run: identify }],
  ['apps.connections.open', { needsAppToken: true, run: (workspace) => ({ url: socketUrl(workspace) }) }],
  ['chat.postMessage', { scope: 'chat:write', run: postMessage }],
  ['chat.postEphemeral', { scope: 'chat:write', run: postEphemeral }],
  ['chat.update', { scope: 'chat:write', run: update }],
  ['chat.delete', { scope: 'chat:write', run: remove }],
  ['views.publish', { run: publishHome }],
  [
    'conversations.history',
    { scope: 'channels:history', run: (workspace, args) => pageOf(readMessages(workspace, args).reverse(), args) },
  ],
  [
    'conversations.replies',
    {
      scope: 'channels:history',
      run: (workspace, args) => pageOf(readMessages(workspace, args, requiredString(args, 'ts')), args),
    },
  ],
  ['chat.getPermalink', { run: permalink }],
  ['users.info', { scope: 'users:read', run: userInfo }],
  ['usergroups.users.list', { scope: 'usergroups:read', run: groupMembers }],
  ['views.open', { run: ({ modals }, args) => ({ view: modals.open(requiredString(args, 'trigger_id'), args.view) }) }],
]);

function identify({ url, botId, directory }: Workspace): Record<string, unknown> {
  const team = { team: TEAM.domain, team_id: TEAM.id, enterprise_id: directory.enterpriseId };
  return { url, ...team, user: APP.name, user_id: APP.userId, bot_id: botId };
}

function publishHome({ directory, homes, events }: Workspace, args: Arguments): Record<string, unknown> {
  const user = requiredString(args, 'user_id');
  if (!directory.users.has(user)) throw new Refusal('invalid_arguments', ['no such user_id']);
  const problems = homeProblems(args.view);
  if (problems.length > 0) throw new Refusal('invalid_arguments', problems);
  homes.set(user, args.view as Home);
  events.emit('change');
  return { view: args.view };
}

function remove(workspace: Workspace, args: Arguments): Record<string, unknown> {
  const channel = openChannel(workspace, args);
  const message = workspace.history.findPublic(channel, requiredString(args, 'ts'), 'message_not_found');
  if (message.user !== APP.userId) throw new Refusal('cant_delete_message');
  workspace.history.remove(message);
  return { channel, ts: message.ts };
}

function postMessage(workspace: Workspace, args: Arguments): Record<string, unknown> {
  const message = post(workspace, args);
  return { channel: message.channel, ts: message.ts, message: wireMessage(message) };
}

function postEphemeral(workspace: Workspace, args: Arguments): Record<string, unknown> {
  const user = requiredString(args, 'user');
  if (!workspace.directory.users.has(user)) throw new Refusal('user_not_in_channel');
  return { message_ts: post(workspace, args, user).ts };
}

function post(workspace: Workspace, args: Arguments, visibleTo?: string): Message {
  const channel = openChannel(workspace, args);
  const mayPost = workspace.directory.channel(channel).botIsMember || workspace.scopes.includes('chat:write.public');
  if (!mayPost) throw new Refusal('not_in_channel');
  const threadTs = optionalString(args, 'thread_ts');
  const { metadata } = args;
  return workspace.history.add({ ...contentOf(args), channel, threadTs, user: APP.userId, visibleTo, metadata });
}

function update(workspace: Workspace, args: Arguments): Record<string, unknown> {
  const channel = openChannel(workspace, args);
  const message = workspace.history.findPublic(channel, requiredString(args, 'ts'), 'message_not_found');
  if (message.user !== APP.userId) throw new Refusal('cant_update_message');
  workspace.history.edit(message, contentOf(args, MAX_UPDATED_TEXT));
  message.metadata = args.metadata ?? message.metadata;
  return { channel, ts: message.ts, text: message.text, message: wireMessage(message) };
}

/** A channel's messages or a thread's replies, oldest first. */
function readMessages(workspace: Workspace, args: Arguments, threadTs?: string): Record<string, unknown>[] {
  const channel = knownChannel(workspace, args);
  if (!workspace.directory.channel(channel).botIsMember) throw new Refusal('not_in_channel');
  if (threadTs) workspace.history.findPublic(channel, threadTs, 'thread_not_found');
  const oldest = Number(optionalString(args, 'oldest') ?? 0);
  return workspace.history
    .copiesOf((one) => one.channel === channel && one.threadTs === threadTs && !one.visibleTo)
    .filter(({ ts }) => Number(ts) > oldest)
    .map(wireMessage);
}

function pageOf(messages: Record<string, unknown>[], args: Arguments): Record<string, unknown> {
  const start = Number(optionalString(args, 'cursor') ?? 0);
  const end = start + Number(args['limit'] ?? 100);
  const hasMore = end < messages.length;
  return {
    messages: messages.slice(start, end),
    has_more: hasMore,
    response_metadata: { next_cursor: hasMore ? String(end) : '' },
  };
}

function permalink(workspace: Workspace, args: Arguments): Record<string, unknown> {
  const channel = knownChannel(workspace, args);
  const { ts, threadTs } = workspace.history.findPublic(
    channel,
    requiredString(args, 'message_ts'),
    'message_not_found',
  );
  const query = threadTs ? `?thread_ts=${threadTs}&cid=${channel}` : '';
  return { channel, permalink: `${workspace.url}/archives/${channel}/p${ts.replace('.', '')}${query}` };
}

function userInfo({ directory }: Workspace, args: Arguments): Record<string, unknown> {
  const user = directory.users.get(requiredString(args, 'user'));
  if (!user) throw new Refusal('user_not_found');
  const { id, name, enterpriseId, deleted = false, isBot = false } = user;
  const locale = isTrue(args.include_locale) ? user.locale : undefined;
  const team = { team_id: reportedTeamOf(user), enterprise_user: enterpriseId && { id, enterprise_id: enterpriseId } };
  const guest = { is_restricted: user.guest !== undefined, is_ultra_restricted: user.guest === 'single-channel' };
  return { user: { id, name, real_name: name, ...team, ...guest, deleted, is_bot: isBot, locale } };
}

function groupMembers({ directory }: Workspace, args: Arguments): Record<string, unknown> {
  const group = directory.groups.get(requiredString(args, 'usergroup'));
  if (!group) throw new Refusal('no_such_subteam');
  return { users: group.users };
}

function knownChannel({ directory }: Workspace, args: Arguments): string {
  const channel = requiredString(args, 'channel');
  if (!directory.channels.has(channel)) throw new Refusal('channel_not_found');
  return channel;
}

function openChannel(workspace: Workspace, args: Arguments): string {
  const channel = knownChannel(workspace, args);
  if (workspace.directory.channel(channel).isArchived) throw new Refusal('is_archived');
  return channel;
}
