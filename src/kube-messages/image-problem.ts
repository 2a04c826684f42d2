import { Squeezed, squeezed } from './squeeze.js';

/** In order: a rate limit is also a denial, and a missing platform is also NotFound. */
const SIGNS = {
  'rate-limit': /toomanyrequests|pull rate limit|429 Too Many|pull QPS exceeded/,
  platform: /no match for platform|no matching manifest for|no image found in (?:manifest list|image index) for/,
  'invalid-name': /InvalidImageName|invalid reference format|couldn't parse image/,
  'never-pull': /ErrImageNeverPull|pull policy of Never/,
  'short-name':
    /short name mode is enforcing|short-name.{0,300}did not resolve|short-name resolution enforced|returns ambiguous list/,
  'disk-full': /no space left on device/,
  // AKS tries again without its login, and so adds a 401 to the answer that counts.
  'not-found': /code = NotFound|manifest unknown/,
  credentials:
    /unauthorized|authorization failed|no basic auth|access denied|denied:|authentication required|403 Forbidden|insufficient_scope|docker login/,
  certificate: /x509:|server gave HTTP response to HTTPS client/,
  unreachable:
    /no such host|i\/o timeout|connection (?:refused|reset|timed out)|dial tcp|TLS handshake timeout|deadline exceeded|Client\.Timeout|network is unreachable|RegistryUnavailable/,
};

/** `missing-secret` takes a second message: a refusal, and the kubelet's warning about the pod's pull secret. */
export type ImageProblem = keyof typeof SIGNS | 'missing-secret' | 'other';

const PATTERNS = [
  ...Object.entries(SIGNS),
  // Last, because a denial says "does not exist or may require authorization".
  ['not-found', /not found|name unknown|does not exist/] as const,
].map(([problem, sign]) => ({ problem: problem as ImageProblem, sign: squeezed(sign) }));

export function imageProblem(message: string): ImageProblem {
  // An image may be called anything, so quoted names are no evidence.
  const text = new Squeezed(message).text.replace(/"[\w./:@-]*"/g, '');
  return PATTERNS.find(({ sign }) => sign.test(text))?.problem ?? 'other';
}
