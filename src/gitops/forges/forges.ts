import { repositoryKey } from '../../cluster/model/gitops.js';
import { anyPattern } from '../../common/patterns.js';
import { withoutCredentials } from '../../cluster/prune/gitops.js';
import { Refusal } from '../refusal.js';
import type { Account, ForgeSettings } from './driver.js';
import type { Forges } from './forge.js';
import { giteaAccount } from './gitea.js';
import { gitHubAccount } from './github.js';
import { gitLabAccount } from './gitlab.js';
import { forgeOver } from './repository.js';
import { Trees } from './trees.js';

const ACCOUNTS = { github: gitHubAccount, gitlab: gitLabAccount, gitea: giteaAccount, forgejo: giteaAccount };

export const accountOf = (forge: ForgeSettings, env: NodeJS.ProcessEnv): Account => ACCOUNTS[forge.kind](forge, env);

/** A name goes into a URL beside the token, so it must not be able to lead anywhere else. */
export function isListed({ kind, repositories }: ForgeSettings, name: string): boolean {
  const parts = name.split('/');
  return (
    (kind === 'gitlab' ? parts.length >= 2 : parts.length === 2) &&
    parts.every((part) => /^[\w.-]+$/.test(part) && !/^\.+$/.test(part)) &&
    anyPattern(repositories.map((pattern) => pattern.toLowerCase()))(name.toLowerCase())
  );
}

/** The repository's name, if the address is on this forge. An SSH address lacks the path that a forge is under. */
function nameOn(forge: ForgeSettings, url: string): string | undefined {
  const top = `${/^https?:/i.test(url) ? repositoryKey(forge.url) : new URL(forge.url).hostname}/`;
  const key = repositoryKey(url);
  return key.startsWith(top) ? key.slice(top.length).replace(/^\//, '') : undefined;
}

/** Keep the result for as long as the settings last: it holds the caches, and remembers rate limits. */
export function forgesOf(settings: { forges: readonly ForgeSettings[] }, env: NodeJS.ProcessEnv): Forges {
  const trees = new Trees();
  const accounts = new Map(settings.forges.map((forge) => [forge, accountOf(forge, env)]));
  return (url) => {
    // The port decides only between forges on one host, since SSH and a proxy each have their own.
    const onPort = settings.forges.filter((forge) => new URL(forge.url).host === URL.parse(url)?.host);
    for (const forge of onPort.length > 0 ? onPort : settings.forges) {
      const name = nameOn(forge, url);
      if (name && isListed(forge, name))
        return forgeOver({ key: `${forge.url}/${name}`, name, driver: accounts.get(forge)!.driverFor(name) }, trees);
    }
    // An address may hold a password.
    throw new Refusal('not-listed', repositoryKey(withoutCredentials(url)));
  };
}
