import { homedir } from 'node:os';
import { join } from 'node:path';
import { hashOf } from '../common/ids.js';

/** Where the bot for one cluster keeps files of its own. */
export const stateFolder = (env: NodeJS.ProcessEnv, clusterName: string): string =>
  join(env['XDG_STATE_HOME'] || join(homedir(), '.local', 'state'), 'unpend', hashOf(clusterName).slice(0, 8));
