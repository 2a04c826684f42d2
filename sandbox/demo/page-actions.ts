import { z } from 'zod';
import { block, blockIdOf } from '../slack/blocks.js';
import { directChannelOf } from '../slack/directory.js';
import { CHANNELS, controlsOf, USERS, type LocalSlack, type Message } from '../slack/index.js';
import { asStored, BOT_MENTION } from '../slack/typed-text.js';

export const SHOWN_CHANNEL = CHANNELS.ops;
export const LANGUAGES = ['en', 'zh-CN'] as const;
export type Language = (typeof LANGUAGES)[number];

const COMMAND = '/pending';
const SHORTCUT = 'explain_message';
const SLACK_LOCALES = { en: 'en-US', 'zh-CN': 'zh-CN' };

export const role = z.enum(['approver', 'member']);

const action = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('send'),
    role,
    text: z.string().min(1).max(40_000),
    threadTs: z.string().optional(),
    isDirect: z.boolean().optional(),
  }),
  z.object({
    type: z.literal('click'),
    role,
    ts: z.string(),
    blocks: z.array(block),
    blockIndex: z.int(),
    actionId: z.string().optional(),
    option: z.string().optional(),
  }),
  z.object({ type: z.literal('shortcut'), role, ts: z.string() }),
  z.object({ type: z.literal('submit'), role, values: z.record(z.string(), z.string()) }),
  z.object({ type: z.literal('openHome'), role }),
  z.object({ type: z.literal('clickOnHome'), role, actionId: z.string(), index: z.int() }),
  z.object({ type: z.literal('closeView'), role }),
  z.object({ type: z.literal('locale'), role, language: z.enum(LANGUAGES) }),
]);

type Action<Type> = Extract<z.infer<typeof action>, { type: Type }>;

/** Does in Slack what the person did on the page. */
export async function perform(slack: LocalSlack, input: unknown): Promise<unknown> {
  const parsed = action.safeParse(input);
  if (!parsed.success) throw new Error(z.prettifyError(parsed.error));
  const { data } = parsed;
  const user = USERS[data.role];
  switch (data.type) {
    case 'send':
      return send(slack, user, data);
    case 'click':
      return click(slack, user, data);
    case 'shortcut':
      return slack.shortcut(SHORTCUT, seenMessage(slack, user, data.ts), { user });
    case 'submit':
      return slack.submit(data.values, { user });
    case 'openHome':
      return slack.openHome({ user });
    case 'clickOnHome':
      return slack.clickOnHome(data.actionId, { user, index: data.index });
    case 'closeView':
      return slack.closeView(user);
    case 'locale':
      return switchLanguage(slack, user, data);
  }
}

/** The bot remembers a person's locale for a minute, and alerts follow none, so the channel's language is set too. */
async function switchLanguage(slack: LocalSlack, user: string, { language }: Action<'locale'>): Promise<unknown> {
  if (slack.directory.user(user).locale === SLACK_LOCALES[language]) return undefined;
  setLocale(slack, language);
  return slack.command(`lang ${language}`, { user, channel: SHOWN_CHANNEL });
}

/** One person plays both roles. */
export function setLocale({ directory }: LocalSlack, language: Language): void {
  for (const name of role.options) directory.setUser(USERS[name], { locale: SLACK_LOCALES[language] });
}

async function send(slack: LocalSlack, user: string, { text, threadTs, isDirect }: Action<'send'>): Promise<unknown> {
  const shown = isDirect ? directChannelOf(user) : SHOWN_CHANNEL;
  const where = { user, channel: threadTs ? seenMessage(slack, user, threadTs).channel : shown, threadTs };
  const [, command, rest = ''] = /^(\/[\w-]+)(?:\s+([^]*))?$/.exec(text) ?? [];
  if (!command && where.channel === directChannelOf(user)) return slack.directMessage(text, { user, threadTs });
  if (!command) return asStored(text).includes(BOT_MENTION) ? slack.mention(text, where) : slack.say(text, where);
  if (command.toLowerCase() !== COMMAND) throw new Error('unknown_command');
  if (threadTs) throw new Error('command_in_thread');
  return slack.command(rest, where);
}

function click(slack: LocalSlack, user: string, action: Action<'click'>): Promise<unknown> {
  const { ts, blocks, blockIndex, option } = action;
  const clickedBlock = blocks[blockIndex];
  if (!clickedBlock) throw new Error('The message has no such block.');
  const blockId = blockIdOf(clickedBlock, blockIndex);
  const actionId = action.actionId ?? blockId;
  const index = controlsOf({ blocks })
    .filter(({ action_id }) => action_id.startsWith(actionId))
    .findIndex(({ action_id, block_id }) => action_id === actionId && block_id === blockId);
  return slack.click({ ...seenMessage(slack, user, ts), blocks }, actionId, { user, index, option });
}

/** The channel, and the person's direct messages with the app. */
export const shownTo = (slack: LocalSlack, user: string): Message[] =>
  [SHOWN_CHANNEL, directChannelOf(user)].flatMap((channel) => slack.seenBy(user, channel));

function seenMessage(slack: LocalSlack, user: string, ts: string): Message {
  const message = shownTo(slack, user).find((message) => message.ts === ts);
  if (!message) throw new Error('That message is gone.');
  return message;
}
