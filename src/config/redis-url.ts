import { unescape } from 'node:querystring';
import type { NonEmpty } from '../common/collections.js';

export const REDIS_URL_FORMS =
  'must be a URL such as redis://host:6379, redis+sentinel://host1,host2/mymaster or redis+cluster://host1,host2';

export interface RedisAddress {
  mode: 'single' | 'sentinel' | 'cluster';
  usesTls: boolean;
  hosts: NonEmpty<{ host: string; port: number }>;
  username?: string;
  password?: string;
  /** Sentinel's name for the servers. */
  masterName?: string;
  database?: number;
}

const FORM = /^(rediss?)(?:\+(sentinel|cluster))?:\/\/([^/?#]*@)?([^/?#]+)([^?#]*)/i;

/** Nothing if it has none of the forms. Several hosts make no valid URL, so each is parsed as one of its own. */
export function parseRedisUrl(text: string): RedisAddress | undefined {
  const [, scheme, suffix = 'single', userInfo = '', hostList = '', path = ''] = FORM.exec(text) ?? [];
  const mode = suffix.toLowerCase() as RedisAddress['mode'];
  const urls = hostList.split(',').map((host) => URL.parse(`redis://${userInfo}${host.trim()}`));
  if (!scheme || !urls.every((url): url is URL => Boolean(url?.hostname))) return undefined;

  const segments = path.split('/').filter(Boolean);
  const masterName = mode === 'sentinel' ? segments.shift() : undefined;
  if ((mode === 'sentinel' && !masterName) || (mode === 'single' && urls.length > 1)) return undefined;
  const hosts = urls.map(({ hostname, port }) => ({
    host: hostname.replace(/^\[|\]$/g, ''),
    port: Number(port) || (mode === 'sentinel' ? 26_379 : 6379),
  }));
  return {
    mode,
    usesTls: scheme.toLowerCase() === 'rediss',
    hosts: hosts as RedisAddress['hosts'],
    username: unescape(urls[0]!.username) || undefined,
    password: unescape(urls[0]!.password) || undefined,
    masterName,
    database: Number(segments[0]) || undefined,
  };
}
