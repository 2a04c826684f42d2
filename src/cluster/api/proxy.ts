import { BlockList, isIP } from 'node:net';
import type { Proxies } from '../../common/proxies.js';

const ALWAYS_DIRECT = ['localhost', '127.0.0.0/8', '::1/128'];

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

function isInRange(host: string, range: string): boolean {
  const [address = '', bits] = range.split('/');
  if (!isIP(host) || isIP(address) !== isIP(host) || !(Number(bits) <= (isIP(host) === 6 ? 128 : 32))) return false;
  const subnet = new BlockList();
  subnet.addSubnet(address, Number(bits), familyOf(address));
  return subnet.check(host, familyOf(host));
}

/** An entry of NO_PROXY is `*`, a range of addresses, or a host or domain with or without a port. */
function exempts(entry: string, { hostname, port, protocol }: URL): boolean {
  const host = hostname.replace(/^\[|\]$/g, '');
  if (entry === '*' || entry === host) return true;
  if (entry.includes('/')) return isInRange(host, entry);
  const domain = entry.replace(/^\*?\./, '');
  const withPort = `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`;
  return [hostname, withPort].some((name) => name === domain || name.endsWith(`.${domain}`));
}

/** The proxy that kubectl would use for this server. Unlike Node's libraries, it takes ranges in NO_PROXY. */
export function proxyFor(server: string, { httpProxy, httpsProxy, noProxy }: Proxies): string | undefined {
  const url = URL.parse(server);
  const entries = [
    ...ALWAYS_DIRECT,
    ...noProxy
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean),
  ];
  if (!url || entries.some((entry) => exempts(entry, url))) return undefined;
  return (url.protocol === 'https:' ? httpsProxy : httpProxy) || undefined;
}
