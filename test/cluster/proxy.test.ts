import { expect, test } from '@jest/globals';
import { proxyFor } from '../../src/cluster/api/proxy.js';
import { proxiesIn } from '../../src/common/proxies.js';

const proxies = (NO_PROXY: string) => proxiesIn({ https_proxy: 'proxy:3128', NO_PROXY });

test.each([
  ['https://api.example.test', '', true],
  ['https://api.example.test', 'example.test', false],
  ['https://api.example.test', 'other.test, .EXAMPLE.test', false],
  ['https://api.notexample.test', 'example.test', true],
  ['https://api.example.test:6443', 'api.example.test:6443', false],
  ['https://api.example.test:6443', 'api.example.test:443', true],
  ['https://192.0.2.7:6443', '192.0.2.0/24', false],
  ['https://198.51.100.7', '192.0.2.0/24,nonsense/99', true],
  ['https://[2001:db8::1]', '2001:db8::/32', false],
  ['https://127.0.0.1:6443', '', false],
  ['https://api.example.test', '*', false],
])('%s with NO_PROXY=%s goes through the proxy: %s', (server, noProxy, isProxied) => {
  expect(proxyFor(server, proxies(noProxy))).toBe(isProxied ? 'http://proxy:3128' : undefined);
});
