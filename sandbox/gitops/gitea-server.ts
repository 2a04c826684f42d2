import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { answersOk, createTempFolder, freePort, GO_SETTINGS, LOOPBACK, startProcess } from '../processes.js';

export interface Login {
  username: string;
  password: string;
}

export interface GiteaServer {
  url: string;
  admin: Login;
  /** Where a repository's Git data is. */
  folderOf(repository: string): string;
  stop(): Promise<void>;
}

const settings = (folder: string, port: number): string => `
RUN_USER = ${userInfo().username}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = ${LOOPBACK}
HTTP_PORT = ${port}
ROOT_URL = http://${LOOPBACK}:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[repository]
ROOT = ${join(folder, 'repositories')}
[database]
DB_TYPE = sqlite3
PATH = ${join(folder, 'gitea.db')}
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
; The cheapest hash, since the password protects nothing.
PASSWORD_HASH_ALGO = pbkdf2_v1
[service]
DISABLE_REGISTRATION = true
[oauth2]
; Spares making an RSA key at the start.
ENABLED = false
JWT_SIGNING_ALGORITHM = HS256
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[packages]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[log]
LEVEL = Warn
`;

/** An empty Gitea with one administrator. It takes `git` from PATH. */
export async function startGiteaServer(program: string, wantedPort?: number): Promise<GiteaServer> {
  const folder = createTempFolder('gitea');
  const port = wantedPort ?? (await freePort());
  const url = `http://${LOOPBACK}:${port}`;
  const env = {
    ...GO_SETTINGS,
    PATH: process.env.PATH,
    HOME: folder.path,
    GITEA_WORK_DIR: folder.path,
    USER: userInfo().username,
  };
  const config = ['--config', join(folder.path, 'app.ini')];
  writeFileSync(config[1]!, settings(folder.path, port));

  const server = startProcess(program, ['web', ...config], { env, logFile: join(folder.path, 'gitea.log') });
  await server.waitUntilReady(() => answersOk(`${url}/api/healthz`));

  const admin = { username: 'reviewer', password: randomBytes(6).toString('hex') };
  const user = ['--username', admin.username, '--password', admin.password, '--email', 'reviewer@example.com'];
  const args = ['admin', 'user', 'create', '--admin', '--must-change-password=false', ...user, ...config];
  await promisify(execFile)(program, args, { env });

  return {
    url,
    admin,
    folderOf: (repository) => join(folder.path, 'repositories', `${repository.toLowerCase()}.git`),
    async stop() {
      await server.end();
      await folder.remove();
    },
  };
}
