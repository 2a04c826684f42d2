import { Refusal } from '../refusal.js';
import type { Tree } from '../tree.js';

/** Throws if the path is a link, or leads through one. */
export function refuseLinkTo({ links }: Tree, path: string): void {
  const link = path
    .split('/')
    .map((_part, at, parts) => parts.slice(0, at + 1).join('/'))
    .find((above) => links.has(above));
  if (link) throw new Refusal('link', link);
}

/** The rest of an address may hold a token. */
export const remoteHostOf = (address: string): string =>
  address
    .replace(/^(git::)?([\w+.-]+:\/\/)?/i, '')
    .split(/[/?#]/)[0]!
    .replace(/^.*@/s, '') || 'file://';
