import { sign } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { type ForgeSettings, secretIn } from './driver.js';
import { Api, type ForgeHttp, ForgeRefusal } from './http.js';

/** GitHub's last an hour. */
const TOKEN_LIFETIME_MS = 50 * 60_000;

const encoded = (part: object): string => Buffer.from(JSON.stringify(part)).toString('base64url');

export interface GitHubApp {
  /** Good for that repository alone, and for no more rights than a pull request takes. */
  tokenFor(repository: string): Promise<string>;
  repositories(): AsyncIterable<string>;
}

export function gitHubApp(
  { id, privateKeyEnv }: NonNullable<ForgeSettings['app']>,
  env: NodeJS.ProcessEnv,
  http: ForgeHttp,
): GitHubApp {
  const app = new Api(http, '', () => {
    const key = secretIn(env, privateKeyEnv, http).replaceAll('\\n', '\n');
    // Dated a minute back, in case GitHub's clock is behind.
    const iat = Math.floor(Date.now() / 1000) - 60;
    const claims = `${encoded({ alg: 'RS256', typ: 'JWT' })}.${encoded({ iss: id, iat, exp: iat + 540 })}`;
    try {
      return `Bearer ${claims}.${sign('sha256', Buffer.from(claims), key).toString('base64url')}`;
    } catch {
      throw new ForgeRefusal('forbidden', http.host, `${privateKeyEnv} is not a private key in PEM form`);
    }
  });
  const newToken = async (installation: { id: number }, limits: object): Promise<string> =>
    (await app.post<{ token: string }>(`/app/installations/${installation.id}/access_tokens`, limits)).token;

  const tokens = new LRUCache<string, string>({
    max: 1000,
    ttl: TOKEN_LIFETIME_MS,
    fetchMethod: async (repository) =>
      newToken(await app.get(`/repos/${repository}/installation`), {
        repositories: [repository.split('/')[1]],
        permissions: { contents: 'write', pull_requests: 'write' },
      }),
  });

  return {
    tokenFor: (repository) => tokens.forceFetch(repository),
    async *repositories() {
      for await (const installation of app.items<{ id: number }>('/app/installations?per_page=100')) {
        const token = await newToken(installation, { permissions: { metadata: 'read' } });
        const pages = new Api(http, '', () => `Bearer ${token}`).pages<{ repositories: { full_name: string }[] }>(
          '/installation/repositories?per_page=100',
        );
        for await (const { repositories } of pages) yield* repositories.map(({ full_name }) => full_name);
      }
    },
  };
}
