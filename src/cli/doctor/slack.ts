import type { webApi } from '@slack/bolt';
import { unique } from '../../common/collections.js';
import { reasonOf } from '../../common/errors.js';
import { approversIn } from '../../config/load-rules.js';
import type { SettingsFile } from '../../config/settings-file.js';
import type { Settings } from '../../config/settings.js';
import { webClient } from '../../slack/client.js';
import { lastingError } from '../../slack/errors.js';
import { appIdOf, isMemberOf, type Workspace } from '../../slack/workspace.js';
import { failure, ok, warning, type Check } from './check.js';
import { checkPosts } from './posts.js';

const SCOPES = {
  commands: 'the slash command and the shortcut',
  'chat:write': 'posting',
  'users:read': "people's languages, and telling colleagues from outsiders",
  'app_mentions:read': 'questions inside threads',
  'usergroups:read': 'user groups as approvers',
};

const MAY_POST_TWICE = 'a message whose answer from Slack is lost may be posted twice';
/** What the bot does without. */
const OPTIONAL_SCOPES = {
  'channels:history': MAY_POST_TWICE,
  'groups:history': MAY_POST_TWICE,
  'im:history': 'direct messages get no answer',
};

const ADD_SCOPE = 'Add it under OAuth & Permissions, and reinstall the app.';
const UPDATE_APP = 'If that matters, update the app from deploy/slack-app-manifest.yaml, and reinstall it.';
const UNREACHABLE = 'Check the network, and HTTPS_PROXY and SLACK_API_URL if they are set.';

const refused =
  (what: string, remedy: string) =>
  (error: unknown): Check =>
    failure(`${what}: ${lastingError(error) ?? reasonOf(error)}`, lastingError(error) ? remedy : UNREACHABLE);

function checkScopes(granted: readonly string[], approvers: readonly string[]): Check[] {
  const needed = Object.entries(SCOPES)
    .filter(([scope]) => scope !== 'usergroups:read' || approvers.some((id) => id.startsWith('S')))
    .map(([scope, purpose]) =>
      granted.includes(scope)
        ? ok(`scope ${scope}`)
        : failure(`scope ${scope} is missing, which is needed for ${purpose}`, ADD_SCOPE),
    );
  const optional = Object.entries(OPTIONAL_SCOPES)
    .filter(([scope]) => !granted.includes(scope))
    .map(([scope, loss]) => warning(`scope ${scope} is missing, so ${loss}`, UPDATE_APP));
  return [...needed, ...optional];
}

/** A private message to the bot itself shows that it can post, without anyone seeing it and without another scope. */
const checkChannel = (web: webApi.WebClient, channel: string, user: string): Promise<Check> =>
  web.chat
    .postEphemeral({ channel, user, text: 'unpend doctor' })
    .then(
      () => ok(`channel ${channel}`),
      refused(`channel ${channel}`, 'Check the id, and type /invite @Unpend in that channel.'),
    );

async function checkApprover(web: webApi.WebClient, id: string, workspace: Workspace): Promise<Check> {
  if (id.startsWith('S')) {
    const { users = [] } = await web.usergroups.users.list({ usergroup: id });
    return users.length > 0
      ? ok(`approver group ${id}, of ${users.length}`)
      : failure(`approver group ${id} is empty`, 'Add people to it in Slack.');
  }
  const { user } = await web.users.info({ user: id });
  return user?.deleted || user?.is_bot || !isMemberOf(workspace, user)
    ? failure(
        `approver ${id} is deactivated, a bot, or from another workspace`,
        'Name an active member of this workspace.',
      )
    : ok(`approver ${id}`);
}

async function checkTransport({ SLACK_APP_TOKEN, SLACK_API_URL, UNPEND_COMMAND }: Settings): Promise<Check> {
  if (!SLACK_APP_TOKEN)
    return warning(
      'SLACK_SIGNING_SECRET can be checked only by a request from Slack',
      `Type ${UNPEND_COMMAND} help while the bot runs.`,
    );
  return webClient(SLACK_APP_TOKEN, SLACK_API_URL)
    .apps.connections.open()
    .then(
      () => ok('SLACK_APP_TOKEN'),
      refused('SLACK_APP_TOKEN', 'Under Basic Information, generate an app-level token with connections:write.'),
    );
}

export interface SlackChecks {
  checks: Check[];
  /** Present if the token works. */
  app?: string;
  posts?: Check[];
}

export async function checkSlack(settings: Settings, file: SettingsFile, postIn?: string): Promise<SlackChecks> {
  const { SLACK_BOT_TOKEN: token, SLACK_API_URL: apiUrl, UNPEND_ALERT_CHANNEL: alerts } = settings;
  const web = webClient(token, apiUrl);
  const transport =
    settings.UNPEND_ROLE === 'agent' ? ok('an agent takes no requests from Slack') : await checkTransport(settings);
  const identity = await web.auth
    .test()
    .catch(refused('SLACK_BOT_TOKEN', 'Copy the Bot User OAuth Token from OAuth & Permissions.'));
  if ('state' in identity) return { checks: [identity, transport] };

  const approvers = approversIn(settings, file);
  const channels = unique([
    ...(alerts ? [alerts] : []),
    ...file.routes.map(({ channel }) => channel),
    ...Object.keys(file.channels),
  ]);
  const checks = [
    ok(`SLACK_BOT_TOKEN, for ${identity.user} in ${identity.team}`),
    transport,
    ...checkScopes(identity.response_metadata?.scopes ?? [], approvers),
    ...(approvers.length === 0 ? [ok('no approvers, so the bot is read-only')] : []),
  ];
  // One at a time, for Slack's rate limits.
  for (const channel of channels) checks.push(await checkChannel(web, channel, identity.user_id!));
  for (const id of approvers)
    checks.push(
      await checkApprover(web, id, identity).catch(
        refused(`approver ${id}`, "Copy the id from the person's profile or the group's menu."),
      ),
    );
  return { checks, app: appIdOf(identity), posts: postIn ? await checkPosts(web, postIn, identity.user_id!) : [] };
}
