import { randomBytes } from 'node:crypto';
import { inputsOf } from './blocks.js';
import { APP, directChannelOf, ORGANISATION, reportedTeamOf, TEAM, type Channel, type User } from './directory.js';
import { wireMessage, type Message } from './history.js';
import type { View } from './modals.js';
import type { Control } from './reading.js';
import type { Home } from './workspace.js';

type Payload = Record<string, unknown>;

/** Who acted and where, with the means that Slack gives the app to answer. */
export interface Occasion {
  user: User;
  channel: Channel;
  grants: { trigger_id: string; response_url: string };
}

const MAX_INPUT_LENGTH = 3000;

const plain = (text: string): Payload => ({ type: 'plain_text', text, emoji: true });
const now = (): string => (Date.now() / 1000).toFixed(6);

export function commandPayload({ user, channel, grants }: Occasion, command: string, text: string): Payload {
  return {
    api_app_id: APP.id,
    team_id: TEAM.id,
    team_domain: TEAM.domain,
    is_enterprise_install: 'false',
    channel_id: channel.id,
    channel_name: channel.name,
    user_id: user.id,
    user_name: user.name,
    command,
    text,
    ...grants,
  };
}

export function clickPayload(occasion: Occasion, message: Message, control: Control, option?: string): Payload {
  const isPrivate = message.visibleTo !== undefined;
  const { type, action_id, block_id } = control;
  return {
    ...inChannel('block_actions', occasion),
    container: {
      type: 'message',
      channel_id: message.channel,
      message_ts: message.ts,
      thread_ts: message.threadTs,
      is_ephemeral: isPrivate,
    },
    // Slack does not keep private messages, so it cannot send one back.
    message: isPrivate ? undefined : wireMessage(message),
    state: { values: {} },
    actions: [{ type, action_id, block_id, action_ts: now(), ...choiceOf(control, option) }],
  };
}

export function shortcutPayload(occasion: Occasion, callbackId: string, message: Message): Payload {
  const about = { callback_id: callbackId, action_ts: now(), message_ts: message.ts, message: wireMessage(message) };
  return { ...inChannel('message_action', occasion), ...about };
}

export function submissionPayload(user: User, triggerId: string, view: View, typed: Record<string, string>): Payload {
  const inputs = inputsOf(view.blocks);
  const stray = Object.keys(typed).find((id) => !inputs.some(({ element }) => element.action_id === id));
  if (stray) throw new Error(`The modal has no input ${stray}.`);
  const values = inputs.map(({ blockId, element, optional }) => {
    const { type, action_id = blockId } = element;
    const value = typed[action_id] || null;
    if (value === null && !optional) throw new Error(`The input ${action_id} is required.`);
    if (element.type !== 'plain_text_input') {
      const selected = element.options.find((option) => option.value === value) ?? null;
      return [blockId, { [action_id]: { type, selected_option: selected } }] as const;
    }
    const maxLength = element.max_length ?? MAX_INPUT_LENGTH;
    if (value && value.length > maxLength) throw new Error(`The input ${action_id} holds ${maxLength} characters.`);
    return [blockId, { [action_id]: { type, value } }] as const;
  });
  const state = { values: Object.fromEntries(values) };
  const submitted = { private_metadata: '', ...view, errors: undefined, team_id: TEAM.id, app_id: APP.id, state };
  return { ...interaction('view_submission', user), trigger_id: triggerId, response_urls: [], view: submitted };
}

function eventPayload(user: User, event: Payload): Payload {
  return {
    type: 'event_callback',
    api_app_id: APP.id,
    team_id: TEAM.id,
    event_id: `Ev${randomBytes(5).toString('hex').toUpperCase()}`,
    event_time: Math.floor(Date.now() / 1000),
    authorizations: [{ team_id: TEAM.id, user_id: APP.userId, is_bot: true, is_enterprise_install: false }],
    is_ext_shared_channel: user.teamId !== TEAM.id && user.enterpriseId !== ORGANISATION,
    event,
  };
}

export function mentionPayload(user: User, message: Message): Payload {
  const team = reportedTeamOf(user);
  return eventPayload(user, {
    ...wireMessage(message),
    type: 'app_mention',
    channel: message.channel,
    event_ts: message.ts,
    // With a file, Slack does not say whose the message is.
    ...(!message.files && { team, user_team: team }),
  });
}

export function directMessagePayload(user: User, message: Message): Payload {
  const subtype = message.files && 'file_share';
  return eventPayload(user, { ...wireMessage(message), subtype, channel: message.channel, channel_type: 'im' });
}

export const homeOpenedPayload = (user: User, tab: 'home' | 'messages'): Payload =>
  eventPayload(user, {
    type: 'app_home_opened',
    user: user.id,
    channel: directChannelOf(user.id),
    tab,
    event_ts: now(),
  });

/** A click on the Home tab is in no channel, and brings no response URL. */
export function homeClickPayload(user: User, triggerId: string, home: Home, control: Control): Payload {
  const { type, action_id, block_id } = control;
  return {
    ...interaction('block_actions', user),
    trigger_id: triggerId,
    container: { type: 'view', view_id: `V${user.id}` },
    view: { private_metadata: '', ...home, id: `V${user.id}`, team_id: TEAM.id, app_id: APP.id },
    actions: [{ type, action_id, block_id, action_ts: now(), ...choiceOf(control) }],
  };
}

function interaction(type: string, person: User): Payload {
  const user = { id: person.id, name: person.name, username: person.name, team_id: reportedTeamOf(person) };
  return { type, api_app_id: APP.id, team: TEAM, enterprise: null, is_enterprise_install: false, user };
}

function inChannel(type: string, { user, channel, grants }: Occasion): Payload {
  return { ...interaction(type, user), channel: { id: channel.id, name: channel.name }, ...grants };
}

function choiceOf({ action_id, label, value, style, options }: Control, option?: string): Payload {
  if (!options) return { text: plain(label), value, style };
  const chosen = options.find(({ value }) => value === option) ?? options.find(({ label }) => label === option);
  if (!chosen)
    throw new Error(`${action_id} needs one of these options: ${options.map(({ value }) => value).join(', ')}`);
  return { selected_option: { text: plain(chosen.label), value: chosen.value } };
}
