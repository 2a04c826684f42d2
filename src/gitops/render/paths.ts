import { withoutCredentials } from '../../cluster/prune/gitops.js';
import { Refusal } from '../refusal.js';
import { foldersAbove, type Tree } from '../tree.js';

/** Throws if the path is a link, or leads through one. */
export function refuseLinkTo({ links }: Tree, path: string): void {
  const link = [...foldersAbove(path), path].find((one) => links.has(one));
  if (link) throw new Refusal('link', link);
}

/** The rest of an address may hold a token. */
export const remoteHostOf = (address: string): string =>
  withoutCredentials(address.replace(/^git::/i, ''))
    .replace(/^[\w+.-]+:\/\//, '')
    .split('/')[0] || 'file://';
