import { Squeezed, squeezed } from './squeeze.js';

/** In order: a rate limit is also a denial, and a missing platform is also "not found". */
const SIGNS = {
  'rate-limit': /toomanyrequests|pull rate limit|429 Too Many|pull QPS exceeded/,
  platform: /no match for platform|no matching manifest for|no image found in (?:manifest list|image index) for/,
  'invalid-name': /InvalidImageName|invalid reference format|couldn't parse image/,
  'never-pull': /ErrImageNeverPull|pull policy of Never/,
  credentials:
    /unauthorized|authorization failed|no basic auth|access denied|denied:|authentication required|403 Forbidden|insufficient_scope|docker login/,
  certificate: /x509:|server gave HTTP response to HTTPS client/,
  unreachable:
    /no such host|i\/o timeout|connection (?:refused|reset|timed out)|dial tcp|TLS handshake timeout|deadline exceeded|Client\.Timeout|network is unreachable|RegistryUnavailable/,
  'not-found': /not found|manifest unknown|name unknown|does not exist/,
};

export type ImageProblem = keyof typeof SIGNS | 'other';

const PATTERNS = Object.entries(SIGNS).map(([problem, sign]) => ({
  problem: problem as ImageProblem,
  sign: squeezed(sign),
}));

export function imageProblem(message: string): ImageProblem {
  // An image may be called anything, so quoted names are no evidence.
  const text = new Squeezed(message).text.replace(/"[\w./:@-]*"/g, '');
  return PATTERNS.find(({ sign }) => sign.test(text))?.problem ?? 'other';
}
