import type { webApi } from '@slack/bolt';
import { hashOf } from '../common/ids.js';

/** Where the app is installed, as `auth.test` gives it. On Enterprise Grid, the whole organisation are colleagues. */
export type Workspace = Pick<webApi.AuthTestResponse, 'team_id' | 'enterprise_id'>;

const isOwnId = ({ team_id, enterprise_id }: Workspace, id: string | undefined): boolean =>
  Boolean(id) && (id === team_id || id === enterprise_id);

/** Whether the team in a payload is a colleague's. Nothing if only a look-up can tell. */
export function isOwnTeam(workspace: Workspace, team: string | undefined): boolean | undefined {
  if (isOwnId(workspace, team)) return true;
  return team && !workspace.enterprise_id ? false : undefined;
}

/** A profile that names no team is nobody's colleague. */
export const isMemberOf = (workspace: Workspace, profile: webApi.UsersInfoResponse['user']): boolean =>
  profile !== undefined &&
  !profile.is_stranger &&
  [profile.team_id, profile.enterprise_user?.enterprise_id].some((id) => isOwnId(workspace, id));

/** The same for every token of one app's installation. `auth.test` does not give the app's own id. */
export const appIdOf = ({ team_id, user_id, bot_id }: webApi.AuthTestResponse): string =>
  hashOf([team_id, user_id, bot_id]).slice(0, 16);
